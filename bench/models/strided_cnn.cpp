// Large convolutions with a stride of two, on batches of 16 images of 128x128.
#include "convolution_layers.hpp"

namespace bench::strided_cnn {

Step make() {
  return train_classifier<Conv>({{3, 32, {7, 2}}, {32, 64, {5, 2}}, {64, 128, {5, 2}}, {128, 256, {3, 2}}},
                                16, 128);
}

const Register registered{"strided_cnn", make};

}  // namespace bench::strided_cnn

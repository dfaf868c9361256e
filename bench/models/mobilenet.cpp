// The first seven blocks of MobileNet, on batches of 16 images of 96x96.
#include "convolution_layers.hpp"

namespace bench::mobilenet {

Step make() {
  std::vector<NormalizedConv> layers{{3, 32, {3, 2}}};
  int64_t in = 32;
  for (const int64_t out : {64, 128, 128, 256, 256, 512, 512}) {
    layers.emplace_back(in, in, Window{.size = 3, .stride = in > 32 ? out / in : 1, .groups = in});
    layers.emplace_back(in, out, Window{1});
    in = out;
  }
  return train_classifier(layers, 16, 96);
}

const Register registered{"mobilenet", make};

}  // namespace bench::mobilenet

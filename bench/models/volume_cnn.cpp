// Four 3-d convolutions with pools, on batches of 4 volumes of 32x32x32.
#include "workload.hpp"

namespace bench::volume_cnn {

Step make() {
  std::vector<std::pair<Tensor, Tensor>> layers;
  int64_t in = 1;
  for (const int64_t out : {16, 32, 64, 64}) {
    Tensor filters = weight({out, std::exchange(in, out), 3, 3, 3});
    layers.emplace_back(filters, parameter(uniform({out}, 0.05)));
  }
  const Dense head(in * 2 * 2 * 2, 10);
  const Tensor volumes = uniform({4, 1, 32, 32, 32});
  return train(sgd(parameters(), 0.001), [=] {
    Tensor h = volumes;
    for (const auto& [filters, bias] : layers)
      h = ml::max_pool3d(ml::conv3d(h, filters, bias, 1, 1).relu(), 2);
    return ml::cross_entropy_loss(head(h.flatten(1)), labels({4}, 10));
  });
}

const Register registered{"volume_cnn", make};

}  // namespace bench::volume_cnn

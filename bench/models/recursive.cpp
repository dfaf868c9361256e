// A gated recursive network over a new random tree at every step, written without cells.
#include "workload.hpp"

namespace bench::recursive {

struct Model {
  Tensor operator()(int64_t leaves) const {
    if (leaves == 1) return ml::embedding(words, labels({1}, 500)).tanh();
    const int64_t split = 1 + random_below(leaves - 1);
    const Tensor left = (*this)(split), right = (*this)(leaves - split);
    const auto parts = join(ml::cat({left, right}, 1)).chunk(3, 1);
    return parts[0].sigmoid() * left + parts[1].sigmoid() * right + parts[2].tanh();
  }
  Tensor words = parameter(uniform({500, 64}));
  Dense join{128, 192};
};

Step make() {
  Model model;
  Dense head(64, 3);
  return train(sgd(parameters(), 0.001),
               [=] { return ml::cross_entropy_loss(head(model(30 + random_below(50))), labels({1}, 3)); });
}

const Register registered{"recursive", make};

}  // namespace bench::recursive

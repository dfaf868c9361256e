// A GRU written out by hand, with no cells, and a new length and batch size at every step.
#include "workload.hpp"

namespace bench::gru {

Step make() {
  constexpr int64_t kInput = 32, kWidth = 96;
  const Dense from_input(kInput, 3 * kWidth), from_hidden(kWidth, 3 * kWidth), head(kWidth, 10);
  const Tensor data = uniform({60, 32, kInput});
  return train(adam(parameters(), 1e-3), [=] {
    const int64_t length = 20 + random_below(41), batch = 2 + random_below(31);
    const Tensor x = data.slice(1, 0, batch);
    Tensor h = ml::zeros({batch, kWidth});
    for (int64_t t = 0; t < length; ++t) {
      const auto given = from_input(x[t]).chunk(3, 1), kept = from_hidden(h).chunk(3, 1);
      const Tensor reset = (given[0] + kept[0]).sigmoid(), update = (given[1] + kept[1]).sigmoid();
      h = (1 - update) * (given[2] + reset * kept[2]).tanh() + update * h;
    }
    return ml::cross_entropy_loss(head(h), labels({batch}, 10));
  });
}

const Register registered{"gru", make};

}  // namespace bench::gru

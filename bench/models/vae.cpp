// A 784-400-20 variational autoencoder on batches of 128.
#include "workload.hpp"

namespace bench::vae {

Step make() {
  const Dense encode(784, 400), to_mean(400, 20), to_log_variance(400, 20), decode(20, 400), draw(400, 784);
  const Tensor x = uniform({128, 784}, 0.5) + 0.5, noise = uniform({128, 20}, 1.7);
  return train(adam(parameters(), 1e-3), [=] {
    const Tensor h = encode(x).relu();
    const Tensor mean = to_mean(h), log_variance = to_log_variance(h);
    const Tensor z = mean + noise * (0.5 * log_variance).exp();
    const Tensor divergence = -0.5 * (1 + log_variance - mean.pow(2) - log_variance.exp()).sum();
    return ml::binary_cross_entropy_with_logits(draw(decode(z).relu()), x) * 784 + divergence / 128;
  });
}

const Register registered{"vae", make};

}  // namespace bench::vae

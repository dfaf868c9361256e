// A controller trained through a differentiable simulator: 32 pendulums, and about a thousand small ops.
#include "workload.hpp"

namespace bench::simulator {

Step make() {
  constexpr double kTimeStep = 0.05;
  const Dense hidden(3, 16), output(16, 1);
  const Tensor start = uniform({32}, 1.0);
  return train(adam(parameters(), 1e-3), [=] {
    Tensor angle = start, speed = ml::zeros({32}), cost = ml::zeros({32});
    for (int step = 0; step < 45; ++step) {
      const Tensor seen = ml::stack({angle.cos(), angle.sin(), speed}, 1);
      const Tensor torque = output(hidden(seen).tanh()).squeeze(1).clamp(-2.0, 2.0);
      speed = speed + kTimeStep * (torque - 9.8 * angle.sin() - 0.1 * speed);
      angle = angle + kTimeStep * speed;
      cost = cost + angle * angle + 0.1 * speed.pow(2);
    }
    return cost.mean();
  });
}

const Register registered{"simulator", make};

}  // namespace bench::simulator

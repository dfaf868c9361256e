#pragma once

#include "eagre/optim/optimizer.hpp"

namespace eagre::optim {

/// The options of `LBFGS`.
struct LBFGSOptions {
  double lr = 1;
  int64_t max_iter = 20;  ///< Iterations in one `step`.
  int64_t max_eval = 0;   ///< Calls of the closure in one `step`. Zero stands for `max_iter * 5 / 4`.
  double tolerance_grad = 1e-7;
  double tolerance_change = 1e-9;
  int64_t history_size = 100;
  bool strong_wolfe = false;  ///< Searches along each direction, as PyTorch's `line_search_fn` does.

  std::vector<Setting> settings();
};

/// Limited-memory BFGS (Nocedal and Wright, 2006), for smooth losses on a fixed batch. It takes all
/// parameters as one vector, so it has one group, and it needs a closure.
class LBFGS : public BasicOptimizer<LBFGSOptions> {
 public:
  explicit LBFGS(const std::vector<Tensor>& parameters, LBFGSOptions options = {});
  LBFGS(const std::vector<Tensor>& parameters, LearningRate auto lr)
      : LBFGS(parameters, LBFGSOptions{.lr = static_cast<double>(lr)}) {}

  /// Iterates until a limit or a tolerance is reached, and returns the loss from before.
  Tensor step(const Closure& closure) override;

  StateDict state_view() const override;
  void check_state(StateCheck& check) const override;
  void restore_state(const StateDict& state) override;

 private:
  /// A past move and the change of the gradient over it.
  struct Curvature {
    Tensor move, change;
    double product;  ///< Their dot product, which is positive.
  };

  void update(const LBFGSOptions& options, ArrayRef<Update> updates) override;
  void learn_from_last_move(const Tensor& gradient);
  Tensor descent_direction(const Tensor& gradient) const;

  std::vector<Curvature> history_;
  Tensor last_move_, last_gradient_;
};

}  // namespace eagre::optim

// Learning-rate schedules. Each refers to its optimiser, which must outlive it, and acts on every group.
#pragma once

#include "eagre/optim/optimizer.hpp"

namespace eagre::optim {

/// Changes the learning rate at each `step()`, which may come once an epoch or once a batch.
///
/// It starts from each group's `initial_lr`. As in PyTorch, most schedules scale the rate that they find, so
/// several that are made before any takes a step act together.
class LRScheduler : public Stateful {
 public:
  /// The rate for `step`, counted from 0, given the rate so far and the rate at the start.
  using Rule = std::function<double(int64_t step, double lr, double initial_lr)>;

  /// Applies step 0 at once.
  LRScheduler(Optimizer& optimizer, Rule rule);

  void step();
  /// How many steps have been taken.
  int64_t last_epoch() const { return step_; }
  /// The rate that each group has now.
  std::vector<double> get_last_lr() const;

  StateDict state_view() const override;
  void check_state(StateCheck& check) const override;
  /// Also gives the groups the rates that they had, so the order of making and loading does not matter.
  void restore_state(const StateDict& state) override;

 private:
  void apply(int64_t step);

  Optimizer* optimizer_;
  Rule rule_;
  std::shared_ptr<void> start_;
  std::vector<double> initial_lrs_;
  int64_t step_ = 0;
};

/// The initial rate times `factor(step)`.
struct LambdaLR : LRScheduler {
  LambdaLR(Optimizer& optimizer, std::function<double(int64_t step)> factor);
};

/// Multiplies the rate by `gamma` every `step_size` steps.
struct StepLR : LRScheduler {
  StepLR(Optimizer& optimizer, int64_t step_size, double gamma = 0.1);
};

/// Multiplies the rate by `gamma` at each of the `milestones`.
struct MultiStepLR : LRScheduler {
  MultiStepLR(Optimizer& optimizer, std::vector<int64_t> milestones, double gamma = 0.1);
};

/// Multiplies the rate by `gamma` at every step.
struct ExponentialLR : LRScheduler {
  ExponentialLR(Optimizer& optimizer, double gamma);
};

/// Follows half a cosine down to `eta_min` in `t_max` steps, and then back up.
struct CosineAnnealingLR : LRScheduler {
  CosineAnnealingLR(Optimizer& optimizer, int64_t t_max, double eta_min = 0);
};

/// The options of `LinearLR`.
struct LinearLROptions {
  double start_factor = 1.0 / 3;
  double end_factor = 1;
  int64_t total_iters = 5;
};

/// Scales the rate by a factor that moves in a straight line and then stays: a warm-up, or a decay.
struct LinearLR : LRScheduler {
  explicit LinearLR(Optimizer& optimizer, LinearLROptions options = {});
};

/// Rises in a straight line to the initial rate over `warmup_steps`, then follows half a cosine down to
/// `eta_min` at `total_steps`, and stays there.
struct WarmupCosineLR : LRScheduler {
  WarmupCosineLR(Optimizer& optimizer, int64_t warmup_steps, int64_t total_steps, double eta_min = 0);
};

/// The options of `ReduceLROnPlateau`.
struct PlateauOptions {
  std::string mode = "min";  ///< "max" if a larger metric is better.
  double factor = 0.1;
  int64_t patience = 10;
  double threshold = 1e-4;
  std::string threshold_mode = "rel";  ///< A share of the best metric's magnitude; or "abs".
  int64_t cooldown = 0;
  double min_lr = 0;
  double eps = 1e-8;  ///< A smaller change of the rate is not made.
};

/// Multiplies the rate by `factor` once a metric has not improved for more than `patience` steps.
class ReduceLROnPlateau : public Stateful {
 public:
  explicit ReduceLROnPlateau(Optimizer& optimizer, PlateauOptions options = {});

  void step(double metric);
  /// The rate that each group has now.
  std::vector<double> get_last_lr() const;

  StateDict state_view() const override;
  void check_state(StateCheck& check) const override;
  void restore_state(const StateDict& state) override;

 private:
  bool improves(double metric) const;

  Optimizer* optimizer_;
  PlateauOptions options_;
  double best_;
  int64_t bad_steps_ = 0;
  int64_t cooldown_left_ = 0;
};

}  // namespace eagre::optim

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

 protected:
  /// All that a schedule does. Without a `momentum`, or where that gives none, the optimiser keeps its own.
  struct Course {
    std::function<double(int64_t step, size_t group, double lr, double initial_lr)> rate;
    std::function<std::optional<double>(int64_t step)> momentum;
  };

  LRScheduler(Optimizer& optimizer, Course course);

 private:
  friend struct SequentialLR;

  static Course in_turn(const Optimizer& optimizer, const std::vector<LRScheduler>& schedulers,
                        const std::vector<int64_t>& milestones);
  void apply(int64_t step);
  void apply_momentum(int64_t step) const;

  Optimizer* optimizer_;
  Course course_;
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

/// Follows half a cosine down to `eta_min` in `t_0` steps, and then starts again from the top, each time for
/// `t_mult` times as long.
struct CosineAnnealingWarmRestarts : LRScheduler {
  CosineAnnealingWarmRestarts(Optimizer& optimizer, int64_t t_0, int64_t t_mult = 1, double eta_min = 0);
};

/// Scales the rate by `factor` for the first `total_iters` steps.
struct ConstantLR : LRScheduler {
  explicit ConstantLR(Optimizer& optimizer, double factor = 1.0 / 3, int64_t total_iters = 5);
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

/// The options of `OneCycleLR`.
struct OneCycleOptions {
  double pct_start = 0.3;               ///< The share of the steps in which the rate rises.
  std::string anneal_strategy = "cos";  ///< Or "linear".
  bool cycle_momentum = true;  ///< The optimiser's `momentum`, or its first beta, moves against the rate.
  double base_momentum = 0.85;
  double max_momentum = 0.95;
  double div_factor = 25;         ///< The first rate is `max_lr` over this,
  double final_div_factor = 1e4;  ///< and the last is the first over this.
  bool three_phase = false;  ///< The rate falls to the first as fast as it rose, and only then to the last.
};

/// Rises to `max_lr`, which is one rate or one for each group, and then falls far below where it began (Smith
/// and Topin, 2019). It ignores the optimiser's own rates. A step beyond `total_steps` is an error.
struct OneCycleLR : LRScheduler {
  OneCycleLR(Optimizer& optimizer, ArrayRef<double> max_lr, int64_t total_steps,
             const OneCycleOptions& options = {});
};

/// Follows each of `schedulers` in turn, from its step 0 and the initial rate, and changes to the next at
/// each of the `milestones`. Step and save only this one.
///
///     optim::SequentialLR schedule(optimizer, {optim::LinearLR(optimizer), optim::StepLR(optimizer, 30)},
///     {5});
struct SequentialLR : LRScheduler {
  SequentialLR(Optimizer& optimizer, const std::vector<LRScheduler>& schedulers, IntArrayRef milestones);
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

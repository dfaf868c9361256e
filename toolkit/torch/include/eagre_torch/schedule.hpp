// Learning-rate schedules. libtorch's count their steps otherwise than PyTorch's and Eagre's, which apply a
// first step when they are made.
#pragma once

#include "eagre_torch/optim.hpp"

namespace torch::optim {

/// Gives the groups the rates of `get_lrs()` at each step. The optimiser must outlive it.
class LRScheduler {
 public:
  LRScheduler(Optimizer& optimizer) : optimizer_(optimizer) {}
  virtual ~LRScheduler() = default;

  void step();

 protected:
  virtual std::vector<double> get_lrs() = 0;
  std::vector<double> get_current_lrs() const;

  unsigned step_count_ = 0;  ///< The steps before the one in progress.

 private:
  Optimizer& optimizer_;
};

/// Multiplies the rate by `gamma` every `step_size` steps.
class StepLR : public LRScheduler {
 public:
  StepLR(Optimizer& optimizer, unsigned step_size, double gamma = 0.1);

 private:
  std::vector<double> get_lrs() override;

  unsigned step_size_;
  double gamma_;
};

/// Multiplies the rate by `factor` once a metric has not improved for more than `patience` steps.
class ReduceLROnPlateauScheduler {
 public:
  enum SchedulerMode { min, max };
  enum ThresholdMode { rel, abs };

  /// `min_lr` has a floor for each group, or is empty.
  ReduceLROnPlateauScheduler(Optimizer& optimizer, SchedulerMode mode = min, float factor = 0.1F,
                             int patience = 10, double threshold = 1e-4, ThresholdMode threshold_mode = rel,
                             int cooldown = 0, std::vector<float> min_lr = {}, double eps = 1e-8,
                             bool verbose = false);

  void step(float metric);

 private:
  void reduce() const;

  Optimizer& optimizer_;
  SchedulerMode mode_;
  ThresholdMode threshold_mode_;
  double factor_, threshold_, eps_, best_;
  int patience_, cooldown_, bad_steps_ = 0, cooldown_left_ = 0;
  std::vector<float> min_lr_;
  bool is_verbose_;
};

}  // namespace torch::optim

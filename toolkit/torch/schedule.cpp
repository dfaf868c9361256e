#include "eagre_torch/schedule.hpp"

#include <cmath>
#include <iostream>

namespace torch::optim {

using torch::detail::fail;

void LRScheduler::step() {
  const std::vector<double> rates = get_lrs();
  std::vector<OptimizerParamGroup>& groups = optimizer_.param_groups();
  if (rates.size() != groups.size())
    fail("LRScheduler", "get_lrs() gave ", rates.size(), " rates for ", groups.size(), " groups");
  for (size_t i = 0; i < rates.size(); ++i) groups[i].options().set_lr(rates[i]);
  ++step_count_;
}

std::vector<double> LRScheduler::get_current_lrs() const {
  std::vector<double> rates;
  for (const OptimizerParamGroup& group : optimizer_.param_groups())
    rates.push_back(group.options().get_lr());
  return rates;
}

StepLR::StepLR(Optimizer& optimizer, unsigned step_size, double gamma)
    : LRScheduler(optimizer), step_size_(step_size), gamma_(gamma) {
  if (step_size == 0) fail("StepLR", "expected a positive step_size");
}

std::vector<double> StepLR::get_lrs() {
  std::vector<double> rates = get_current_lrs();
  if (step_count_ == 0 || step_count_ % step_size_ != 0) return rates;
  for (double& rate : rates) rate *= gamma_;
  return rates;
}

ReduceLROnPlateauScheduler::ReduceLROnPlateauScheduler(Optimizer& optimizer, SchedulerMode mode, float factor,
                                                       int patience, double threshold,
                                                       ThresholdMode threshold_mode, int cooldown,
                                                       std::vector<float> min_lr, double eps, bool verbose)
    : optimizer_(optimizer),
      mode_(mode),
      threshold_mode_(threshold_mode),
      factor_(factor),
      threshold_(threshold),
      eps_(eps),
      best_(mode == min ? HUGE_VAL : -HUGE_VAL),
      patience_(patience),
      cooldown_(cooldown),
      min_lr_(std::move(min_lr)),
      is_verbose_(verbose) {
  const size_t groups = optimizer.param_groups().size();
  if (!min_lr_.empty() && min_lr_.size() != groups)
    fail("ReduceLROnPlateauScheduler", "expected a min_lr for each of ", groups, " groups, got ",
         min_lr_.size());
}

void ReduceLROnPlateauScheduler::step(float metric) {
  const double change = mode_ == min ? -threshold_ : threshold_;
  const double goal = threshold_mode_ == rel ? best_ * (1 + change) : best_ + change;
  ++bad_steps_;
  if (mode_ == min ? metric < goal : metric > goal) {
    best_ = metric;
    bad_steps_ = 0;
  }
  if (cooldown_left_ > 0) {
    --cooldown_left_;
    bad_steps_ = 0;
  }
  if (bad_steps_ <= patience_) return;
  reduce();
  cooldown_left_ = cooldown_;
  bad_steps_ = 0;
}

void ReduceLROnPlateauScheduler::reduce() const {
  for (size_t i = 0; i < optimizer_.param_groups().size(); ++i) {
    OptimizerOptions& options = optimizer_.param_groups()[i].options();
    const double reduced = std::fmax(options.get_lr() * factor_, i < min_lr_.size() ? min_lr_[i] : 0);
    if (options.get_lr() - reduced <= eps_) continue;
    options.set_lr(reduced);
    if (is_verbose_) std::cout << "Reducing the learning rate of group " << i << " to " << reduced << '\n';
  }
}

}  // namespace torch::optim

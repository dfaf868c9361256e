#include "eagre/optim/schedule.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/failure.hpp"
#include "eagre/ops/creation.hpp"

namespace eagre::optim {
namespace {

using Rule = LRScheduler::Rule;

void require_positive(std::string_view schedule, std::string_view name, int64_t value) {
  if (value < 1) fail(schedule, "expected a positive ", name, ", got ", value);
}

double ratio(int64_t part, int64_t whole) { return static_cast<double>(part) / static_cast<double>(whole); }

// Falls from 1 to 0 as `step` goes from 0 to `length`.
double half_cosine(int64_t step, int64_t length) {
  return (1 + std::cos(std::numbers::pi * ratio(step, length))) / 2;
}

// A rule that follows from the initial rate alone. Its first step scales what the schedules that start with
// it have left, as theirs do, so that the order in which they are made does not matter.
Rule outright(std::function<double(int64_t step, double initial)> rate) {
  return [rate = std::move(rate)](int64_t step, double lr, double initial) {
    return rate(step, step == 0 ? lr : initial);
  };
}

Rule step_rule(int64_t step_size, double gamma) {
  require_positive("StepLR", "step_size", step_size);
  return [=](int64_t step, double lr, double /*initial*/) {
    return step > 0 && step % step_size == 0 ? lr * gamma : lr;
  };
}

Rule cosine_rule(int64_t length, double floor) {
  require_positive("CosineAnnealingLR", "t_max", length);
  return [=](int64_t step, double lr, double initial) {
    if (step == 0) return lr;
    // At the bottom there is nothing left to scale.
    if ((step - 1) % length == 0 && (step - 1) / length % 2 == 1)
      return lr + (initial - floor) * half_cosine(step, length);
    return floor + (lr - floor) * half_cosine(step, length) / half_cosine(step - 1, length);
  };
}

Rule linear_rule(LinearLROptions options) {
  require_positive("LinearLR", "total_iters", options.total_iters);
  if (!(options.start_factor > 0 && options.start_factor <= 1 && options.end_factor >= 0 &&
        options.end_factor <= 1))
    fail("LinearLR", "expected a start_factor in (0, 1] and an end_factor in [0, 1], got ",
         options.start_factor, " and ", options.end_factor);
  return [options](int64_t step, double lr, double /*initial*/) {
    const auto factor = [&](int64_t at) {
      return std::lerp(options.start_factor, options.end_factor, ratio(at, options.total_iters));
    };
    if (step > options.total_iters) return lr;
    return lr * factor(step) / (step == 0 ? 1 : factor(step - 1));
  };
}

Rule warmup_cosine_rule(int64_t warmup, int64_t total, double floor) {
  if (warmup < 0 || warmup >= total)
    fail("WarmupCosineLR", "expected 0 <= warmup_steps < total_steps, got ", warmup, " and ", total);
  return outright([=](int64_t step, double initial) {
    if (step < warmup) return initial * ratio(step + 1, warmup);
    return floor + (initial - floor) * half_cosine(std::min(step, total) - warmup, total - warmup);
  });
}

Rule restarts_rule(int64_t first_length, int64_t growth, double floor) {
  require_positive("CosineAnnealingWarmRestarts", "t_0", first_length);
  require_positive("CosineAnnealingWarmRestarts", "t_mult", growth);
  return outright([=](int64_t step, double initial) {
    int64_t length = first_length;
    if (growth == 1) step %= length;
    while (step >= length) step -= std::exchange(length, std::min(length, INT64_MAX / growth) * growth);
    return floor + (initial - floor) * half_cosine(step, length);
  });
}

Rule constant_rule(double factor, int64_t length) {
  require_positive("ConstantLR", "total_iters", length);
  if (!(factor > 0 && factor <= 1)) fail("ConstantLR", "expected a factor in (0, 1], got ", factor);
  return [=](int64_t step, double lr, double /*initial*/) {
    return step == 0 ? lr * factor : step == length ? lr / factor : lr;
  };
}

std::vector<double> rates_of(const Optimizer& optimizer) {
  std::vector<double> rates(optimizer.group_count());
  for (size_t group = 0; group < rates.size(); ++group) rates[group] = optimizer.lr(group);
  return rates;
}

void check_rates(StateCheck& check, const std::string& key, size_t groups) {
  const Tensor rates = check.expect(key, -1, kFloat64);
  if (!rates.defined()) return;
  if (std::cmp_greater(rates.numel(), groups))
    return check.reject(key, core::text("it has ", rates.numel(), " rates for ", groups, " groups"));
  for (double rate : rates.to_vector<double>()) {
    if (const std::string fault = Setting("lr", rate).fault(rate); !fault.empty())
      return check.reject(key, fault);
  }
}

}  // namespace

LRScheduler::LRScheduler(Optimizer& optimizer, Rule rule)
    : LRScheduler(optimizer, Course{.rate = [rule = std::move(rule)](int64_t step, size_t /*group*/,
                                                                     double lr, double initial) {
                    return rule(step, lr, initial);
                  }}) {}

LRScheduler::LRScheduler(Optimizer& optimizer, Course course)
    : optimizer_(&optimizer), course_(std::move(course)), start_(optimizer.starting_schedules_.lock()) {
  if (start_ == nullptr) {
    optimizer.starting_schedules_ = start_ = std::make_shared<bool>();
    for (size_t group = 0; group < optimizer.group_count(); ++group)
      optimizer.set_lr(optimizer.initial_lr(group), group);
  }
  apply(0);
}

void LRScheduler::apply_momentum(int64_t step) const {
  const std::optional<double> momentum = course_.momentum ? course_.momentum(step) : std::nullopt;
  for (size_t group = 0; momentum && group < optimizer_->group_count(); ++group) {
    const std::vector<Setting> settings = optimizer_->settings_of(group);
    const auto found = std::ranges::find_if(settings, [](const Setting& setting) {
      return setting.name() == "momentum" || setting.name() == "beta1";
    });
    if (found == settings.end())
      fail(optimizer_->name(), "it has no momentum for a schedule to cycle; turn cycle_momentum off");
    found->set(*momentum);
  }
}

void LRScheduler::apply(int64_t step) {
  apply_momentum(step);
  // Groups may have been added since the last step.
  while (initial_lrs_.size() < optimizer_->group_count())
    initial_lrs_.push_back(optimizer_->initial_lr(initial_lrs_.size()));
  for (size_t group = 0; group < optimizer_->group_count(); ++group)
    optimizer_->schedule_lr(course_.rate(step, group, optimizer_->lr(group), initial_lrs_[group]), group);
  step_ = step;
}

void LRScheduler::step() {
  apply(step_ + 1);
  optimizer_->starting_schedules_.reset();
}

std::vector<double> LRScheduler::get_last_lr() const { return rates_of(*optimizer_); }

StateDict LRScheduler::state_view() const {
  return {{"last_epoch", scalar_tensor(step_, kInt64)},
          {"base_lrs", tensor(initial_lrs_)},
          {"last_lrs", tensor(get_last_lr())}};
}

void LRScheduler::check_state(StateCheck& check) const {
  check.expect_count("last_epoch");
  check_rates(check, "base_lrs", optimizer_->group_count());
  // Checkpoints of format 1 hold the rates in the optimiser's part alone.
  if (check.has("last_lrs")) check_rates(check, "last_lrs", optimizer_->group_count());
}

void LRScheduler::restore_state(const StateDict& state) {
  const std::vector<double> rates =
      state.contains("last_lrs") ? state.at("last_lrs").to_vector<double>() : get_last_lr();
  initial_lrs_ = state.at("base_lrs").to_vector<double>();
  step_ = state.at("last_epoch").item<int64_t>();
  for (size_t group = 0; group < rates.size(); ++group) optimizer_->schedule_lr(rates[group], group);
  apply_momentum(step_);
  if (step_ > 0) optimizer_->starting_schedules_.reset();
}

LambdaLR::LambdaLR(Optimizer& optimizer, std::function<double(int64_t)> factor)
    : LRScheduler(optimizer, outright([factor = std::move(factor)](int64_t step, double initial) {
                    return initial * factor(step);
                  })) {}

StepLR::StepLR(Optimizer& optimizer, int64_t step_size, double gamma)
    : LRScheduler(optimizer, step_rule(step_size, gamma)) {}

MultiStepLR::MultiStepLR(Optimizer& optimizer, std::vector<int64_t> milestones, double gamma)
    : LRScheduler(optimizer,
                  [milestones = std::move(milestones), gamma](int64_t step, double lr, double /*initial*/) {
                    return lr * std::pow(gamma, std::count(milestones.begin(), milestones.end(), step));
                  }) {}

ExponentialLR::ExponentialLR(Optimizer& optimizer, double gamma)
    : LRScheduler(optimizer, step_rule(1, gamma)) {}

CosineAnnealingLR::CosineAnnealingLR(Optimizer& optimizer, int64_t t_max, double eta_min)
    : LRScheduler(optimizer, cosine_rule(t_max, eta_min)) {}

CosineAnnealingWarmRestarts::CosineAnnealingWarmRestarts(Optimizer& optimizer, int64_t t_0, int64_t t_mult,
                                                         double eta_min)
    : LRScheduler(optimizer, restarts_rule(t_0, t_mult, eta_min)) {}

ConstantLR::ConstantLR(Optimizer& optimizer, double factor, int64_t total_iters)
    : LRScheduler(optimizer, constant_rule(factor, total_iters)) {}

LinearLR::LinearLR(Optimizer& optimizer, LinearLROptions options)
    : LRScheduler(optimizer, linear_rule(options)) {}

WarmupCosineLR::WarmupCosineLR(Optimizer& optimizer, int64_t warmup_steps, int64_t total_steps,
                               double eta_min)
    : LRScheduler(optimizer, warmup_cosine_rule(warmup_steps, total_steps, eta_min)) {}

ReduceLROnPlateau::ReduceLROnPlateau(Optimizer& optimizer, PlateauOptions options)
    : optimizer_(&optimizer),
      options_(std::move(options)),
      best_(options_.mode == "min" ? HUGE_VAL : -HUGE_VAL) {
  constexpr std::string_view kName = "ReduceLROnPlateau";
  if (options_.mode != "min" && options_.mode != "max")
    fail(kName, R"(expected mode "min" or "max", got ")", options_.mode, "\"");
  if (options_.threshold_mode != "rel" && options_.threshold_mode != "abs")
    fail(kName, R"(expected threshold_mode "rel" or "abs", got ")", options_.threshold_mode, "\"");
  if (!(options_.factor >= 0 && options_.factor < 1))
    fail(kName, "expected a factor in [0, 1), got ", options_.factor);
}

bool ReduceLROnPlateau::improves(double metric) const {
  const bool is_relative = options_.threshold_mode == "rel" && std::isfinite(best_);
  const double margin = options_.threshold * (is_relative ? std::abs(best_) : 1);
  return options_.mode == "min" ? metric < best_ - margin : metric > best_ + margin;
}

void ReduceLROnPlateau::step(double metric) {
  ++bad_steps_;
  if (improves(metric)) {
    best_ = metric;
    bad_steps_ = 0;
  }
  if (cooldown_left_ > 0) {
    --cooldown_left_;
    bad_steps_ = 0;
  }
  if (bad_steps_ <= options_.patience) return;
  for (size_t group = 0; group < optimizer_->group_count(); ++group) {
    const double reduced = std::max(optimizer_->lr(group) * options_.factor, options_.min_lr);
    if (optimizer_->lr(group) - reduced > options_.eps) optimizer_->schedule_lr(reduced, group);
  }
  optimizer_->starting_schedules_.reset();
  cooldown_left_ = options_.cooldown;
  bad_steps_ = 0;
}

std::vector<double> ReduceLROnPlateau::get_last_lr() const { return rates_of(*optimizer_); }

StateDict ReduceLROnPlateau::state_view() const {
  return {{"best", scalar_tensor(best_, kFloat64)},
          {"num_bad_epochs", scalar_tensor(bad_steps_, kInt64)},
          {"cooldown_counter", scalar_tensor(cooldown_left_, kInt64)}};
}

void ReduceLROnPlateau::check_state(StateCheck& check) const {
  check.expect("best", {}, kFloat64);
  check.expect_count("num_bad_epochs");
  check.expect_count("cooldown_counter");
}

void ReduceLROnPlateau::restore_state(const StateDict& state) {
  best_ = state.at("best").item<double>();
  bad_steps_ = state.at("num_bad_epochs").item<int64_t>();
  cooldown_left_ = state.at("cooldown_counter").item<int64_t>();
}

}  // namespace eagre::optim

// The schedules that pass through phases.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/failure.hpp"
#include "eagre/optim/schedule.hpp"

namespace eagre::optim {
namespace {

constexpr std::string_view kOneCycle = "OneCycleLR", kSequential = "SequentialLR";

class Cycle {
 public:
  Cycle(int64_t total_steps, OneCycleOptions options)
      : total_steps_(total_steps), options_(std::move(options)) {
    const auto is_momentum = [](double value) { return value >= 0 && value < 1; };
    if (total_steps < 1) fail(kOneCycle, "expected a positive total_steps, got ", total_steps);
    if (!(options_.pct_start >= 0 && options_.pct_start <= 1))
      fail(kOneCycle, "expected a pct_start from 0 to 1, got ", options_.pct_start);
    if (options_.anneal_strategy != "cos" && options_.anneal_strategy != "linear")
      fail(kOneCycle, R"(expected anneal_strategy "cos" or "linear", got ")", options_.anneal_strategy, "\"");
    if (!is_momentum(options_.base_momentum) || !is_momentum(options_.max_momentum))
      fail(kOneCycle, "expected momenta in [0, 1), got ", options_.base_momentum, " and ",
           options_.max_momentum);
    if (!(options_.div_factor > 0 && options_.final_div_factor > 0))
      fail(kOneCycle, "expected positive div factors, got ", options_.div_factor, " and ",
           options_.final_div_factor);
  }

  double share_of_peak(int64_t step) const {
    if (step > total_steps_) fail(kOneCycle, "step ", step, " is beyond the total_steps of ", total_steps_);
    const double first = 1 / options_.div_factor;
    return value_at(step, first, 1, first / options_.final_div_factor);
  }

  std::optional<double> momentum(int64_t step) const {
    if (!options_.cycle_momentum) return {};
    return value_at(step, options_.max_momentum, options_.base_momentum, options_.max_momentum);
  }

 private:
  double value_at(int64_t step, double first, double at_peak, double last) const {
    const auto now = static_cast<double>(step), end = static_cast<double>(total_steps_ - 1);
    const double peak = options_.pct_start * static_cast<double>(total_steps_) - 1;
    const auto between = [&](double start, double from, double stop, double to) {
      const double done = now >= stop ? 1 : (now - start) / (stop - start);
      return std::lerp(
          from, to, options_.anneal_strategy == "cos" ? (1 - std::cos(std::numbers::pi * done)) / 2 : done);
    };
    if (now <= peak) return between(0, first, peak, at_peak);
    if (!options_.three_phase) return between(peak, at_peak, end, last);
    return now <= 2 * peak ? between(peak, at_peak, 2 * peak, first) : between(2 * peak, first, end, last);
  }

  int64_t total_steps_;
  OneCycleOptions options_;
};

double peak_of(ArrayRef<double> peaks, size_t group, size_t groups) {
  if (peaks.size() != 1 && peaks.size() != groups)
    fail(kOneCycle, "expected one max_lr, or one for each of ", groups, " groups, got ", peaks.size());
  const double peak = peaks[peaks.size() == 1 ? 0 : group];
  if (!(peak >= 0 && std::isfinite(peak)))
    fail(kOneCycle, "expected a finite max_lr of at least 0, got ", peak);
  return peak;
}

// The phase that `step` lies in, and how far into it.
std::pair<size_t, int64_t> locate(const std::vector<int64_t>& milestones, int64_t step) {
  const auto next = std::ranges::upper_bound(milestones, step);
  return {next - milestones.begin(), next == milestones.begin() ? step : step - next[-1]};
}

}  // namespace

OneCycleLR::OneCycleLR(Optimizer& optimizer, ArrayRef<double> max_lr, int64_t total_steps,
                       const OneCycleOptions& options)
    : LRScheduler(optimizer, [&] {
        const Cycle cycle(total_steps, options);
        // Checked here too, so that a refused schedule changes nothing.
        for (size_t group = 0; group < optimizer.group_count(); ++group)
          peak_of(max_lr, group, optimizer.group_count());
        const auto rate = [cycle, peaks = max_lr.vec(), owner = &optimizer](
                              int64_t step, size_t group, double /*lr*/, double /*initial*/) {
          return peak_of(peaks, group, owner->group_count()) * cycle.share_of_peak(step);
        };
        return Course{rate, [cycle](int64_t step) { return cycle.momentum(step); }};
      }()) {}

LRScheduler::Course LRScheduler::in_turn(const Optimizer& optimizer,
                                         const std::vector<LRScheduler>& schedulers,
                                         const std::vector<int64_t>& milestones) {
  if (schedulers.size() != milestones.size() + 1)
    fail(kSequential, "expected one milestone between each two schedules, got ", milestones.size(), " for ",
         schedulers.size());
  if (!std::ranges::is_sorted(milestones) || (!milestones.empty() && milestones[0] < 0))
    fail(kSequential, "expected milestones that rise from 0, got ", IntArrayRef(milestones));
  std::vector<Course> courses;
  courses.reserve(schedulers.size());
  for (const LRScheduler& scheduler : schedulers) {
    if (scheduler.optimizer_ != &optimizer)
      fail(kSequential, "schedule ", courses.size(), " is one of another optimiser");
    courses.push_back(scheduler.course_);
  }
  // Starting from the initial rate also undoes the step 0 that each applied when it was made.
  const auto rate = [=](int64_t step, size_t group, double lr, double initial) {
    const auto [phase, within] = locate(milestones, step);
    return courses[phase].rate(within, group, within == 0 ? initial : lr, initial);
  };
  const auto momentum = [=](int64_t step) {
    const auto [phase, within] = locate(milestones, step);
    return courses[phase].momentum ? courses[phase].momentum(within) : std::nullopt;
  };
  return {rate, momentum};
}

SequentialLR::SequentialLR(Optimizer& optimizer, const std::vector<LRScheduler>& schedulers,
                           IntArrayRef milestones)
    : LRScheduler(optimizer, in_turn(optimizer, schedulers, milestones.vec())) {}

}  // namespace eagre::optim

#include "kernels/reduce/scan.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/dispatch.hpp"
#include "core/tensor_impl.hpp"
#include "core/threads/parallel.hpp"

namespace eagre::kernels {
namespace {

// Adjacent lanes advance together, so that loads are vectors. The states of this many fit in the first cache.
constexpr int64_t kLaneBlock = 256;
// Each step waits for the one before, which makes it cost about as much as this many simple elements.
constexpr int64_t kStepCost = 2;

// Calls `step(state, offset, position)` for each element of each lane in turn, starting from `initial`.
template <class State, class Step>
void walk(Lanes lanes, bool reversed, State initial, Step step) {
  const int64_t blocks = core::ceil_div(lanes.inner, kLaneBlock);
  const int64_t first = reversed ? lanes.length - 1 : 0;
  const int64_t direction = reversed ? -1 : 1;
  const auto walk_lane = [=](int64_t start) {
    State state = initial;
    for (int64_t i = 0, at = first; i < lanes.length; ++i, at += direction) step(state, start + at, at);
  };
  const auto walk_block = [=](int64_t start, int64_t width) {
    std::array<State, kLaneBlock> states;  // NOLINT(cppcoreguidelines-pro-type-member-init)
    std::fill_n(states.begin(), width, initial);
    for (int64_t i = 0, at = first; i < lanes.length; ++i, at += direction) {
      for (int64_t lane = 0; lane < width; ++lane) step(states[lane], start + at * lanes.inner + lane, at);
    }
  };
  const int64_t grain = core::grain_for(kStepCost * lanes.length * std::min(lanes.inner, kLaneBlock));
  core::parallel_for(lanes.outer * blocks, grain, [&](int64_t begin, int64_t end) {
    for (int64_t task = begin; task < end; ++task) {
      if (lanes.inner == 1) {
        walk_lane(task * lanes.length);
      } else {
        const int64_t lane = task % blocks * kLaneBlock;
        walk_block(task / blocks * lanes.length * lanes.inner + lane,
                   std::min(kLaneBlock, lanes.inner - lane));
      }
    }
  });
}

// Integers wrap around.
template <class T>
using Accumulator = std::conditional_t<std::is_floating_point_v<T>, double, uint64_t>;

double log_add_exp(double a, double b) {
  if (a == b && std::isinf(a)) return a;
  return (a > b ? a : b) + std::log1p(std::exp(-std::abs(a - b)));
}

template <class T>
void accumulate(T* to, const T* from, Lanes lanes, Scan kind, bool reversed) {
  using Total = Accumulator<T>;
  if (kind == Scan::Sum) {
    walk(lanes, reversed, Total{0},
         [=](Total& sum, int64_t at, int64_t) { to[at] = static_cast<T>(sum += from[at]); });
  } else if (kind == Scan::Product) {
    walk(lanes, reversed, Total{1},
         [=](Total& product, int64_t at, int64_t) { to[at] = static_cast<T>(product *= from[at]); });
  } else if constexpr (std::is_floating_point_v<T>) {
    walk(lanes, reversed, -HUGE_VAL, [=](double& total, int64_t at, int64_t) {
      to[at] = static_cast<T>(total = log_add_exp(total, from[at]));
    });
  }
}

template <class T>
void follow_extreme(int64_t* to, const T* from, Lanes lanes, bool largest, bool reversed) {
  struct Best {
    T value;
    int64_t position;
  };
  walk(lanes, reversed, Best{0, -1}, [=](Best& best, int64_t at, int64_t position) {
    const T value = from[at];
    if (best.position < 0 || value != value || (largest ? value >= best.value : value <= best.value))
      best = {value, position};
    to[at] = best.position;
  });
}

}  // namespace

void scan(const Tensor& output, const Tensor& input, Lanes lanes, Scan kind, bool reversed) {
  if (kind == Scan::ArgMax || kind == Scan::ArgMin) {
    core::visit_number(kind == Scan::ArgMax ? "cummax" : "cummin", input.dtype(), [&]<class T>() {
      follow_extreme(core::data<int64_t>(output), core::data<T>(input), lanes, kind == Scan::ArgMax,
                     reversed);
    });
    return;
  }
  const auto run = [&]<class T>() {
    accumulate(core::data<T>(output), core::data<T>(input), lanes, kind, reversed);
  };
  if (input.dtype() == kInt64) return run.operator()<int64_t>();
  core::visit_float("scan", input.dtype(), run);
}

void linear_recurrence(const Tensor& output, const Tensor& factors, const Tensor& terms, Lanes lanes,
                       bool reversed) {
  const int64_t first = reversed ? lanes.length - 1 : 0;
  core::visit_float("linear_recurrence", terms.dtype(), [&]<class T>() {
    T* to = core::data<T>(output);
    const T* factor = core::data<T>(factors);
    const T* term = core::data<T>(terms);
    walk(lanes, reversed, 0.0, [=](double& state, int64_t at, int64_t position) {
      state = position == first ? term[at] : term[at] + factor[at] * state;
      to[at] = static_cast<T>(state);
    });
  });
}

}  // namespace eagre::kernels

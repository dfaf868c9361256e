// A trace that serves one call takes the draws of its random ops as it meets them, and hands them to its
// program. The stream then moves just as in eager code, so the function may seed it, save it or swap it.
#pragma once

#include "core/failure.hpp"
#include "core/random.hpp"
#include "core/thread_state.hpp"

namespace eagre::engine {

class EarlyDraws {
 public:
  /// If the trace may be run again, or within another, its ops have to draw as they run.
  explicit EarlyDraws(bool serves_one_call)
      : lags_(core::stream_lags || !serves_one_call), outer_(core::stream_lags, lags_) {}

  /// Only the code outside all control flow is sure to run just once.
  void set_in_control_flow(bool is_within) const { core::stream_lags = lags_ || is_within; }

  /// `draws_once` says that the op is sure to run, and to take one draw. From the first that is not, the
  /// program draws for itself.
  void meet_op(std::string_view op, bool draws_once) {
    if (draws_once && !core::stream_lags) return draws.push_back(core::next_draw());
    if (core::own_stream() != stream_of_caller_) {
      fail(op,
           "inside jit, control flow, another jitted function or a registered kernel cannot draw from a "
           "RandomStreamGuard that the function has made; put the guard around the call");
    }
    lags_ = core::stream_lags = true;
  }

  std::vector<RandomState> draws;

 private:
  bool lags_;  // For the rest of the trace.
  core::Override<bool> outer_;
  const RandomState* stream_of_caller_ = core::own_stream();
};

}  // namespace eagre::engine

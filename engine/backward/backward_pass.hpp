#pragma once

#include "engine/record/record.hpp"

namespace eagre::engine {

struct BackwardRequest {
  ArrayRef<Edge> roots;
  TensorList seeds;
  /// If there are any, only what they need is run.
  ArrayRef<Edge> requested;
  /// Whether gradients go to `grad()` or only to the caller.
  bool accumulates = false;
  BackwardOptions options;
  /// The results of records up to this `ir::record_mark` count as constants.
  uint64_t horizon = 0;
  /// A requested gradient may be a view of a seed. Otherwise each has memory of its own.
  bool shares_seeds = false;
};

/// Runs one backward pass, and returns the requested gradients unless it accumulates. User code runs on the
/// calling thread.
std::vector<Tensor> run_backward(const BackwardRequest& request);

class Segment;
using CompilationObserver = void (*)(const Segment& segment);

/// From now on, `observer` is shown each segment that a pass compiles, on the thread of that pass.
void observe_compilations(CompilationObserver observer);

}  // namespace eagre::engine

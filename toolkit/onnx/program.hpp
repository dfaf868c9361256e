// A listing that holds for every size of batch.
#pragma once

#include <functional>
#include <map>

#include "eagre/listing.hpp"
#include "toolkit/onnx/size.hpp"

#pragma GCC visibility push(hidden)
namespace eagre::onnx {

using eagre::detail::Listing;

/// A constant whose element `i`, in row-major order, is `first + i * step`.
struct Ramp {
  Affine<double> first, step;
};

struct Program {
  /// One in which nothing depends on the batch.
  explicit Program(Listing ops);
  /// One whose batch is free, from `list_at`, which traces the model at a size of batch. `example` is one
  /// such trace, at the size `example_batch`. Throws if the model does not do the same at every size that is
  /// tried.
  Program(const Listing& example, int64_t example_batch, const std::function<Listing(int64_t)>& list_at);

  /// Its sizes are those of one batch, and `sizes` and `ramps` stand for them.
  Listing listing;
  std::vector<Sizes> sizes;      ///< For each value.
  std::map<size_t, Ramp> ramps;  ///< For each constant that depends on the batch.
};

}  // namespace eagre::onnx
#pragma GCC visibility pop

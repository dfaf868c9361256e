// What the constructors of the layers share.
#pragma once

#include <cmath>

#include "core/failure.hpp"
#include "eagre/nn/init.hpp"
#include "eagre/nn/module_base.hpp"
#include "eagre/ops/creation.hpp"

namespace eagre::nn {

/// Returns `value`, which must be at least `least`.
inline int64_t at_least(int64_t least, std::string_view layer, std::string_view name, int64_t value) {
  if (value < least) fail(layer, "expected ", name, " of at least ", least, ", got ", value);
  return value;
}

/// Returns `p`, which must be a probability.
inline double dropout_probability(std::string_view layer, double p) {
  if (!(p >= 0 && p <= 1)) fail(layer, "expected a dropout probability from 0 to 1, got ", p);
  return p;
}

/// PyTorch's default for weights and biases: uniform within `1 / sqrt(fan_in)` of zero.
inline Parameter default_parameter(IntArrayRef sizes, int64_t fan_in) {
  const double bound = fan_in > 0 ? 1 / std::sqrt(static_cast<double>(fan_in)) : 0;
  return Parameter(init::uniform_(empty(sizes), -bound, bound));
}

}  // namespace eagre::nn

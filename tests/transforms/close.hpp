#pragma once

#include "eagre/eagre.hpp"
#include "support/catch.hpp"

namespace testing {

using In = const eagre::Tensor&;
using Tensors = std::vector<eagre::Tensor>;

/// Whether two tensors have one type, and values that differ by no more than the rounding of float64.
inline bool close(In a, In b) {
  return a.sizes() == b.sizes() && a.dtype() == b.dtype() &&
         allclose(a.detach().to(eagre::kFloat64), b.detach().to(eagre::kFloat64), 1e-9, 1e-10, true);
}

inline bool close(const Tensors& a, const Tensors& b) {
  bool holds = a.size() == b.size();
  for (size_t i = 0; holds && i < a.size(); ++i) holds = close(a[i], b[i]);
  return holds;
}

/// Seeded numbers, which differ with `seed`.
inline eagre::Tensor values(eagre::IntArrayRef sizes, uint64_t seed = 0) {
  eagre::manual_seed(seed);
  return randn(sizes, eagre::kFloat64);
}

/// What `vmap` stands for, on one argument.
inline eagre::Tensor looped(const std::function<eagre::Tensor(In)>& function, In batch) {
  Tensors results;
  for (In sample : unbind(batch)) results.push_back(function(sample));
  return stack(results);
}

}  // namespace testing

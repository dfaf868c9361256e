// Checks on the values of a tensor that hold under `jit` and `vmap` too.
#pragma once

#include <string_view>

#include "eagre/tensor.hpp"

namespace eagre::ops {

/// `values`, unless `holds` is false anywhere: then `op` fails with "expected <expectation>, got <value>". In
/// a trace the check runs whenever the result is computed, so use the result. The texts must be literals.
[[nodiscard]] Tensor within_domain(std::string_view op, std::string_view expectation, const Tensor& values,
                                   const Tensor& holds);

/// The largest of `counts`, for sizing work. In a trace, which has no values, it is `most`, their limit.
int64_t bound_of(const Tensor& counts, int64_t most);

}  // namespace eagre::ops

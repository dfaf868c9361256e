// In-place ops: the checks that precede a write, and the write of a computed result.
#pragma once

#include <string_view>

#include "core/function_ref.hpp"
#include "eagre/tensor.hpp"

namespace eagre::ops {

/// Makes an in-place op of an ordinary one: `overwrite("exp_", self, [&] { return exp(self); })`.
/// The result must have the shape of `self` and a dtype that can be cast to it. If anything throws, `self` is
/// unchanged.
const Tensor& overwrite(std::string_view op, const Tensor& self, core::FunctionRef<Tensor()> compute);

/// For a kernel that writes `target` itself, unrecorded: refuses memory that cannot be written, and counts
/// the write.
void begin_write(std::string_view op, const Tensor& target);

/// Whether a write to one could change the other.
bool may_overlap(const Tensor& a, const Tensor& b);

}  // namespace eagre::ops

// What profilers are told about a call of a primitive.
#pragma once

#include "core/span.hpp"
#include "ir/primitive.hpp"

namespace eagre::ops {

/// The memory that a pass over `value` touches: repeated elements count once. Zero for what is not an array.
int64_t bytes_touched(const Tensor& value);
int64_t bytes_touched(ir::Inputs values);

void describe_call(const ir::Call& call, ir::Outputs outputs, core::Activity& activity);

/// Times a call whose shape rule has run.
inline core::Span call_span(const ir::Call& call, ir::Outputs outputs) {
  return core::Span([&call, outputs](core::Activity& activity) { describe_call(call, outputs, activity); });
}

void describe_write(std::string_view op, ir::Inputs sources, const Tensor& target, core::Activity& activity);

/// Times an in-place op that runs a kernel straight on its target.
inline core::Span write_span(std::string_view op, ir::Inputs sources, const Tensor& target) {
  return core::Span([&](core::Activity& activity) { describe_write(op, sources, target, activity); });
}

}  // namespace eagre::ops

// The one way in which an op runs.
#pragma once

#include <array>
#include <vector>

#include "core/failure.hpp"
#include "core/tensor_impl.hpp"
#include "core/thread_state.hpp"
#include "ir/primitive.hpp"

namespace eagre::ops {

using ir::Backward;
using ir::Call;
using ir::Layout;
using ir::Outputs;
using ir::Primitive;
using ir::Rule;

/// The one instance of a primitive.
template <class Op>
inline constexpr Op kPrimitive{};

/// Runs the shape rule and the kernel, and leaves a record if a gradient may be wanted.
/// While a tracer is active, the call goes to it instead.
void apply(const Call& call, Outputs outputs);

/// Runs the shape rule and the kernel, and nothing else. Recording must be off.
void evaluate(const Call& call, Outputs outputs);

/// A view may have gained a history through an in-place write to its base, which the recorder sorts out. The
/// base comes first, since another thread may be doing that to the view.
inline bool may_require_grad(const core::TensorImpl* header) {
  return header != nullptr &&
         ((header->base.defined() && core::impl(header->base).history) || header->history);
}

/// Whether `call` would be recorded.
inline bool is_tracked(const Call& call) {
  if (!core::thread_state().grad_enabled || call.primitive.traits().rule == Rule::None) return false;
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    if (may_require_grad(core::TensorImpl::of(call.inputs[i]))) return true;
  }
  return false;
}

/// Whether a call on `tensor` would be recorded. An op asks before it runs a kernel without `apply`, so
/// watchers take the question for a read.
bool is_tracked(const Tensor& tensor);

/// Applies a primitive that has one result.
template <std::same_as<Tensor>... Inputs>
Tensor apply(const Primitive& primitive, IntArrayRef attributes, const Inputs&... inputs) {
  const std::array<const Tensor*, sizeof...(Inputs)> items{&inputs...};
  Tensor result;
  apply(Call{primitive, attributes, {items.data(), items.size()}}, {&result, 1});
  return result;
}

/// Applies `Op`, and returns its result, or an array of them if it has several.
template <class Op, std::same_as<Tensor>... Inputs>
auto apply(IntArrayRef attributes, const Inputs&... inputs) {
  constexpr size_t kOutputs = kPrimitive<Op>.traits().outputs;
  if constexpr (kOutputs == 1) {
    return apply(kPrimitive<Op>, attributes, inputs...);
  } else {
    const std::array<const Tensor*, sizeof...(Inputs)> items{&inputs...};
    std::array<Tensor, kOutputs> results;
    apply(Call{kPrimitive<Op>, attributes, {items.data(), items.size()}}, Outputs(results));
    return results;
  }
}

/// Applies a primitive whose numbers of inputs and results are known only at run time.
std::vector<Tensor> apply_list(const Primitive& primitive, IntArrayRef attributes, TensorList inputs,
                               size_t outputs);

}  // namespace eagre::ops

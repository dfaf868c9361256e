#include "ops/traced.hpp"

#include <algorithm>

#include "ir/recorder.hpp"
#include "ops/apply.hpp"
#include "ops/layout.hpp"
#include "ops/shape/pairs.hpp"
#include "ops/shape/shape.hpp"
#include "ops/shape/strided.hpp"

namespace eagre::ops {
namespace {

using core::impl;

// The shape and the geometry of `source` on `origin`, a single element that a view's kernel never reads.
Tensor ghost_of(const Tensor& source, const Tensor& origin) {
  const IntArrayRef sizes = impl(source).sizes;
  if (!is_traced_view(source)) return core::alias(origin, sizes, shown_strides(source));
  const IntArrayRef geometry = traced_geometry(source);
  return core::alias(origin, sizes, geometry.slice(0, sizes.size()), geometry.back());
}

void link_traced_views(const Call& call, Outputs outputs, bool recording) {
  // Only gradients and `current_value` trace this op, and neither result is ever written.
  if (&call.primitive == &strided_read_primitive()) return;
  const Tensor& source = call.inputs[0];
  const Tensor ghost = ghost_of(source, core::new_tensor({}, impl(source).dtype));
  if (&call.primitive == &reshape_primitive() && !is_viewable(ghost, impl(outputs[0]).sizes)) return;
  if (&call.primitive == &as_complex_primitive() && !is_viewable_as_complex(ghost)) return;

  core::SmallVector<const Tensor*, 4> inputs{&ghost};
  for (size_t i = 1; i < call.inputs.size(); ++i) inputs.push_back(&call.inputs[i]);
  call.primitive.compute({call.primitive, call.attributes, {inputs.data(), inputs.size()}}, outputs);

  const bool is_nested = is_traced_view(source);
  const Tensor& base = is_nested ? impl(source).base : source;
  for (const Tensor& output : outputs) {
    core::TensorImpl& view = impl(output);
    view.base = base;
    view.history_epoch = impl(base).history_epoch;
    view.strides.append({output.storage_offset(), int64_t{view.history_epoch}});
    view.storage = {};
    view.data = nullptr;
    view.is_untracked_view = call.primitive.traits().rule == Rule::None ||
                             (is_nested && impl(source).is_untracked_view) ||
                             (!recording && impl(base).history);
  }
}

void apply_to_current_values(ir::Interpreter& interpreter, const Call& call, Outputs outputs) {
  bool has_stale_input = false;
  for (size_t i = 0; i < call.inputs.size(); ++i) has_stale_input |= is_stale_view(call.inputs[i]);
  if (!has_stale_input) return interpreter.apply(call, outputs);
  core::SmallVector<Tensor, 6> values(call.inputs.size());
  core::SmallVector<const Tensor*, 6> inputs;
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    if (is_stale_view(call.inputs[i])) values[i] = current_value(call.inputs[i]);
    inputs.push_back(values[i].defined() ? &values[i] : &call.inputs[i]);
  }
  interpreter.apply({call.primitive, call.attributes, {inputs.data(), inputs.size()}}, outputs);
}

}  // namespace

void interpret(const Call& call, Outputs outputs) {
  core::ThreadState& state = core::thread_state();
  // A gradient rule is traced into a graph alone.
  if (state.sizes_hidden) return state.interpreter->apply(call, outputs);

  const ir::Traits& traits = call.primitive.traits();
  ir::Interpreter* handler = state.interpreter->handler_of(call.inputs, traits.random);
  // A trace serves one set of sizes, and a record may hold a shape that no interpreter knows. Only a level
  // that maps the value has something to add to it.
  if (&call.primitive == &shape_of_primitive() && handler == handler_of({nullptr, 0})) handler = nullptr;
  const core::Override level(state.interpreter, handler);
  if (handler == nullptr) return apply(call, outputs);

  apply_to_current_values(*handler, call, outputs);
  if (traits.view) link_traced_views(call, outputs, state.grad_enabled);
  for (const Tensor& output : outputs) {
    if (const auto strides = promised_strides(traits.layout, call.inputs, output))
      show_strides(output, *strides);
  }
  if (state.grad_enabled && traits.rule != Rule::None) handler->record(call, outputs);
}

ir::Interpreter* handler_of(ir::Inputs values) {
  ir::Interpreter* innermost = core::thread_state().interpreter;
  return innermost == nullptr ? nullptr : innermost->handler_of(values, false);
}

bool is_traced(const Tensor& tensor) {
  const Tensor* value = &tensor;
  return !core::has_data(tensor) || handler_of({&value, 1}) != nullptr;
}

// The `strides` of a traced view hold its geometry, and then the `history_epoch` that its base had when the
// value was read. Every write to a traced base starts a new epoch.
bool is_stale_view(const Tensor& tensor) {
  return tensor.defined() && is_traced_view(tensor) &&
         impl(tensor).strides.back() != impl(impl(tensor).base).history_epoch;
}

// A placeholder that is row-major need hold no strides.
core::Shape shown_strides(const Tensor& tensor) {
  const core::TensorImpl& header = impl(tensor);
  if (header.strides.empty()) return core::contiguous_strides(header.sizes);
  return core::Shape(IntArrayRef(header.strides).slice(0, header.sizes.size()));
}

void show_strides(const Tensor& placeholder, IntArrayRef strides) {
  core::TensorImpl& header = impl(placeholder);
  header.strides.assign(strides);
  header.contiguous = core::is_contiguous(header.sizes, strides);
}

IntArrayRef traced_geometry(const Tensor& view) {
  return IntArrayRef(impl(view).strides).slice(0, impl(view).sizes.size() + 1);
}

Tensor current_value(const Tensor& tensor) {
  if (!is_stale_view(tensor)) return tensor;
  core::ThreadState& state = core::thread_state();
  const core::TensorImpl& view = impl(tensor);
  const core::Override recording(state.grad_enabled, !view.is_untracked_view && !state.inference);
  const Placement place = placement_of(tensor, view.base);
  return apply(strided_read_primitive(), {}, view.base, place[0], place[1], place[2], place[3]);
}

Tensor snapshot(const Tensor& tensor) {
  const Tensor* value = &tensor;
  ir::Interpreter* handler = handler_of({&value, 1});
  return handler == nullptr ? core::alias(tensor) : handler->alias(current_value(tensor));
}

}  // namespace eagre::ops

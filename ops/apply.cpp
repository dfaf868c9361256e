#include "ops/apply.hpp"

#include "ir/recorder.hpp"
#include "ops/call_span.hpp"
#include "ops/shape/shape.hpp"
#include "ops/traced.hpp"

namespace eagre::ops {
namespace {

// A view may have gained a history through an in-place write to its base, which the recorder sorts out. The
// base comes first, since another thread may be doing that to the view.
bool may_require_grad(const core::TensorImpl* header) {
  return header != nullptr &&
         ((header->base.defined() && core::impl(header->base).history) || header->history);
}

bool may_be_recorded(const Call& call) {
  if (call.primitive.traits().rule == Rule::None) return false;
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    if (may_require_grad(core::TensorImpl::of(call.inputs[i]))) return true;
  }
  return false;
}

void require_memory(const Call& call) {
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    const core::TensorImpl* header = core::TensorImpl::of(call.inputs[i]);
    if (header != nullptr && header->data == nullptr && header->kind == core::ValueKind::Array &&
        !header->storage) [[unlikely]] {
      // A record keeps only the shape of a value whose elements its rule does not read.
      if (&call.primitive == &shape_of_primitive()) return;
      fail(call.primitive.name(), "input ", i,
           " holds a shape but no values: it has escaped from a trace, or a custom op did not save it");
    }
  }
}

void link_view(const Call& call, const Tensor& result, bool recording) {
  const core::TensorImpl& source = core::impl(call.inputs[0]);
  core::TensorImpl& view = core::impl(result);
  if (view.storage.get() != source.storage.get()) return;
  view.counts_as_alias = true;
  view.storage->aliases.fetch_add(1, std::memory_order_relaxed);
  if (call.primitive.traits().rule == Rule::None) return;
  view.base = source.base.defined() ? source.base : call.inputs[0];
  view.history_epoch = core::impl(view.base).history_epoch;
  view.is_untracked_view = source.is_untracked_view || (!recording && core::impl(view.base).history);
}

}  // namespace

void apply(const Call& call, Outputs outputs) {
  core::ThreadState& state = core::thread_state();
  if (state.interpreter != nullptr) [[unlikely]]
    return interpret(call, outputs);

  const bool recording = state.grad_enabled;
  require_memory(call);
  call.primitive.infer(call, outputs);
  const core::Span span = call_span(call, outputs);
  const auto record =
      recording && may_be_recorded(call) ? ir::begin_record(call, outputs) : core::Ref<core::History>();
  {
    const core::Override no_recording(state.grad_enabled, false);
    call.primitive.compute(call, outputs);
  }
  if (call.primitive.traits().view) {
    for (const Tensor& result : outputs) link_view(call, result, recording);
  }
  if (record) ir::finish_record(record, outputs);
}

void evaluate(const Call& call, Outputs outputs) {
  call.primitive.infer(call, outputs);
  const core::Span span = call_span(call, outputs);
  call.primitive.compute(call, outputs);
}

bool is_tracked(const Tensor& tensor) {
  return core::thread_state().grad_enabled && may_require_grad(core::TensorImpl::of(tensor));
}

std::vector<Tensor> apply_list(const Primitive& primitive, IntArrayRef attributes, TensorList inputs,
                               size_t outputs) {
  core::SmallVector<const Tensor*, 8> items;
  for (const Tensor& input : inputs) items.push_back(&input);
  std::vector<Tensor> results(outputs);
  apply(Call{primitive, attributes, {items.data(), items.size()}}, Outputs(results));
  return results;
}

}  // namespace eagre::ops

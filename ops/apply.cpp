#include "ops/apply.hpp"

#include "ir/recorder.hpp"
#include "ops/call_span.hpp"
#include "ops/layout.hpp"
#include "ops/shape/shape.hpp"
#include "ops/traced.hpp"
#include "ops/watcher.hpp"

namespace eagre::ops {
namespace {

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

void link_view(const Call& call, const Tensor& result) {
  const core::TensorImpl& source = core::impl(call.inputs[0]);
  core::TensorImpl& view = core::impl(result);
  if (view.storage.get() != source.storage.get() || call.primitive.traits().rule == Rule::None) return;
  view.base = source.base.defined() ? source.base : call.inputs[0];
  view.history_epoch = core::impl(view.base).history_epoch;
  view.is_untracked_view =
      source.is_untracked_view || (!core::thread_state().grad_enabled && core::impl(view.base).history);
}

void check(const Call& call, Outputs outputs) {
  require_memory(call);
  call.primitive.infer(call, outputs);
}

void compute(const Call& call, Outputs outputs) {
  {
    const core::Span span = call_span(call, outputs);
    const core::Override no_recording(core::thread_state().grad_enabled, false);
    run_kernel(call, outputs);
  }
  if (!call.primitive.traits().view) return;
  for (const Tensor& result : outputs) link_view(call, result);
}

[[gnu::noinline]] void apply_watched(const Call& call, Outputs outputs) {
  const Reading reading =
      call.primitive.traits().rule == Rule::None ? Reading::Constant : Reading::Differentiable;
  for (size_t i = 0; i < call.inputs.size(); ++i) tell_of_read(call.inputs[i], reading);
  {
    const core::Override unwatched(core::thread_state().watcher, nullptr);
    apply(call, outputs);
  }
  Watcher::tell_all([&](Watcher& watcher) { watcher.after_op({outputs.data(), outputs.size()}); });
}

}  // namespace

void apply(const Call& call, Outputs outputs) {
  core::ThreadState& state = core::thread_state();
  // The operands have their dtypes, whatever ops a kernel or a batching rule goes on to call.
  const core::Override no_autocast(state.autocast, {});
  if (state.watcher != nullptr || state.interpreter != nullptr) [[unlikely]]
    return state.watcher != nullptr ? apply_watched(call, outputs) : interpret(call, outputs);

  check(call, outputs);
  // The record takes the inputs that it needs first, so that the kernel does not reuse their memory.
  auto record = is_tracked(call) ? ir::begin_record(call, outputs) : core::Ref<core::History>();
  compute(call, outputs);
  if (record) ir::finish_record(std::move(record), outputs);
}

void evaluate(const Call& call, Outputs outputs) {
  const core::Override no_autocast(core::thread_state().autocast, {});
  call.primitive.infer(call, outputs);
  const core::Span span = call_span(call, outputs);
  run_kernel(call, outputs);
}

bool is_tracked(const Tensor& tensor) {
  tell_of_read(tensor, Reading::Differentiable);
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

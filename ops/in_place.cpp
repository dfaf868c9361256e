#include "ops/in_place.hpp"

#include "core/memory/pin.hpp"
#include "eagre/ops.hpp"
#include "eagre/ops/temporary_targets.hpp"
#include "ir/recorder.hpp"
#include "kernels/loop/copy.hpp"
#include "ops/apply.hpp"
#include "ops/batching.hpp"
#include "ops/call_span.hpp"
#include "ops/fill_value.hpp"
#include "ops/layout.hpp"
#include "ops/reduction/sum.hpp"
#include "ops/shape/strided.hpp"
#include "ops/traced.hpp"
#include "ops/watcher.hpp"

namespace eagre {
namespace ops {
namespace {

using core::impl;

void count_write(std::string_view op, const Tensor& target) {
  const core::TensorImpl& header = impl(target);
  if (!header.storage) fail(op, "cannot write to a tensor that holds a shape but no values");
  core::Pin::leave(*header.storage);
  Watcher::tell_all([&](Watcher& watcher) { watcher.before_write(target); });
  header.storage->bump_version();
}

void require_distinct_elements(std::string_view op, const Tensor& target) {
  const core::TensorImpl& header = impl(target);
  if (header.contiguous) return;
  const IntArrayRef strides = IntArrayRef(header.strides).slice(0, header.sizes.size());
  if (kernels::overlaps_itself(header.sizes, strides)) {
    fail(op, "several elements of the target (shape ", header.sizes, ", strides ", strides,
         ") share one memory location; clone() it first");
  }
}

void require_rebasable(std::string_view op, const Tensor& target, const Tensor& result) {
  const core::TensorImpl& header = impl(target);
  const Tensor& owner = header.base.defined() ? header.base : target;
  if (owner.requires_grad() && owner.is_leaf()) {
    fail(op, "cannot change ", header.base.defined() ? "a view of " : "",
         "a leaf that requires a gradient; use NoGradGuard, or work on a clone()");
  }
  if (header.is_untracked_view && (owner.requires_grad() || result.requires_grad())) {
    fail(op,
         "this view was made with recording off and cannot be changed with recording on; make and change it "
         "in one mode");
  }
}

bool can_cast(Dtype from, Dtype to) {
  return (!is_inexact(from) || is_inexact(to)) && (!is_complex(from) || is_complex(to)) &&
         (from == kBool || to != kBool);
}

// The value of `copy_`. The old contents get a gradient of zeros, as in PyTorch, rather than none.
struct Replace final : Primitive {
  constexpr Replace() : Primitive("replace", {.broadcasts = true, .layout = Layout::RowMajor}) {}

  void compute(const Call& call, Outputs outputs) const override {
    allocate_like(outputs[0], lent_model(call.inputs[0]));
    kernels::copy(outputs[0], call.inputs[1]);
  }
  void gradient(const Backward& backward) const override {
    if (backward.wants(0)) backward.set(0, zeros_like(backward.dy()));
    if (backward.wants(1))
      backward.set(1, unbroadcast(backward.dy(), backward.broadcast_dims[1], backward.inputs[1].dim()));
  }
  bool batch(Batching& batching) const override {
    return batching.repeat({batching.input(0), batching.aligned(1)});
  }
};

void copy_into(std::string_view op, const Tensor& target, const Tensor& source) {
  const Tensor* const read = &source;
  const core::Span span = write_span(op, {&read, 1}, target);
  kernels::copy_unrevealed(target, source);
}

// Inputs: the old value and the new. An unrecorded write leaves the gradient flowing to the old value, and
// this says so to an interpreter, whose own results may be differentiated later.
struct Restate final : Primitive {
  constexpr Restate() : Primitive("restate") {}

  void compute(const Call& call, Outputs outputs) const override {
    core::allocate(outputs[0]);
    kernels::copy(outputs[0], call.inputs[1]);
  }
  void gradient(const Backward& backward) const override { backward.set(0, backward.dy()); }
  bool batch(Batching& batching) const override { return batching.over_leading_dim(); }
};

void write_traced(std::string_view op, const Tensor& target, const Tensor& result) {
  core::ThreadState& state = core::thread_state();
  const bool is_recorded = state.grad_enabled && (target.requires_grad() || result.requires_grad());
  if (is_recorded) require_rebasable(op, target, result);
  require_distinct_elements(op, target);

  const bool is_view = is_traced_view(target);
  const Tensor& root = is_view ? impl(target).base : target;
  // Its views with memory keep to their base's epoch, and could not follow a history that is traced.
  const Tensor& owner = impl(root).base;
  if (is_recorded && owner.defined())
    fail(op, "cannot record a write to a view that was made outside the trace; make the view inside");

  Tensor value = current_value(result);
  if (is_view) {
    const Placement place = placement_of(target, root);
    value = apply(strided_write_primitive(), {}, root, value, place[0], place[1], place[2], place[3]);
  }
  if (!is_recorded && root.requires_grad() && !state.inference) {
    const core::Override recording(state.grad_enabled, true);
    value = apply<Restate>({}, root, value);
  }
  state.interpreter->overwrite(op, root, value);
  if (is_recorded) ir::take_history(root, value);
  ++impl(root).history_epoch;
  if (owner.defined()) ++impl(owner).history_epoch;
}

const Tensor& assign(std::string_view op, const Tensor& target, const Tensor& source) {
  if (!core::broadcasts_to(impl(source).sizes, impl(target).sizes)) {
    fail(op, "cannot broadcast ", impl(source).sizes, " to the target's shape ", impl(target).sizes);
  }
  const Tensor converted = to(source, target.dtype());
  if (core::thread_state().interpreter != nullptr || is_tracked(target) || is_tracked(converted) ||
      !core::has_data(converted) || !core::has_data(target) || may_overlap(target, converted)) {
    return overwrite(op, target, [&] { return apply<Replace>({}, target, converted); });
  }
  // Elements that share memory can all take one value.
  if (impl(converted).numel > 1) require_distinct_elements(op, target);
  count_write(op, target);
  copy_into(op, target, converted);
  return target;
}

}  // namespace

void begin_write(std::string_view op, const Tensor& target) {
  require_distinct_elements(op, target);
  count_write(op, target);
}

bool may_overlap(const Tensor& a, const Tensor& b) {
  const auto end_of = [](const core::TensorImpl& header) {
    return header.data +
           core::span_of(header.sizes, header.strides) * static_cast<int64_t>(element_size(header.dtype));
  };
  return std::less()(impl(a).data, end_of(impl(b))) && std::less()(impl(b).data, end_of(impl(a)));
}

const Tensor& overwrite(std::string_view op, const Tensor& self, core::FunctionRef<Tensor()> compute) {
  const uint64_t mark = ir::record_mark();
  Tensor result = compute();
  if (result.is_same(self)) return self;
  if (!(impl(result).sizes == impl(self).sizes)) {
    fail(op, "the result has shape ", impl(result).sizes, ", which does not fit the target's ",
         impl(self).sizes);
  }
  if (!can_cast(result.dtype(), self.dtype()))
    fail(op, "a ", result.dtype(), " result cannot be stored in a ", self.dtype(), " tensor");
  result = to(result, self.dtype());

  const std::array<const Tensor*, 2> operands{&self, &result};
  const core::Override level(core::thread_state().interpreter,
                             handler_of({operands.data(), operands.size()}));
  if (core::thread_state().interpreter != nullptr) {
    write_traced(op, self, result);
    return self;
  }
  const bool is_recorded = is_tracked(self) || is_tracked(result);
  if (is_recorded) require_rebasable(op, self, result);
  if (may_overlap(self, result) || !impl(result).has_one_owner()) result = clone(result);
  begin_write(op, self);
  if (is_recorded) ir::record_overwrite(self, result, mark);
  copy_into(op, self, result);
  return self;
}

}  // namespace ops

const Tensor& Tensor::copy_(const Tensor& source) const { return ops::assign("copy_", *this, source); }
const Tensor& Tensor::fill_(Scalar value) const {
  return ops::assign("fill_", *this, ops::checked_constant("fill_", value, dtype()));
}
const Tensor& Tensor::zero_() const { return ops::assign("zero_", *this, core::constant(0, dtype())); }

const Tensor& Tensor::fill_(const Tensor& value) const {
  if (value.dim() != 0) fail("fill_", "expected a 0-d value, got shape ", value.sizes());
  return ops::assign("fill_", *this, value);
}

const Tensor& detail::seen_target(std::string_view op, const Tensor& temporary) {
  if (core::has_data(temporary) && core::is_sole_owner(temporary)) {
    fail(op, "the target is a temporary copy, so the write would be lost; ",
         "with a mask or a list of indices, use index_put_");
  }
  return temporary;
}

// Generic code assigns through temporaries too, so an undefined target just takes the handle.
// NOLINTNEXTLINE(bugprone-unhandled-self-assignment): copying elements onto themselves is harmless.
Tensor& Tensor::operator=(const Tensor& source) && {
  if (!defined()) return *this = source;
  detail::seen_target("operator=", *this).copy_(source);
  return *this;
}

Tensor& Tensor::operator=(Tensor&& source) && {
  std::move(*this) = std::as_const(source);
  return *this;
}

Tensor& Tensor::operator=(Scalar value) && {
  detail::seen_target("operator=", *this).fill_(value);
  return *this;
}

}  // namespace eagre

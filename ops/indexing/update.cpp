#include "ops/indexing/update.hpp"

#include <algorithm>

#include "eagre/ops.hpp"
#include "kernels/loop/copy.hpp"
#include "ops/apply.hpp"
#include "ops/batching.hpp"
#include "ops/in_place.hpp"
#include "ops/indexing/mapped_selection.hpp"
#include "ops/indexing/read.hpp"
#include "ops/layout.hpp"
#include "ops/precision.hpp"

namespace eagre::ops {
namespace {

using core::impl;

// Attributes: a selection, then how values combine. Inputs: the target, the values, then the indices. Values
// that take a gradient have the shape of the chosen elements.
struct Write final : Primitive {
  constexpr Write() : Primitive("scatter", {.layout = Layout::RowMajor}) {}

  void compute(const Call& call, Outputs outputs) const override {
    const Tensor& target = call.inputs[0];
    const Tensor* model = lent_model(target);
    if ((call.spare & 1U) == 0 || !try_take_memory(outputs[0], target, model)) {
      allocate_like(outputs[0], model);
      kernels::copy(outputs[0], target);
    }
    kernels::scatter(outputs[0], call.inputs[1],
                     Selection::from(call.attributes).places(outputs[0], call.inputs.from(2)),
                     static_cast<Combine>(call.attributes.back()));
  }
  void gradient(const Backward& backward) const override;
  bool batch(Batching& batching) const override {
    const Call& call = batching.call;
    const MappedSelection mapped(batching, 2);
    const core::Shape chosen =
        Selection::from(call.attributes).shape(call.inputs[0].sizes(), call.inputs.from(2));
    const Update update{batching.input(0), mapped.selection, mapped.indices,
                        mapped.from_sample_order(batching.expanded(1, chosen)),
                        static_cast<Combine>(call.attributes.back())};
    return batching.finish(update.result());
  }
};

bool needs_float32(const Tensor& target, Combine combine) {
  return is_half(target.dtype()) && combine != Combine::Replace;
}

Tensor written(const Selection& selection, const Tensor& target, TensorList indices, const Tensor& values,
               Combine combine) {
  if (needs_float32(target, combine))
    return to(written(selection, widened(target), indices, widened(values), combine), target.dtype());
  ir::Attributes attributes = selection.attributes();
  attributes.push_back(static_cast<int64_t>(combine));
  return apply_indexed(kPrimitive<Write>, attributes, {&target, &values}, indices);
}

// The gradient rule for each way to combine.
class WriteRule {
 public:
  explicit WriteRule(const Backward& backward)
      : backward_(backward), target_(backward.inputs[0]), values_(backward.inputs[1]), dy_(backward.dy()) {}

  void replace() const {
    if (backward_.wants(0)) backward_.set(0, write(dy_, core::constant(0, dy_.dtype()), Combine::Replace));
    if (backward_.wants(1)) backward_.set(1, chosen(dy_));
  }

  void add() const {
    if (backward_.wants(0)) backward_.set(0, dy_);
    if (backward_.wants(1)) backward_.set(1, chosen(dy_));
  }

  // Ties share the gradient evenly.
  void extreme() const {
    const Tensor target_wins = to(target_ == backward_.y(), dy_.dtype());
    const Tensor value_wins = to(values_ == chosen(backward_.y()), dy_.dtype());
    const Tensor share = dy_ / write(target_wins, value_wins, Combine::Add);
    if (backward_.wants(0)) backward_.set(0, target_wins * share);
    if (backward_.wants(1)) backward_.set(1, value_wins * chosen(share));
  }

  // A zero cannot be divided out, so it gets the product of the other factors: of those that are not zero,
  // and of a second zero, which stays a factor for the sake of the next derivative.
  void multiply() const {
    if (backward_.wants(0)) backward_.set(0, dy_ * write(ones_like(dy_), values_, Combine::Multiply));
    if (!backward_.wants(1)) return;
    const Tensor is_zero = values_ == 0;
    const Tensor nonzero = where(is_zero, 1, values_);
    const Tensor zeros = group_sum(to(is_zero, dy_.dtype()));
    const Tensor other_zero = group_sum(where(is_zero, values_, 0)) - values_;
    const Tensor at_zero = chosen(dy_ * write(target_, nonzero, Combine::Multiply)) *
                           where(zeros == 2, other_zero, to(zeros == 1, dy_.dtype()));
    backward_.set(1, where(is_zero, at_zero, chosen(dy_ * backward_.y()) / nonzero));
  }

 private:
  Tensor chosen(const Tensor& whole) const {
    return read(Selection::from(backward_.attributes), whole, backward_.inputs.slice(2));
  }
  Tensor write(const Tensor& target, const Tensor& values, Combine combine) const {
    return written(Selection::from(backward_.attributes), target, backward_.inputs.slice(2), values, combine);
  }
  // For each value, the sum over those that share its place.
  Tensor group_sum(const Tensor& values) const {
    return chosen(write(zeros_like(dy_), values, Combine::Add));
  }

  const Backward& backward_;
  const Tensor& target_;
  const Tensor& values_;
  const Tensor& dy_;
};

void Write::gradient(const Backward& backward) const {
  const WriteRule rule(backward);
  switch (static_cast<Combine>(backward.attributes.back())) {
    case Combine::Replace: return rule.replace();
    case Combine::Add: return rule.add();
    case Combine::Multiply: return rule.multiply();
    default: return rule.extreme();
  }
}

core::SmallVector<const Tensor*, 4> addresses(TensorList tensors) {
  core::SmallVector<const Tensor*, 4> items;
  for (const Tensor& tensor : tensors) items.push_back(&tensor);
  return items;
}

// The shape of the chosen elements, after checking that the values fit it.
core::Shape checked_shape(const Update& update, ir::Inputs indices) {
  const std::string_view op = name_of(update.selection.indexer);
  const core::TensorImpl& values = impl(update.values);
  if (values.dtype != update.target.dtype()) {
    fail(op, "cannot write ", values.dtype, " values to a ", update.target.dtype(),
         " tensor; convert them with to()");
  }
  core::Shape sizes = update.selection.shape(update.target.sizes(), indices);
  core::checked_product(op, sizes);
  if (!core::broadcasts_to(values.sizes, sizes))
    fail(op, "cannot broadcast values of shape ", values.sizes, " to the indexed shape ", sizes);
  return sizes;
}

bool can_write_directly(const Update& update) {
  const auto is_apart = [&](const Tensor& operand) {
    return core::has_data(operand) && !may_overlap(update.target, operand);
  };
  return core::thread_state().interpreter == nullptr && !is_tracked(update.target) &&
         !is_tracked(update.values) && core::has_data(update.target) && is_apart(update.values) &&
         std::ranges::all_of(update.indices, is_apart);
}

}  // namespace

Tensor Update::result() const {
  const auto items = addresses(indices);
  const core::Shape sizes = checked_shape(*this, {items.data(), items.size()});
  return written(selection, target, indices, values.sizes() == sizes ? values : expand(values, sizes),
                 combine);
}

void Update::write(std::string_view op) const {
  if (!can_write_directly(*this) || needs_float32(target, combine)) {
    overwrite(op, target, [&] { return result(); });
    return;
  }
  const auto items = addresses(indices);
  checked_shape(*this, {items.data(), items.size()});
  const kernels::Places places = selection.places(target, {items.data(), items.size()});
  begin_write(op, target);
  kernels::scatter(target, values, places, combine);
}

}  // namespace eagre::ops

#include "ops/indexing/read.hpp"

#include "eagre/ops.hpp"
#include "kernels/loop/copy.hpp"
#include "ops/apply.hpp"
#include "ops/batching.hpp"
#include "ops/indexing/mapped_selection.hpp"
#include "ops/layout.hpp"
#include "ops/precision.hpp"
#include "ops/shape/shape.hpp"

namespace eagre::ops {
namespace {

using core::impl;

int64_t row_size(const Tensor& whole) { return core::product(IntArrayRef(impl(whole).sizes).slice(1)); }

// A hidden order carries over to a result whose dimensions stand for the same things.
void allocate_after(const Tensor& result, const Tensor& source) {
  allocate_like(result, source.dim() == result.dim() ? lent_model(source) : nullptr);
}

// Attributes: a selection. Inputs: the whole, then the indices.
struct Read final : Primitive {
  constexpr Read() : Primitive("gather", {.layout = Layout::RowMajor}) {}

  void infer(const Call& call, Outputs outputs) const override {
    const core::TensorImpl& whole = impl(call.inputs[0]);
    outputs[0] = core::placeholder(Selection::from(call.attributes).shape(whole.sizes, call.inputs.from(1)),
                                   whole.dtype, name());
  }
  void compute(const Call& call, Outputs outputs) const override {
    const Selection selection = Selection::from(call.attributes);
    const Tensor& whole = call.inputs[0];
    if (const auto rows = selection.rows(whole, call.inputs.from(1))) {
      core::allocate(outputs[0]);
      return kernels::gather_rows(outputs[0], whole, *rows, row_size(whole));
    }
    allocate_after(outputs[0], whole);
    kernels::gather(outputs[0], whole, selection.places(whole, call.inputs.from(1)));
  }
  void gradient(const Backward& backward) const override;
  bool batch(Batching& batching) const override {
    const bool shares_whole = !batching.is_mapped(0);
    const MappedSelection mapped(batching, 1, shares_whole);
    const Tensor whole = mapped.indexes_samples ? batching.input(0) : batching.call.inputs[0];
    const Tensor values = mapped.to_sample_order(read(mapped.selection, whole, mapped.indices));
    const Tensor padding = mapped.padding_mask();
    return batching.finish(padding.defined() ? where(padding, values.detach(), values) : values);
  }
};

// Attributes: a selection. Inputs: the values, the shape of the whole, then the indices.
struct ReadGradient final : Primitive {
  constexpr ReadGradient()
      : Primitive("gather_gradient", {.accumulates = true, .layout = Layout::RowMajor}) {}

  void infer(const Call& call, Outputs outputs) const override {
    outputs[0] = core::placeholder(core::ints_of(call.inputs[1]), call.inputs[0].dtype());
  }
  void compute(const Call& call, Outputs outputs) const override {
    allocate_after(outputs[0], call.inputs[0]);
    kernels::clear(outputs[0]);
    accumulate(call, outputs[0]);
  }
  void accumulate(const Call& call, const Tensor& sum) const override {
    const Selection selection = Selection::from(call.attributes);
    const Tensor& values = call.inputs[0];
    if (const auto rows = impl(values).contiguous ? selection.rows(sum, call.inputs.from(2)) : std::nullopt)
      return kernels::add_rows(sum, values, *rows, row_size(sum), selection.padding);
    kernels::Places places = selection.places(sum, call.inputs.from(2));
    places.skipped = selection.padding;
    kernels::scatter(sum, values, places, kernels::Combine::Add);
  }
  void gradient(const Backward& backward) const override {
    const Selection selection = Selection::from(backward.attributes);
    const Tensor values = read(selection, backward.dy(), backward.inputs.slice(2));
    if (selection.padding < 0) return backward.set(0, values);
    backward.set(0, where(unsqueeze(backward.inputs[2], -1) == selection.padding, 0, values));
  }
  bool batch(Batching& batching) const override {
    const MappedSelection mapped(batching, 2);
    const Tensor padding = mapped.padding_mask();
    const Tensor values = mapped.from_sample_order(padding.defined() ? where(padding, 0, batching.input(0))
                                                                     : batching.input(0));
    const Tensor shape = batching.result_shape();
    return batching.finish(
        apply_indexed(*this, mapped.selection.attributes(), {&values, &shape}, mapped.indices));
  }
};

void Read::gradient(const Backward& backward) const {
  const Tensor shape = shape_of(backward.inputs[0]);
  // An element may be read more often than a 16-bit sum can count.
  const Tensor dy = widened(backward.dy());
  const Tensor sums =
      apply_indexed(kPrimitive<ReadGradient>, backward.attributes, {&dy, &shape}, backward.inputs.slice(1));
  backward.set(0, to(sums, backward.dy().dtype()));
}

}  // namespace

Tensor apply_indexed(const Primitive& primitive, IntArrayRef attributes,
                     std::initializer_list<const Tensor*> operands, TensorList indices) {
  core::SmallVector<const Tensor*, 6> inputs(operands);
  for (const Tensor& index : indices) inputs.push_back(&index);
  Tensor result;
  apply(Call{primitive, attributes, {inputs.data(), inputs.size()}}, {&result, 1});
  return result;
}

Tensor read(const Selection& selection, const Tensor& whole, TensorList indices) {
  return apply_indexed(kPrimitive<Read>, selection.attributes(), {&whole}, indices);
}

}  // namespace eagre::ops

// The largest and smallest elements, their positions, and their forms for truth values.
#include <bit>

#include "eagre/ops.hpp"
#include "kernels/loop/copy.hpp"
#include "ops/apply.hpp"
#include "ops/batching.hpp"
#include "ops/layout.hpp"
#include "ops/precision.hpp"
#include "ops/reduction/reduce.hpp"
#include "ops/reduction/sum.hpp"
#include "ops/shape/shape.hpp"

namespace eagre {
namespace ops {
namespace {

using core::impl;
using kernels::Fold;

// Whether the elements that are NaN share the gradient of a result that is. If not, all get NaN.
enum class NanTies : uint8_t { No, Yes };

// Further attributes: the `Fold`, and `NanTies`.
struct Extreme final : Reducer {
  constexpr Extreme() : Reducer("extreme") {}

  // Only `all` and `any` reduce no elements.
  void compute(const Call& call, Outputs outputs) const override {
    const auto fold = static_cast<Fold>(call.attributes[2]);
    compute_fold(call, outputs[0], fold, fold == Fold::Smallest);
  }
  void gradient(const Backward& backward) const override {
    const Tensor& x = backward.inputs[0];
    const bool nan_ties = static_cast<NanTies>(backward.attributes[3]) == NanTies::Yes;
    const Tensor is_equal = x == kept(backward.y(), backward);
    const Tensor ties = to(nan_ties ? is_equal | isnan(x) : is_equal, x.dtype());
    backward.set(0, ties * (kept(backward.dy(), backward) / sum_dims(ties, backward.attributes[0], 0)));
  }
};

// True at the given index of each lane. Inputs: the indices, and the result's shape. Attributes: the
// dimension.
struct Marked final : Primitive {
  constexpr Marked() : Primitive("marked", {.rule = Rule::None}) {}

  void infer(const Call& call, Outputs outputs) const override {
    outputs[0] = core::placeholder(core::ints_of(call.inputs[1]), kBool);
  }
  void compute(const Call& call, Outputs outputs) const override {
    core::allocate(outputs[0]);
    kernels::clear(outputs[0]);
    const Tensor indices = row_major(call.inputs[0]);
    const core::TensorImpl& marks = impl(outputs[0]);
    const int64_t length = marks.sizes[call.attributes[0]];
    const int64_t inner = marks.strides[call.attributes[0]];
    const int64_t* index = core::data<int64_t>(indices);
    for (int64_t start = 0; start < marks.numel; start += length * inner) {
      for (int64_t i = 0; i < inner; ++i) marks.data_as<bool>()[start + *index++ * inner + i] = true;
    }
  }
  bool batch(Batching& batching) const override {
    return batching.repeat(batching.shifted_dims(1), {batching.input(0), batching.result_shape()});
  }
};

// The extreme along one dimension, and its first index. A further attribute: the `Fold`.
struct IndexedExtreme final : Reducer {
  constexpr IndexedExtreme() : Reducer("indexed_extreme", {.outputs = 2, .auxiliary_outputs = 1}) {}

  void infer(const Call& call, Outputs outputs) const override {
    Reducer::infer(call, outputs);
    outputs[1] = core::placeholder_like(outputs[0], kInt64);
  }

  void compute(const Call& call, Outputs outputs) const override {
    for (const Tensor& output : outputs) core::allocate(output);
    if (impl(outputs[0]).numel == 0) return;
    const Tensor x = dense(call.inputs[0]);
    if (impl(x).contiguous) return find(call, x, outputs[0], outputs[1]);

    // The results come in the input's order of dimensions.
    const core::Shape sizes = reduced_sizes(impl(x).sizes, call.attributes[0], 0);
    const std::array found{core::placeholder(sizes, x.dtype()), core::placeholder(sizes, kInt64)};
    for (const Tensor& result : found) allocate_like(result, &x);
    find(call, x, found[0], found[1]);
    for (size_t i = 0; i < found.size(); ++i)
      kernels::copy(core::alias(outputs[i], sizes, core::contiguous_strides(sizes)), found[i]);
  }

  void gradient(const Backward& backward) const override {
    const auto dims = static_cast<core::DimSet>(backward.attributes[0]);
    if (dims == 0) return backward.set(0, backward.dy());
    const Tensor marks =
        apply<Marked>(std::countr_zero(dims), backward.outputs[1], shape_of(backward.inputs[0]));
    backward.set(0, where(marks, kept(backward.dy(), backward), 0));
  }

 private:
  static void find(const Call& call, const Tensor& x, const Tensor& values, const Tensor& indices) {
    const auto dims = static_cast<core::DimSet>(call.attributes[0]);
    const int64_t length = reduced_count(impl(x).sizes, dims);
    const int64_t inner = length == 1 ? impl(x).numel : impl(x).strides[std::countr_zero(dims)];
    const int64_t outer = impl(x).numel / (length * inner);
    kernels::fold_middle(static_cast<Fold>(call.attributes[2]), values, x, outer, length, inner);
    kernels::locate_in_middle(indices, values, x, outer, length, inner);
  }
};

core::DimSet filled_dims(std::string_view op, const Tensor& x, IntArrayRef dim) {
  const core::DimSet dims = core::dim_set(op, dim, x.dim());
  if (reduced_count(x.sizes(), dims) == 0)
    fail(op, "the dimensions to reduce must not be empty, got shape ", x.sizes());
  return dims;
}

Tensor extreme(Fold fold, const Tensor& x, core::DimSet dims, bool keepdim, NanTies nan_ties = NanTies::No) {
  const ir::Attributes attributes{dims, keepdim ? 0 : dims, static_cast<int64_t>(fold),
                                  static_cast<int64_t>(nan_ties)};
  return to(apply<Extreme>(attributes, widened(x)), x.dtype());
}

std::tuple<Tensor, Tensor> indexed_extreme(std::string_view op, Fold fold, const Tensor& x, int64_t dim,
                                           bool keepdim) {
  const core::DimSet dims = filled_dims(op, x, dim);
  auto [values, indices] =
      apply<IndexedExtreme>({dims, keepdim ? 0 : dims, static_cast<int64_t>(fold)}, widened(x));
  return {to(values, x.dtype()), std::move(indices)};
}

Tensor index_of_extreme(std::string_view op, Fold fold, const Tensor& x, std::optional<int64_t> dim,
                        bool keepdim) {
  const core::Override no_recording(core::thread_state().grad_enabled, false);
  if (dim) return std::get<1>(indexed_extreme(op, fold, x, *dim, keepdim));
  filled_dims(op, x, {});
  const Tensor index = std::get<1>(indexed_extreme(op, fold, flatten(x), 0, false));
  return keepdim ? reshape(index, core::Shape(x.dim(), 1)) : index;
}

// As in PyTorch, uint8 gives uint8.
Tensor extreme_truth(Fold fold, const Tensor& x, core::DimSet dims, bool keepdim) {
  const Tensor result = extreme(fold, x.dtype() == kBool ? x : ne(x, 0), dims, keepdim);
  return x.dtype() == kUInt8 ? to(result, kUInt8) : result;
}

}  // namespace
}  // namespace ops

using kernels::Fold;
using ops::extreme, ops::extreme_truth, ops::filled_dims, ops::NanTies;

Tensor max(const Tensor& self) {
  return extreme(Fold::Largest, self, filled_dims("max", self, {}), false, NanTies::Yes);
}
Tensor min(const Tensor& self) {
  return extreme(Fold::Smallest, self, filled_dims("min", self, {}), false, NanTies::Yes);
}
Tensor amax(const Tensor& self, IntArrayRef dim, bool keepdim) {
  return extreme(Fold::Largest, self, filled_dims("amax", self, dim), keepdim);
}
Tensor amin(const Tensor& self, IntArrayRef dim, bool keepdim) {
  return extreme(Fold::Smallest, self, filled_dims("amin", self, dim), keepdim);
}

std::tuple<Tensor, Tensor> max(const Tensor& self, int64_t dim, bool keepdim) {
  return ops::indexed_extreme("max", Fold::Largest, self, dim, keepdim);
}
std::tuple<Tensor, Tensor> min(const Tensor& self, int64_t dim, bool keepdim) {
  return ops::indexed_extreme("min", Fold::Smallest, self, dim, keepdim);
}
Tensor argmax(const Tensor& self, std::optional<int64_t> dim, bool keepdim) {
  return ops::index_of_extreme("argmax", Fold::Largest, self, dim, keepdim);
}
Tensor argmin(const Tensor& self, std::optional<int64_t> dim, bool keepdim) {
  return ops::index_of_extreme("argmin", Fold::Smallest, self, dim, keepdim);
}

Tensor all(const Tensor& self) {
  return extreme_truth(Fold::Smallest, self, core::first_dims(self.dim()), false);
}
Tensor any(const Tensor& self) {
  return extreme_truth(Fold::Largest, self, core::first_dims(self.dim()), false);
}
Tensor all(const Tensor& self, IntArrayRef dim, bool keepdim) {
  return extreme_truth(Fold::Smallest, self, dim.empty() ? 0 : core::dim_set("all", dim, self.dim()),
                       keepdim);
}
Tensor any(const Tensor& self, IntArrayRef dim, bool keepdim) {
  return extreme_truth(Fold::Largest, self, dim.empty() ? 0 : core::dim_set("any", dim, self.dim()), keepdim);
}

Tensor Tensor::max(const Tensor& other) const { return eagre::max(*this, other); }
Tensor Tensor::max() const { return eagre::max(*this); }
std::tuple<Tensor, Tensor> Tensor::max(int64_t dim, bool keepdim) const {
  return eagre::max(*this, dim, keepdim);
}
Tensor Tensor::min(const Tensor& other) const { return eagre::min(*this, other); }
Tensor Tensor::min() const { return eagre::min(*this); }
std::tuple<Tensor, Tensor> Tensor::min(int64_t dim, bool keepdim) const {
  return eagre::min(*this, dim, keepdim);
}
Tensor Tensor::amax(IntArrayRef dim, bool keepdim) const { return eagre::amax(*this, dim, keepdim); }
Tensor Tensor::amin(IntArrayRef dim, bool keepdim) const { return eagre::amin(*this, dim, keepdim); }
Tensor Tensor::argmax(std::optional<int64_t> dim, bool keepdim) const {
  return eagre::argmax(*this, dim, keepdim);
}
Tensor Tensor::argmin(std::optional<int64_t> dim, bool keepdim) const {
  return eagre::argmin(*this, dim, keepdim);
}
Tensor Tensor::all() const { return eagre::all(*this); }
Tensor Tensor::all(IntArrayRef dim, bool keepdim) const { return eagre::all(*this, dim, keepdim); }
Tensor Tensor::any() const { return eagre::any(*this); }
Tensor Tensor::any(IntArrayRef dim, bool keepdim) const { return eagre::any(*this, dim, keepdim); }

}  // namespace eagre

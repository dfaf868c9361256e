#include "ops/reduction/reduce.hpp"

#include <algorithm>

#include "core/half.hpp"
#include "core/tensor_impl.hpp"
#include "kernels/loop/copy.hpp"
#include "kernels/reduce/sum.hpp"
#include "ops/batching.hpp"
#include "ops/layout.hpp"
#include "ops/shape/shape.hpp"

namespace eagre::ops {

using core::impl;

core::Shape reduced_sizes(IntArrayRef sizes, core::DimSet reduced, core::DimSet dropped) {
  core::Shape result;
  for (int64_t dim = 0; dim < std::ssize(sizes); ++dim) {
    if (!core::contains(dropped, dim)) result.push_back(core::contains(reduced, dim) ? 1 : sizes[dim]);
  }
  return result;
}

int64_t reduced_count(IntArrayRef sizes, core::DimSet dims) {
  int64_t count = 1;
  for (int64_t dim = 0; dim < std::ssize(sizes); ++dim) count *= core::contains(dims, dim) ? sizes[dim] : 1;
  return count;
}

Tensor dense(const Tensor& input) {
  const core::TensorImpl& header = impl(input);
  return header.contiguous || core::is_dense(header.sizes, header.strides) ? input : row_major(input);
}

void reduce(const Tensor& result, const Tensor& input, core::DimSet dims, MiddleKernel kernel) {
  Tensor values = dense(input);
  const core::Shape& sizes = impl(input).sizes;
  const core::Shape order = core::memory_order(sizes, impl(values).strides);

  // Runs of kept and reduced dimensions alternate in memory, starting and ending with a kept one.
  core::Shape runs{1};
  core::Shape kept;
  for (const int64_t dim : order) {
    if (sizes[dim] == 1) continue;
    if (core::contains(dims, dim) != (runs.size() % 2 == 0)) runs.push_back(1);
    runs.back() *= sizes[dim];
    if (!core::contains(dims, dim)) kept.push_back(dim);
  }
  if (runs.size() % 2 == 0) runs.push_back(1);

  core::allocate(result);
  const bool ends_in_order = std::ranges::is_sorted(kept);
  const bool writes_result = ends_in_order && runs.size() > 1;
  while (runs.size() > 1) {
    const int64_t inner = runs.back();
    const int64_t length = runs[runs.size() - 2];
    runs.resize(runs.size() - 2);
    const int64_t outer = core::product(runs);
    Tensor next =
        writes_result && runs.size() == 1 ? result : core::new_tensor(outer * inner, impl(result).dtype);
    kernel(next, values, outer, length, inner);
    values = std::move(next);
    runs.back() *= inner;
  }
  if (writes_result) return;
  const core::Shape full_rank = reduced_sizes(sizes, dims, 0);
  kernels::copy(core::alias(result, full_rank, core::contiguous_strides(full_rank)),
                core::alias(values, full_rank, core::strides_in_order(full_rank, order)));
}

namespace {

// The gradient of a mean has equal columns, of which a few stand for all. One alone would be folded in
// another order, and so round differently from the same values laid out in full.
void reduce_distinct_columns(const Tensor& result, const Tensor& input, core::DimSet dims,
                             MiddleKernel kernel) {
  const core::TensorImpl& header = impl(input);
  if (header.rank() < 2 || header.strides.back() != 0 ||
      header.sizes.back() <= kernels::kNarrowestColumnSum || core::contains(dims, header.rank() - 1))
    return reduce(result, input, dims, kernel);
  core::Shape sizes = header.sizes;
  core::Shape result_sizes = impl(result).sizes;
  sizes.back() = result_sizes.back() = kernels::kNarrowestColumnSum;
  const Tensor few = core::placeholder(result_sizes, result.dtype());
  reduce(few, core::alias(input, sizes, header.strides), dims, kernel);
  result_sizes.back() = 1;
  core::allocate(result);
  kernels::copy(result, core::alias(few, result_sizes, impl(few).strides));
}

}  // namespace

void Reducer::infer(const ir::Call& call, ir::Outputs outputs) const {
  const core::TensorImpl& x = impl(call.inputs[0]);
  outputs[0] = core::placeholder(reduced_sizes(x.sizes, call.attributes[0], call.attributes[1]),
                                 core::wide_dtype(x.dtype));
}

bool Reducer::batch(Batching& batching) const { return batching.over_leading_dim(batching.shifted_sets(2)); }

void Reducer::compute_fold(const ir::Call& call, const Tensor& result, kernels::Fold fold, Scalar neutral) {
  if (impl(call.inputs[0]).numel == 0) {
    core::allocate(result);
    return kernels::copy(result, core::constant(neutral, result.dtype()));
  }
  // Single elements are copied rather than folded, and a copy does not widen.
  const Tensor& x = call.inputs[0];
  reduce_distinct_columns(
      result, impl(x).numel == impl(result).numel ? x.to(result.dtype()) : x, call.attributes[0],
      [&](const Tensor& output, const Tensor& input, int64_t outer, int64_t length, int64_t inner) {
        kernels::fold_middle(fold, output, input, outer, length, inner);
        // Squares are taken once, and then only added up.
        if (fold == kernels::Fold::SumOfSquares) fold = kernels::Fold::Sum;
      });
}

Tensor Reducer::kept(const Tensor& reduced, const ir::Backward& backward) {
  const auto dropped = static_cast<core::DimSet>(backward.attributes[1]);
  // Broadcasting restores leading dimensions by itself.
  return (dropped & (dropped + 1)) == 0 ? reduced : insert_dims(reduced, dropped);
}

}  // namespace eagre::ops

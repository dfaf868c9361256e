// Bags of embeddings, and the limit on their norms.
#include "core/dispatch.hpp"
#include "eagre/autograd.hpp"
#include "eagre/ops.hpp"
#include "kernels/loop/copy.hpp"
#include "kernels/loop/row_sums.hpp"
#include "ops/apply.hpp"
#include "ops/batching.hpp"
#include "ops/domain.hpp"
#include "ops/indexing/read.hpp"
#include "ops/layout.hpp"
#include "ops/shape/shape.hpp"

namespace eagre {
namespace ops {
namespace {

constexpr std::string_view kOp = "embedding_bag";

// The product of a sparse matrix, given as its entries, with a table. Its transpose swaps the two lists of
// rows. Inputs: the table, the sources, targets and optional factors of `add_scaled_rows`, and the result's
// shape.
struct RowSums final : Primitive {
  constexpr RowSums() : Primitive(kOp, {.accumulates = true}) {}

  void infer(const Call& call, Outputs outputs) const override {
    outputs[0] = core::placeholder(core::ints_of(call.inputs[4]), call.inputs[0].dtype(), name());
  }
  void compute(const Call& call, Outputs outputs) const override {
    core::allocate(outputs[0]);
    kernels::clear(outputs[0]);
    accumulate(call, outputs[0]);
  }
  void accumulate(const Call& call, const Tensor& sum) const override {
    const Tensor dense = row_major(sum);
    const Tensor& factors = call.inputs[3];
    kernels::add_scaled_rows(dense, row_major(call.inputs[2]), row_major(call.inputs[0]),
                             row_major(call.inputs[1]), factors.defined() ? row_major(factors) : factors);
    if (!dense.is_alias_of(sum)) kernels::copy(sum, dense);
  }
  void gradient(const Backward& backward) const override {
    const Tensor &table = backward.inputs[0], &sources = backward.inputs[1], &targets = backward.inputs[2];
    if (backward.wants(0))
      backward.set(0,
                   apply<RowSums>({}, backward.dy(), targets, sources, backward.inputs[3], shape_of(table)));
    if (!backward.wants(3)) return;
    const Selection rows{Indexer::IndexSelect, core::dim_bit(0)};
    backward.set(3, sum(read(rows, table, sources) * read(rows, backward.dy(), targets), 1));
  }
  bool batch(Batching& batching) const override {
    const auto through_batch = [&](size_t input, int64_t rows_of_sample) {
      return flatten(batching.input(input) + unsqueeze(arange(batching.size) * rows_of_sample, 1));
    };
    const bool shares_table = !batching.is_mapped(0);
    const Tensor& table = batching.call.inputs[0];
    const IntArrayRef sizes = batching.samples[0].sizes();
    return batching.repeat({shares_table ? table : batching.merged(0),
                            through_batch(1, shares_table ? 0 : table.size(0)), through_batch(2, sizes[0]),
                            batching.merged(3), core::ints({batching.size * sizes[0], sizes[1]})});
  }
};

// The bag of each index, and how many bags there are. An index that is in none has that number.
struct Bags {
  Tensor of_index;
  int64_t count;
};

Bags bags_of(const Tensor& indices, const Tensor& offsets, bool include_last_offset) {
  if (indices.dim() == 2 && !offsets.defined())
    return {flatten(expand(unsqueeze(arange(indices.size(0)), 1), indices.sizes())), indices.size(0)};
  if (indices.dim() != 1 || !offsets.defined() || offsets.dim() != 1)
    fail(kOp, "expected 2-d indices and no offsets, or 1-d indices and offsets, got indices of shape ",
         indices.sizes());
  const int64_t count = offsets.numel() - (include_last_offset ? 1 : 0), total = indices.numel();
  if (count < 0) fail(kOp, "include_last_offset needs at least one offset");
  if (count == 0) return {zeros(total, kInt64), 0};
  const Tensor given = as_index(Indexer::Embedding, offsets);
  const Tensor previous = cat({zeros(1, kInt64), narrow(given, 0, 0, given.numel() - 1)});
  const Tensor limits = where(arange(given.numel()) == 0, 0, total);
  const Tensor starts = within_domain(kOp, "offsets that rise from 0 to at most the number of indices", given,
                                      (given >= previous) & (given <= limits));
  const Tensor openings = index_add(zeros(total + 1, kInt64), 0, starts, ones_like(starts));
  return {cumsum(narrow(openings, 0, 0, total), 0) - 1, count};
}

Tensor checked_factors(const Tensor& factors, const Tensor& indices, const Tensor& weight,
                       std::string_view mode) {
  if (!factors.defined()) return factors;
  if (mode != "sum") fail(kOp, R"(per_sample_weights need the mode "sum", got ")", mode, "\"");
  if (factors.sizes() != indices.sizes() || factors.dtype() != weight.dtype()) {
    fail(kOp, "expected per_sample_weights of ", weight.dtype(), " and shape ", indices.sizes(), ", got ",
         factors.dtype(), " and ", factors.sizes());
  }
  return flatten(factors);
}

}  // namespace
}  // namespace ops

Tensor embedding_bag(const Tensor& weight, const Tensor& indices, const Tensor& offsets,
                     std::string_view mode, const Tensor& per_sample_weights, bool include_last_offset,
                     std::optional<int64_t> padding_idx) {
  using ops::kOp;
  if (weight.dim() != 2) fail(kOp, "expected a 2-d weight, got shape ", weight.sizes());
  if (weight.dtype() != kFloat32 && weight.dtype() != kFloat64) core::fail_dtype(kOp, weight.dtype());
  if (mode != "sum" && mode != "mean" && mode != "max")
    fail(kOp, R"(mode must be "sum", "mean" or "max", got ")", mode, "\"");
  const int64_t table_rows = weight.size(0), width = weight.size(1);
  if (padding_idx && (*padding_idx < -table_rows || *padding_idx >= table_rows))
    fail(kOp, "padding_idx ", *padding_idx, " is not one of the ", table_rows, " rows");
  const Tensor factors = ops::checked_factors(per_sample_weights, indices, weight, mode);
  auto [bags, count] = ops::bags_of(indices, offsets, include_last_offset);
  const Tensor given = flatten(ops::as_index(ops::Indexer::Embedding, indices));
  const Tensor rows =
      ops::within_domain(kOp, "indices of rows of the weight", given, (given >= 0) & (given < table_rows));
  if (padding_idx) bags = masked_fill(bags, rows == (*padding_idx + table_rows) % table_rows, count);

  // One bag more takes the indices that are in none.
  if (mode == "max") {
    const Tensor places = expand(unsqueeze(bags, 1), {rows.numel(), width});
    const Tensor peaks = scatter_reduce(zeros({count + 1, width}, weight.dtype()), 0, places,
                                        embedding(weight, rows), "amax", /*include_self=*/false);
    return narrow(peaks, 0, 0, count);
  }
  Tensor sums = narrow(
      ops::apply<ops::RowSums>({}, weight, rows, bags, factors, core::ints({count + 1, width})), 0, 0, count);
  if (mode == "sum") return sums;
  const Tensor sizes = index_add(zeros(count + 1, kInt64), 0, bags, ones_like(bags));
  return sums / unsqueeze(clamp_min(narrow(sizes, 0, 0, count), 1), 1);
}

const Tensor& embedding_renorm_(const Tensor& self, const Tensor& indices, double max_norm,
                                double norm_type) {
  // What PyTorch adds to a norm, so that a shortened row is not shortened again.
  constexpr double kSlack = 1e-7;
  if (!(max_norm >= 0)) fail("embedding_renorm_", "expected a max_norm of at least 0, got ", max_norm);
  const NoGradGuard no_grad;
  const Tensor named = flatten(indices);
  const Tensor rows = embedding(self, named);
  const Tensor norms = linalg_vector_norm(rows, norm_type, 1, true);
  return self.index_copy_(0, named, rows * where(norms > max_norm, max_norm / (norms + kSlack), 1));
}

}  // namespace eagre

// Bags of embeddings, and the limit on their norms.
#include "core/dispatch.hpp"
#include "eagre/autograd.hpp"
#include "eagre/ops.hpp"
#include "kernels/loop/copy.hpp"
#include "kernels/loop/row_sums.hpp"
#include "ops/apply.hpp"
#include "ops/batching.hpp"
#include "ops/indexing/read.hpp"
#include "ops/layout.hpp"
#include "ops/precision.hpp"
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

// Checks the indices and the offsets. Inputs: those two, and an `ints` of the number of bags, the rows of the
// table and the padding row, or -1. Outputs: the bag of each index, or the number of bags for one that is in
// none; and the size of each bag, as a column.
struct Bags final : Primitive {
  constexpr Bags() : Primitive("embedding_bag_members", {.rule = Rule::None, .outputs = 2}) {}

  void infer(const Call& call, Outputs outputs) const override {
    outputs[0] = core::placeholder(call.inputs[0].sizes(), kInt64, kOp);
    outputs[1] = core::placeholder({core::ints_of(call.inputs[2])[0], 1}, kInt64, kOp);
  }
  void compute(const Call& call, Outputs outputs) const override {
    const Tensor dense_indices = row_major(call.inputs[0]), dense_offsets = row_major(call.inputs[1]);
    const IntArrayRef indices(core::data<int64_t>(dense_indices), dense_indices.numel());
    const IntArrayRef offsets(core::data<int64_t>(dense_offsets), dense_offsets.numel());
    const IntArrayRef numbers = core::ints_of(call.inputs[2]);
    const int64_t count = numbers[0], table_rows = numbers[1], padding = numbers[2],
                  total = std::ssize(indices);
    check_offsets(offsets, total);
    for (const Tensor& output : outputs) core::allocate(output);
    auto* const bags = core::data<int64_t>(outputs[0]);
    int64_t i = 0;
    for (int64_t bag = 0; bag <= count; ++bag) {
      int64_t size = 0;
      for (const int64_t end = bag + 1 < std::ssize(offsets) ? offsets[bag + 1] : total; i < end; ++i) {
        if (indices[i] < 0 || indices[i] >= table_rows)
          fail(kOp, "expected indices of rows of the weight, got ", indices[i]);
        bags[i] = indices[i] == padding ? count : bag;
        size += indices[i] == padding ? 0 : 1;
      }
      if (bag < count) core::data<int64_t>(outputs[1])[bag] = size;
    }
  }

 private:
  static void check_offsets(IntArrayRef offsets, int64_t total) {
    for (size_t i = 0; i < offsets.size(); ++i) {
      if (i == 0 ? offsets[0] != 0 : offsets[i] < offsets[i - 1] || offsets[i] > total)
        fail(kOp, "expected offsets that rise from 0 to at most the ", total, " indices, got ", offsets[i]);
    }
  }
};

// Inputs: the table, the sources and targets of `find_peak_rows`, and the result's shape.
struct PeakRows final : Primitive {
  constexpr PeakRows() : Primitive("embedding_bag_peaks", {.rule = Rule::None}) {}

  void infer(const Call& call, Outputs outputs) const override {
    outputs[0] = core::placeholder(core::ints_of(call.inputs[3]), kInt64, kOp);
  }
  void compute(const Call& call, Outputs outputs) const override {
    core::allocate(outputs[0]);
    kernels::find_peak_rows(outputs[0], row_major(call.inputs[2]), row_major(call.inputs[0]),
                            row_major(call.inputs[1]));
  }
};

// Where each bag starts, and how many there are.
std::pair<Tensor, int64_t> starts_of(const Tensor& indices, const Tensor& offsets, bool include_last_offset) {
  if (indices.dim() == 2 && !offsets.defined())
    return {arange(indices.size(0)) * indices.size(1), indices.size(0)};
  if (indices.dim() != 1 || !offsets.defined() || offsets.dim() != 1)
    fail(kOp, "expected 2-d indices and no offsets, or 1-d indices and offsets, got indices of shape ",
         indices.sizes());
  if (include_last_offset && offsets.numel() == 0) fail(kOp, "include_last_offset needs at least one offset");
  return {as_index(Indexer::Embedding, offsets), offsets.numel() - (include_last_offset ? 1 : 0)};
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
  if (auto wide = ops::through_float32(embedding_bag, weight, indices, offsets, mode, per_sample_weights,
                                       include_last_offset, padding_idx))
    return *wide;
  using ops::kOp;
  if (weight.dim() != 2) fail(kOp, "expected a 2-d weight, got shape ", weight.sizes());
  if (weight.dtype() != kFloat32 && weight.dtype() != kFloat64) core::fail_dtype(kOp, weight.dtype());
  if (mode != "sum" && mode != "mean" && mode != "max")
    fail(kOp, R"(mode must be "sum", "mean" or "max", got ")", mode, "\"");
  const int64_t table_rows = weight.size(0), width = weight.size(1);
  if (padding_idx && (*padding_idx < -table_rows || *padding_idx >= table_rows))
    fail(kOp, "padding_idx ", *padding_idx, " is not one of the ", table_rows, " rows");
  const Tensor factors = ops::checked_factors(per_sample_weights, indices, weight, mode);
  const auto [starts, count] = ops::starts_of(indices, offsets, include_last_offset);
  const Tensor rows = flatten(ops::as_index(ops::Indexer::Embedding, indices));
  const int64_t padding = padding_idx ? (*padding_idx + table_rows) % table_rows : -1;
  const auto [bags, sizes] =
      ops::apply<ops::Bags>({}, rows, starts, core::ints({count, table_rows, padding}));

  if (mode == "max" && rows.numel() > 0) {
    const Tensor peaks = ops::apply<ops::PeakRows>({}, weight, rows, bags, core::ints({count, width}));
    return masked_fill(gather(weight, 0, peaks), sizes == 0, 0);
  }
  // One bag more takes the indices that are in none, so that the gradient has a row of zeros for them.
  Tensor sums = narrow(
      ops::apply<ops::RowSums>({}, weight, rows, bags, factors, core::ints({count + 1, width})), 0, 0, count);
  return mode == "mean" ? sums / clamp_min(sizes, 1) : std::move(sums);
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

// Finding and counting distinct values. Where the size of a result depends on values, it cannot be traced.
#include <algorithm>
#include <numeric>

#include "core/dispatch.hpp"
#include "core/failure.hpp"
#include "core/tensor_impl.hpp"
#include "eagre/ops.hpp"
#include "kernels/loop/gather_scatter.hpp"
#include "ops/domain.hpp"
#include "ops/indexing/update.hpp"
#include "ops/precision.hpp"
#include "ops/traced.hpp"

namespace eagre {
namespace {

// True where a sorted value differs from the one before it.
Tensor run_starts(const Tensor& sorted) {
  return constant_pad_nd(slice(sorted, 0, 1) != slice(sorted, 0, 0, -1), {sorted.numel() > 0 ? 1 : 0, 0},
                         true);
}

// The slices along `dim`, as the rows of a matrix.
Tensor slices_as_rows(std::string_view op, const Tensor& self, int64_t dim) {
  if (self.dim() == 0) fail(op, "a 0-d tensor has no dimension ", dim);
  const Tensor moved = movedim(self.detach(), core::wrap_dim(op, dim, self.dim()), 0);
  return self.dim() == 1 ? unsqueeze(moved, 1) : flatten(moved, 1);
}

// Writes where each run of equal rows starts, and returns how many there are. `starts` has room for all rows.
template <class T>
int64_t find_starts(int64_t* starts, const T* values, int64_t rows, int64_t width) {
  int64_t count = 0;
  if (rows > 0) starts[count++] = 0;
  for (int64_t row = 1; row < rows; ++row) {
    const T* const next = values + row * width;
    starts[count] = row;
    count += (width == 1 ? next[0] == next[-1] : std::equal(next - width, next, next)) ? 0 : 1;
  }
  return count;
}

// The runs of equal slices along the first dimension.
struct Runs {
  Runs(std::string_view op, const Tensor& slices) : size(slices.size(0)) {
    const Tensor values = contiguous(slices.is_complex() ? view_as_real(slices) : ops::widened(slices));
    if (ops::is_traced(values))
      fail(op, "the shape of the result depends on values, which a trace does not know");
    const Tensor room = core::new_tensor(size, kInt64);
    const int64_t count = core::visit_number(op, values.dtype(), [&]<class T>() {
      return find_starts(core::data<int64_t>(room), core::data<T>(values), size,
                         values.numel() / std::max<int64_t>(size, 1));
    });
    starts = core::alias(room, count, 1);
  }

  // `index_select` of a vector, without a second look at the positions.
  Tensor first_elements(const Tensor& vector) const {
    Tensor firsts = core::new_tensor(starts.sizes(), vector.dtype());
    kernels::gather(firsts, vector, {starts.sizes(), {0}, starts, {1}, vector.stride(0)});
    return firsts;
  }
  Tensor of_each_row() const { return cumsum(index_fill(zeros(size, kBool), 0, starts, true), 0) - 1; }
  Tensor lengths() const { return diff(constant_pad_nd(starts, {0, 1}, size)); }

  int64_t size;
  Tensor starts;
};

// The positions of the contiguous rows in a stable lexicographic order, with NaN after every number.
Tensor row_order(const Tensor& rows) {
  const int64_t width = rows.size(1);
  std::vector<int64_t> order(rows.size(0));
  std::iota(order.begin(), order.end(), 0);
  core::visit_number("unique_dim", rows.dtype(), [&]<class T>() {
    const auto* values = static_cast<const T*>(rows.transient_data());
    std::ranges::stable_sort(order, [&](int64_t a, int64_t b) {
      return std::lexicographical_compare(values + a * width, values + (a + 1) * width, values + b * width,
                                          values + (b + 1) * width,
                                          [](T x, T y) { return x < y || (y != y && x == x); });
    });
  });
  return tensor(order);
}

}  // namespace

Tensor unique(const Tensor& self) {
  const Tensor sorted = std::get<0>(sort(flatten(self.detach())));
  return masked_select(sorted, run_starts(sorted));
}

std::tuple<Tensor, Tensor, Tensor> unique_all(const Tensor& self) {
  const auto [sorted, order] = sort(flatten(self.detach()));
  const Tensor is_start = run_starts(sorted);
  const Tensor runs = cumsum(is_start, 0) - 1;
  return {masked_select(sorted, is_start), reshape(scatter(runs, 0, order, runs), self.sizes()),
          bincount(runs)};
}

std::tuple<Tensor, Tensor, Tensor> unique_dim(const Tensor& self, int64_t dim, bool sorted,
                                              bool return_inverse, bool return_counts) {
  if (auto wide = ops::through_float32(unique_dim, self, dim, sorted, return_inverse, return_counts))
    return *wide;
  const Tensor rows = contiguous(slices_as_rows("unique_dim", self, dim));
  const Tensor order = row_order(rows);
  const Runs runs("unique_dim", index_select(rows, 0, order));
  const Tensor sorted_inverse = runs.of_each_row();
  return {index_select(self.detach(), dim, index_select(order, 0, runs.starts)),
          scatter(sorted_inverse, 0, order, sorted_inverse), runs.lengths()};
}

std::tuple<Tensor, Tensor, Tensor> unique_consecutive(const Tensor& self, bool return_inverse,
                                                      bool return_counts, std::optional<int64_t> dim) {
  constexpr std::string_view kOp = "unique_consecutive";
  const Tensor source = dim ? self.detach() : flatten(self.detach());
  const Runs runs(kOp, dim ? slices_as_rows(kOp, source, *dim) : source);
  const Tensor values = dim ? index_select(source, *dim, runs.starts) : runs.first_elements(source);
  if (source.dim() > 1 || dim == -1) return {values, runs.of_each_row(), runs.lengths()};
  return {values, return_inverse ? reshape(runs.of_each_row(), self.sizes()) : empty(0, kInt64),
          return_counts ? runs.lengths() : empty(0, kInt64)};
}

Tensor histc(const Tensor& self, int64_t bins, Scalar min, Scalar max) {
  if (auto wide = ops::through_float32(histc, self, bins, min, max)) return *wide;
  if (self.dtype() != kFloat32 && self.dtype() != kFloat64) core::fail_dtype("histc", self.dtype());
  // float32 can number this many exactly.
  constexpr int64_t kMostBins = 1 << 24;
  if (bins < 1 || bins > kMostBins) fail("histc", "expected from 1 to ", kMostBins, " bins, got ", bins);
  const Tensor x = flatten(self.detach());
  const bool spans_data = min.to<double>() == max.to<double>() && x.numel() > 0;
  const Tensor given =
      spans_data ? stack({amin(x), amax(x)}) : tensor({min.to<double>(), max.to<double>()}, x.dtype());
  const Tensor range = ops::within_domain("histc", "a finite range with max at least min", given,
                                          isfinite(given) & (given[0] <= given[1]));
  const Tensor low = range[0], high = range[1];
  // A power of two changes no ratio, and keeps the width of the largest range finite when it is multiplied.
  const Tensor scale = to(where(isfinite((high - low) * bins), 1.0, 0.25 / kMostBins), x.dtype());
  const Tensor start = low * scale, width = high * scale - start;
  // As in PyTorch, a range of one point widens to both sides, which puts that point in the middle.
  const Tensor position =
      where(low == high, bins / 2, clamp_max(addcmul(-start, x, scale) * bins / width, bins - 1));
  // What lies outside the range is counted in one bin more.
  const Tensor bin = to(where((x >= low) & (x <= high), position, bins), kInt64);
  const ops::Update count{zeros(bins + 1, kInt64),
                          {ops::Indexer::Bincount, core::dim_bit(0)},
                          {bin},
                          scalar_tensor(1, kInt64),
                          ops::Combine::Add};
  return to(narrow(count.result(), 0, 0, bins), x.dtype());
}

Tensor bincount(const Tensor& self, const Tensor& weights, int64_t minlength) {
  if (self.dim() != 1 || (self.numel() > 0 && (self.is_inexact() || self.dtype() == kBool)))
    fail("bincount", "expected a 1-d integer tensor, got ", self.dtype(), " of shape ", self.sizes());
  if (minlength < 0) fail("bincount", "minlength must not be negative, got ", minlength);
  if (weights.defined() && weights.sizes() != self.sizes())
    fail("bincount", "expected weights of shape ", self.sizes(), ", got ", weights.sizes());
  if (self.numel() == 0) return zeros(minlength, kInt64);
  const Tensor bins = to(self, kInt64);
  const int64_t count = std::max(std::min(max(bins).item<int64_t>(), INT64_MAX - 1) + 1, minlength);
  const Tensor terms = weights.defined() ? to(weights, weights.dtype() == kFloat32 ? kFloat32 : kFloat64)
                                         : scalar_tensor(1, kInt64);
  return ops::Update{zeros(count, terms.dtype()),
                     {ops::Indexer::Bincount, core::dim_bit(0)},
                     {bins},
                     terms,
                     ops::Combine::Add}
      .result();
}

Tensor Tensor::bincount(const Tensor& weights, int64_t minlength) const {
  return eagre::bincount(*this, weights, minlength);
}

Tensor Tensor::histc(int64_t bins, Scalar min, Scalar max) const {
  return eagre::histc(*this, bins, min, max);
}

}  // namespace eagre

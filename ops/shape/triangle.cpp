// Matrices that are zero outside a triangle or a diagonal.
#include <algorithm>
#include <cstring>
#include <numeric>

#include "core/threads/parallel.hpp"
#include "eagre/ops.hpp"
#include "kernels/loop/copy.hpp"
#include "ops/apply.hpp"
#include "ops/batching.hpp"
#include "ops/in_place.hpp"
#include "ops/indexing/update.hpp"
#include "ops/options.hpp"

namespace eagre {
namespace ops {
namespace {

constexpr int64_t kLower = 0;
constexpr int64_t kUpper = 1;

// Attributes: which triangle is kept. Inputs: x, and the diagonal that bounds it.
struct Triangle final : Primitive {
  constexpr Triangle() : Primitive("triangle") {}

  void compute(const Call& call, Outputs outputs) const override {
    const Tensor& result = outputs[0];
    core::allocate(result);
    if (result.numel() == 0) return;
    kernels::copy(result, call.inputs[0]);
    const int64_t rows = result.size(-2);
    const int64_t columns = result.size(-1);
    const bool is_upper = call.attributes[0] == kUpper;
    const int64_t shift = std::clamp(core::ints_of(call.inputs[1])[0], -rows, columns) + (is_upper ? 0 : 1);
    const size_t width = result.element_size();
    core::parallel_for(
        result.numel() / columns, 2 * core::grain_for(columns), [&](int64_t begin, int64_t end) {
          for (int64_t row = begin; row < end; ++row) {
            const int64_t edge = std::clamp<int64_t>(row % rows + shift, 0, columns);
            std::memset(core::impl(result).data + (row * columns + (is_upper ? 0 : edge)) * width, 0,
                        (is_upper ? edge : columns - edge) * width);
          }
        });
  }
  void gradient(const Backward& backward) const override {
    backward.set(0, apply<Triangle>(backward.attributes, backward.dy(), backward.inputs[1]));
  }
  bool batch(Batching& batching) const override { return batching.over_leading_dim(); }
};

Tensor triangle(std::string_view op, const Tensor& self, int64_t side, int64_t diagonal) {
  if (self.dim() < 2) fail(op, "expected at least 2 dimensions, got shape ", core::impl(self).sizes);
  return apply<Triangle>(side, self, core::ints(diagonal));
}

Tensor triangle_indices(std::string_view op, int64_t side, int64_t rows, int64_t columns, int64_t diagonal,
                        TensorOptions options) {
  core::checked_product(op, {rows, columns});
  const int64_t shift = std::clamp(diagonal, -rows, columns) + (side == kUpper ? 0 : 1);
  const auto edge = [&](int64_t row) { return std::clamp<int64_t>(row + shift, 0, columns); };
  const auto length = [&](int64_t row) { return side == kUpper ? columns - edge(row) : edge(row); };
  int64_t count = 0;
  for (int64_t row = 0; row < rows && columns > 0; ++row) count += length(row);

  const Tensor indices = core::new_tensor({2, count}, kInt64);
  auto* const first = core::data<int64_t>(indices);
  for (int64_t row = 0, done = 0; done < count; done += length(row++)) {
    std::fill_n(first + done, length(row), row);
    std::iota(first + count + done, first + count + done + length(row), side == kUpper ? edge(row) : 0);
  }
  return with_options(to(indices, options.dtype_or(kInt64)), options);
}

}  // namespace
}  // namespace ops

Tensor tril(const Tensor& self, int64_t diagonal) {
  return ops::triangle("tril", self, ops::kLower, diagonal);
}
Tensor triu(const Tensor& self, int64_t diagonal) {
  return ops::triangle("triu", self, ops::kUpper, diagonal);
}

Tensor tril_indices(int64_t row, int64_t col, int64_t offset, TensorOptions options) {
  return ops::triangle_indices("tril_indices", ops::kLower, row, col, offset, options);
}
Tensor triu_indices(int64_t row, int64_t col, int64_t offset, TensorOptions options) {
  return ops::triangle_indices("triu_indices", ops::kUpper, row, col, offset, options);
}

Tensor diag_embed(const Tensor& self, int64_t offset, int64_t dim1, int64_t dim2) {
  if (self.dim() == 0) fail("diag_embed", "expected at least one dimension, got a 0-d tensor");
  dim1 = core::wrap_dim("diag_embed", dim1, self.dim() + 1);
  dim2 = core::wrap_dim("diag_embed", dim2, self.dim() + 1);
  if (dim1 == dim2) fail("diag_embed", "expected two different dimensions, got ", dim1, " twice");
  if (offset < -INT32_MAX || offset > INT32_MAX) fail("diag_embed", "the offset ", offset, " is too large");
  const int64_t length = self.size(-1);
  core::Shape sizes = self.sizes();
  sizes.back() = length + std::abs(offset);
  sizes.push_back(sizes.back());
  const int64_t row = std::max<int64_t>(-offset, 0);
  const int64_t column = std::max<int64_t>(offset, 0);
  const core::DimSet dims = core::dim_bit(self.dim() - 1) | core::dim_bit(self.dim());
  const ops::Update update{zeros(sizes, self.dtype()),
                           {ops::Indexer::IndexPut, dims},
                           {arange(row, row + length), arange(column, column + length)},
                           self};
  return contiguous(movedim(update.result(), {-2, -1}, {dim1, dim2}));
}

Tensor diag(const Tensor& self, int64_t diagonal) {
  if (self.dim() == 1) return diag_embed(self, diagonal);
  if (self.dim() != 2) fail("diag", "expected a vector or a matrix, got shape ", self.sizes());
  return clone(eagre::diagonal(self, diagonal));
}

Tensor Tensor::diag(int64_t diagonal) const { return eagre::diag(*this, diagonal); }
Tensor Tensor::diag_embed(int64_t offset, int64_t dim1, int64_t dim2) const {
  return eagre::diag_embed(*this, offset, dim1, dim2);
}
Tensor Tensor::tril(int64_t diagonal) const { return eagre::tril(*this, diagonal); }
Tensor Tensor::triu(int64_t diagonal) const { return eagre::triu(*this, diagonal); }

const Tensor& Tensor::tril_(int64_t diagonal) const {
  return ops::overwrite("tril_", *this, [&] { return eagre::tril(*this, diagonal); });
}
const Tensor& Tensor::triu_(int64_t diagonal) const {
  return ops::overwrite("triu_", *this, [&] { return eagre::triu(*this, diagonal); });
}

const Tensor& Tensor::fill_diagonal_(Scalar fill_value, bool wrap) const {
  if (dim() < 2 || (dim() > 2 && std::ranges::count(sizes(), size(0)) != dim()))
    fail("fill_diagonal_", "expected a matrix, or more dimensions of one size, got shape ", sizes());
  Tensor line = diagonal();
  while (line.dim() > 1) line = line.diagonal();
  line.fill_(fill_value);
  // A tall matrix starts again after one row without a diagonal.
  for (int64_t row = size(1) + 1; wrap && row < size(0); row += size(1) + 1) diagonal(-row).fill_(fill_value);
  return *this;
}

}  // namespace eagre

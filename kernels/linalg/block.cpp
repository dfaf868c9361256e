#include "kernels/linalg/block.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/threads/parallel.hpp"
#include "kernels/product/gemm.hpp"

namespace eagre::kernels {
namespace {

void accumulate(const Block& result, const Block& a, const Block& b) {
  const Matrix<double> sum{result.data, result.row_stride};
  gemm<double>({result.rows,
                result.columns,
                a.columns,
                {a.data, a.row_stride, a.column_stride},
                {b.data, b.row_stride, b.column_stride},
                sum,
                sum});
}

// Calls `use` with `scale * block`, which is laid out in the same direction.
template <class Use>
void with_scaled(const Block& block, double scale, const Use& use) {
  const bool is_turned = block.row_stride == 1 && block.rows > 1;
  const Block source = is_turned ? block.transposed() : block;
  const Workspace copy(source.rows, source.columns);
  for (int64_t row = 0; row < source.rows; ++row) {
    for (int64_t column = 0; column < source.columns; ++column)
      copy.data[row * copy.row_stride + column] = scale * source(row, column);
  }
  use(is_turned ? copy.transposed() : Block(copy));
}

void substitute(const Block& sides, const Block& a, Triangle triangle) {
  const int64_t size = a.rows;
  if (size > kPlainSize) {
    const int64_t half = half_of(size);
    // The part that depends on nothing else is solved first.
    const int64_t first = triangle.is_upper ? half : 0, count = triangle.is_upper ? size - half : half;
    const int64_t other = triangle.is_upper ? 0 : half, rest = size - count;
    substitute(sides.rows_from(first, count), a.part(first, first, count, count), triangle);
    add_product(sides.rows_from(other, rest), -1, a.part(other, first, rest, count),
                sides.rows_from(first, count));
    return substitute(sides.rows_from(other, rest), a.part(other, other, rest, rest), triangle);
  }
  for (int64_t step = 0; step < size; ++step) {
    const int64_t row = triangle.is_upper ? size - 1 - step : step;
    double* const x = &sides(row, 0);
    for (int64_t known = triangle.is_upper ? row + 1 : 0, end = known + step; known < end; ++known)
      subtract_multiple(x, a(row, known), &sides(known, 0), sides.columns);
    if (triangle.has_unit_diagonal) continue;
    const double pivot = a(row, row);
    for (int64_t i = 0; i < sides.columns; ++i) x[i] /= pivot;
  }
}

}  // namespace

std::optional<double> normalise(const Block& a) {
  // The bits of magnitudes order as the numbers do, with NaN last.
  uint64_t bits = 0;
  for (int64_t row = 0; row < a.rows; ++row) {
    for (int64_t column = 0; column < a.columns; ++column)
      bits = std::max(bits, std::bit_cast<uint64_t>(std::abs(a(row, column))));
  }
  const auto largest = std::bit_cast<double>(bits);
  if (!std::isfinite(largest)) return std::nullopt;
  // Within these limits, the power and its reciprocal are normal numbers.
  const double unit = std::ldexp(1.0, std::ilogb(std::clamp(largest, 0x1p-1000, 0x1p1000)));
  rescale(a, 1 / unit);
  return unit;
}

void rescale(const Block& a, double factor) {
  for (int64_t row = 0; row < a.rows && factor != 1; ++row) {
    for (int64_t column = 0; column < a.columns; ++column) a.data[row * a.row_stride + column] *= factor;
  }
}

void add_product(const Block& result, double scale, const Block& a, const Block& b) {
  if (result.rows == 0 || result.columns == 0 || a.columns == 0) return;
  // The product writes along rows, and a single one is its best way to multiply a vector.
  if (result.columns == 1 ? result.row_stride == 1 && result.rows > 1 : result.column_stride != 1)
    return add_product(result.transposed(), scale, b.transposed(), a.transposed());
  if (scale == 1) return accumulate(result, a, b);
  if (a.rows <= b.columns)
    return with_scaled(a, scale, [&](const Block& scaled) { accumulate(result, scaled, b); });
  with_scaled(b, scale, [&](const Block& scaled) { accumulate(result, a, scaled); });
}

void divide_by_triangle(const Block& sides, const Block& a, Triangle triangle) {
  // Threads take whole columns, in groups that fill the tiles of a product.
  constexpr int64_t kGroup = 32;
  core::parallel_for(
      (sides.columns + kGroup - 1) / kGroup, core::grain_for(a.rows * a.rows * 2),
      [&](int64_t begin, int64_t end) {
        substitute(sides.columns_from(begin * kGroup, std::min(end * kGroup, sides.columns) - begin * kGroup),
                   a, triangle);
      });
}

}  // namespace eagre::kernels

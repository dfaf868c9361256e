#include "kernels/linalg/block.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/threads/parallel.hpp"
#include "kernels/product/gemm.hpp"

#define EAGRE_SIMD_SOURCE "kernels/linalg/block.cpp"
#include "kernels/simd/simd.hpp"

EAGRE_SIMD_BEGIN(eagre::kernels)

// The blocks in these three are row-major. Here they may be the same.
void scale_rows(const Block to, const Block from, double factor) {
  for (int64_t row = 0; row < from.rows; ++row) {
    double* const results = to.data + row * to.row_stride;
    const double* const elements = from.data + row * from.row_stride;
    for (int64_t i = 0; i < from.columns; ++i) results[i] = factor * elements[i];
  }
}

// The bits of magnitudes order as the numbers do, with NaN last.
double largest_magnitude(const Block a) {
  int64_t bits = 0;
  for (int64_t row = 0; row < a.rows; ++row) {
    const double* const elements = a.data + row * a.row_stride;
    for (int64_t i = 0; i < a.columns; ++i)
      bits = std::max(bits, std::bit_cast<int64_t>(std::abs(elements[i])));
  }
  return std::bit_cast<double>(bits);
}

void substitute_plainly(const Block sides, const Block a, Triangle triangle) {
  using V = Vec<double>;
  constexpr int64_t kVectors = 2, kWidth = kVectors * V::kLanes;
  const int64_t whole = sides.columns / kWidth * kWidth;
  for (int64_t step = 0; step < a.rows; ++step) {
    const int64_t row = triangle.is_upper ? a.rows - 1 - step : step;
    const int64_t first = triangle.is_upper ? row + 1 : 0, end = first + step;
    double* const x = &sides(row, 0);
    const double pivot = a(row, row);
    for (int64_t i = 0; i < whole; i += kWidth) {
      V low = V::load(x + i), high = V::load(x + i + V::kLanes);
      for (int64_t known = first; known < end; ++known) {
        const double* const terms = sides.data + known * sides.row_stride + i;
        low = low - a(row, known) * V::load(terms);
        high = high - a(row, known) * V::load(terms + V::kLanes);
      }
      (triangle.has_unit_diagonal ? low : low / pivot).store(x + i);
      (triangle.has_unit_diagonal ? high : high / pivot).store(x + i + V::kLanes);
    }
    for (int64_t i = whole; i < sides.columns; ++i) {
      double rest = x[i];
      for (int64_t known = first; known < end; ++known) rest -= a(row, known) * sides(known, i);
      x[i] = triangle.has_unit_diagonal ? rest : rest / pivot;
    }
  }
}

EAGRE_SIMD_END

#if EAGRE_SIMD_ONCE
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
  if (source.column_stride == 1) {
    EAGRE_SIMD_BEST(scale_rows)(copy, source, scale);
  } else {
    for (int64_t row = 0; row < source.rows; ++row) {
      for (int64_t column = 0; column < source.columns; ++column)
        copy(row, column) = scale * source(row, column);
    }
  }
  use(is_turned ? copy.transposed() : Block(copy));
}

void substitute(const Block& sides, const Block& a, Triangle triangle) {
  const int64_t size = a.rows;
  if (size <= kPlainSize) return EAGRE_SIMD_BEST(substitute_plainly)(sides, a, triangle);
  const int64_t half = half_of(size);
  // The part that depends on nothing else is solved first.
  const int64_t first = triangle.is_upper ? half : 0, count = triangle.is_upper ? size - half : half;
  const int64_t other = triangle.is_upper ? 0 : half, rest = size - count;
  substitute(sides.rows_from(first, count), a.part(first, first, count, count), triangle);
  add_product(sides.rows_from(other, rest), -1, a.part(other, first, rest, count),
              sides.rows_from(first, count));
  substitute(sides.rows_from(other, rest), a.part(other, other, rest, rest), triangle);
}

}  // namespace

std::optional<double> normalise(const Block& a) {
  const double largest = EAGRE_SIMD_BEST(largest_magnitude)(a);
  if (!std::isfinite(largest)) return std::nullopt;
  // Within these limits, the power and its reciprocal are normal numbers.
  const double unit = std::ldexp(1.0, std::ilogb(std::clamp(largest, 0x1p-1000, 0x1p1000)));
  rescale(a, 1 / unit);
  return unit;
}

void rescale(const Block& a, double factor) {
  if (factor != 1) EAGRE_SIMD_BEST(scale_rows)(a, a, factor);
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
#endif

#include "kernels/linalg/matrix_batch.hpp"

#include <array>

#define EAGRE_SIMD_SOURCE "kernels/linalg/matrix_batch.cpp"
#include "kernels/simd/simd.hpp"
// This follows `simd.hpp`, which chooses the instruction set.
#include "kernels/product/gemm_pack.hpp"

EAGRE_SIMD_BEGIN(eagre::kernels)

// A square of this side uses several whole cache lines in either direction, and fits in the first level.
constexpr int64_t kTile = 48;

// `to` is row-major.
template <class To, class From>
void convert_tile(Matrix<To> to, Matrix<const From> from, int64_t rows, int64_t columns) {
  std::array<From, kTile * kTile> turned;
  if (from.column_stride != 1) {
    pack<From>({turned.data(), kTile}, from, rows, columns);
    from = {turned.data(), kTile};
  }
  for (int64_t row = 0; row < rows; ++row, to.data += to.row_stride, from.data += from.row_stride) {
    for (int64_t i = 0; i < columns; ++i) to.data[i] = static_cast<To>(from.data[i]);
  }
}

template <class T>
void read_tile(Matrix<double> to, Matrix<const T> from, int64_t rows, int64_t columns) {
  convert_tile(to, from, rows, columns);
}

template <class T>
void write_tile(Matrix<T> to, Matrix<const double> from, int64_t rows, int64_t columns) {
  convert_tile(to, from, rows, columns);
}

EAGRE_SIMD_END

#if EAGRE_SIMD_ONCE
namespace eagre::kernels {
namespace {

using HWY_NAMESPACE::kTile;

template <class To, class From>
void convert(const Matrix<To>& to, const Matrix<const From>& from, int64_t rows, int64_t columns,
             Elements which, void (*convert_tile)(Matrix<To>, Matrix<const From>, int64_t, int64_t)) {
  const bool is_lower = which == Elements::LowerTriangle;
  const bool is_turned = to.column_stride != 1;
  if (std::min(rows, columns) < kPlainSize || (is_turned && to.row_stride != 1)) {
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t column = 0; column < columns; ++column)
        to(row, column) = is_lower && column > row ? 0 : static_cast<To>(from(row, column));
    }
    return;
  }

  // From here on, the rows are the runs of `to`.
  const Matrix<To> runs = is_turned ? to.transposed() : to;
  const Matrix<const From> source = is_turned ? from.transposed() : from;
  const int64_t count = is_turned ? columns : rows, length = is_turned ? rows : columns;
  const int64_t bands = core::ceil_div(count, kTile), width = source.column_stride == 1 ? length : kTile;
  core::parallel_for(bands, core::grain_for(kTile * length), [&](int64_t begin, int64_t end) {
    for (int64_t task = begin; task < end; ++task) {
      const int64_t top = kTile * (is_lower ? from_both_ends(task, bands) : task);
      const int64_t height = std::min(kTile, count - top);
      const int64_t first = is_lower && is_turned ? top : 0;
      const int64_t last = is_lower && !is_turned ? std::min(top + height, length) : length;
      for (int64_t start = first; start < last; start += width) {
        convert_tile(runs.from(top, start), source.from(top, start), height, std::min(width, last - start));
      }
      for (int64_t run = top; is_lower && run < top + height; ++run) {
        To* const diagonal = &runs(run, run);
        is_turned ? std::fill(diagonal - run, diagonal, 0)
                  : std::fill(diagonal + 1, diagonal - run + length, 0);
      }
    }
  });
}

}  // namespace

void MatrixBatch::read(int64_t index, const Block& to, Elements which) const {
  core::visit_float("linalg", header_.dtype, [&]<class T>() {
    convert<double, T>({to.data, to.row_stride, to.column_stride},
                       {header_.data_as<T>() + offset(index), stride(0), stride(1)}, rows(), columns(), which,
                       EAGRE_SIMD_BEST(read_tile<T>));
  });
}

void MatrixBatch::write(int64_t index, const Block& from, Elements which) const {
  core::visit_float("linalg", header_.dtype, [&]<class T>() {
    convert<T, double>({header_.data_as<T>() + offset(index), stride(0), stride(1)},
                       {from.data, from.row_stride, from.column_stride}, rows(), columns(), which,
                       EAGRE_SIMD_BEST(write_tile<T>));
  });
}

}  // namespace eagre::kernels
#endif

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
struct Conversion {
  // The columns of a row that are copied. The others become zeros.
  int64_t first(int64_t row) const { return is_triangle && is_turned ? row : 0; }
  int64_t end(int64_t row) const { return is_triangle && !is_turned ? row + 1 : columns; }

  void run() const {
    if (std::min(rows, columns) < kPlainSize) return run_plainly();
    if (to.column_stride == 1) return run_in_bands();
    if (to.row_stride != 1) return run_plainly();
    Conversion{to.transposed(), from.transposed(), columns, rows, tile, is_triangle, true}.run_in_bands();
  }

  void run_plainly() const {
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t column = 0; column < columns; ++column)
        to(row, column) = column < end(row) ? static_cast<To>(from(row, column)) : 0;
    }
  }

  void run_in_bands() const {
    const int64_t bands = core::ceil_div(rows, kTile);
    core::parallel_for(bands, core::grain_for(kTile * columns), [&](int64_t begin, int64_t stop) {
      for (int64_t task = begin; task < stop; ++task)
        run_band(kTile * (is_triangle ? from_both_ends(task, bands) : task));
    });
  }

  void run_band(int64_t top) const {
    const int64_t height = std::min(kTile, rows - top), last = end(top + height - 1);
    const int64_t width = from.column_stride == 1 ? columns : kTile;
    for (int64_t start = first(top); start < last; start += width)
      tile(to.from(top, start), from.from(top, start), height, std::min(width, last - start));
    for (int64_t row = top; is_triangle && row < top + height; ++row) {
      To* const elements = &to(row, 0);
      std::fill(elements, elements + first(row), 0);
      std::fill(elements + end(row), elements + columns, 0);
    }
  }

  Matrix<To> to;
  Matrix<const From> from;
  int64_t rows, columns;
  void (*tile)(Matrix<To>, Matrix<const From>, int64_t, int64_t);
  bool is_triangle, is_turned = false;
};

}  // namespace

void MatrixBatch::read(int64_t index, const Block& to, Elements which) const {
  core::visit_float("linalg", header_.dtype, [&]<class T>() {
    const Conversion<double, T> conversion{{to.data, to.row_stride, to.column_stride},
                                           {header_.data_as<T>() + offset(index), stride(0), stride(1)},
                                           rows(),
                                           columns(),
                                           EAGRE_SIMD_BEST(read_tile<T>),
                                           which == Elements::LowerTriangle};
    conversion.run();
  });
}

void MatrixBatch::write(int64_t index, const Block& from, Elements which) const {
  core::visit_float("linalg", header_.dtype, [&]<class T>() {
    const Conversion<T, double> conversion{{header_.data_as<T>() + offset(index), stride(0), stride(1)},
                                           {from.data, from.row_stride, from.column_stride},
                                           rows(),
                                           columns(),
                                           EAGRE_SIMD_BEST(write_tile<T>),
                                           which == Elements::LowerTriangle};
    conversion.run();
  });
}

}  // namespace eagre::kernels
#endif

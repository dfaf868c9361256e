// The factorisations by reflections: QR, symmetric eigenvalues and singular values.
#include <algorithm>

#include "kernels/linalg/diagonalise.hpp"
#include "kernels/linalg/linalg.hpp"
#include "kernels/linalg/matrix_batch.hpp"
#include "kernels/linalg/reflections.hpp"

namespace eagre::kernels {
namespace {

// Undoes a square series that starts at its second column.
void reflect_back_shifted(const Block& lines, const Block& reflections) {
  const int64_t count = reflections.rows - 1;
  reflect(lines.columns_from(1, count), reflections.part(0, 1, count, count), Order::Backward);
}

// The singular values and vectors of a matrix that is no wider than tall. The vectors are lines too, and go
// to zeroed blocks. Those have no columns if none are wanted.
void decompose(const Band& band, const Block& left, const Block& right, const Zeros& lines) {
  const int64_t size = lines.rows, wanted = right.columns;
  const Zeros reflections(size, lines.columns);
  const Block leading = left.part(0, 0, wanted, wanted);
  // From this shape on, it pays to let the products of a QR factorisation shorten the lines first.
  if (size > kPlainSize && 2 * lines.columns >= 3 * size) {
    triangularise(lines, reflections);
    const Zeros square(size, size);
    for (int64_t line = 0; line < size; ++line) std::copy_n(&lines(line, 0), size, &square(line, 0));
    decompose(band, leading, right, square);
  } else {
    const Zeros right_reflections(size, size);
    bidiagonalise(band, reflections, right_reflections, lines);
    diagonalise_bidiagonal(band, leading, right);
    if (wanted > 0) reflect_back_shifted(right, right_reflections);
  }
  if (wanted == 0) return;
  for (int64_t line = size; line < left.rows; ++line) left(line, line) = 1;
  reflect(left, reflections, Order::Backward);
}

}  // namespace

void qr(const Tensor& q, const Tensor& r, const Tensor& a) {
  const MatrixBatch input(a);
  input.for_each([&](int64_t i) {
    const Workspace lines(input.columns(), input.rows());
    input.read(i, lines.transposed());
    const double unit = normalise(lines).value_or(1);
    const Zeros reflections(std::min(lines.rows, lines.columns), lines.columns);
    triangularise(lines, reflections);
    rescale(lines, unit);
    MatrixBatch(r).write(i, lines.transposed());

    const Zeros orthogonal(MatrixBatch(q).columns(), input.rows());
    multiply_out(orthogonal, reflections);
    MatrixBatch(q).write(i, orthogonal.transposed());
  });
}

void symmetric_eigen(const Tensor& values, const Tensor& vectors, const Tensor& a) {
  const MatrixBatch input(a);
  const int64_t size = input.rows();
  input.for_each([&](int64_t i) {
    const Zeros matrix(size, size), reflections(size, size);
    input.read(i, matrix);
    for (int64_t row = 1; row < size; ++row) {
      for (int64_t column = 0; column < row; ++column) matrix(column, row) = matrix(row, column);
    }
    const double unit = input.normalise_finite("linalg_eigh", i, matrix);
    const Band band(size);
    tridiagonalise(band, reflections, matrix);
    const Block lines = matrix.columns_from(0, vectors.defined() ? size : 0);
    diagonalise_symmetric(band, lines);
    rescale(band.values(), unit);
    MatrixBatch(values, input.batch_rank()).write(i, band.values());
    if (!vectors.defined()) return;
    reflect_back_shifted(lines, reflections);
    MatrixBatch(vectors).write(i, lines.transposed());
  });
}

void svd(const Tensor& u, const Tensor& values, const Tensor& v_transposed, const Tensor& a) {
  const MatrixBatch input(a);
  // A wide matrix is decomposed as its transpose.
  const bool is_wide = input.rows() < input.columns();
  const int64_t size = std::min(input.rows(), input.columns());
  const int64_t length = std::max(input.rows(), input.columns());
  const int64_t count = u.defined() ? std::max(u.size(-1), v_transposed.size(-2)) : 0;
  input.for_each([&](int64_t i) {
    const Zeros lines(size, length), left(count, length), right(size, std::min(size, count));
    input.read(i, is_wide ? Block(lines) : lines.transposed());
    const double unit = input.normalise_finite("linalg_svd", i, lines);
    const Band band(size);
    decompose(band, left, right, lines);
    rescale(band.values(), unit);
    MatrixBatch(values, input.batch_rank()).write(i, band.values());
    if (!u.defined()) return;
    MatrixBatch(u).write(i, (is_wide ? right : left).transposed());
    MatrixBatch(v_transposed).write(i, is_wide ? left : right);
  });
}

}  // namespace eagre::kernels

// The eigenvalues and eigenvectors of matrices that need not be symmetric, from their Schur forms.
#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "kernels/linalg/linalg.hpp"
#include "kernels/linalg/matrix_batch.hpp"
#include "kernels/linalg/schur.hpp"

namespace eagre::kernels {
namespace {

using Z = std::complex<double>;

double size_of(Z z) { return std::abs(z.real()) + std::abs(z.imag()); }

// Rows of complex numbers, by their parts.
struct ComplexRows {
  ComplexRows(int64_t rows, int64_t columns) : real(rows, columns), imag(rows, columns) {}

  Z get(int64_t row, int64_t column) const { return {real(row, column), imag(row, column)}; }
  void set(int64_t row, int64_t column, Z z) const {
    real(row, column) = z.real();
    imag(row, column) = z.imag();
  }
  void write(const std::array<Tensor, 2>& parts, int64_t batch_rank, int64_t index) const {
    MatrixBatch(parts[0], batch_rank).write(index, real.transposed());
    MatrixBatch(parts[1], batch_rank).write(index, imag.transposed());
  }

  Zeros real, imag;
};

// Scales the basis by powers of two until each row is about as long as its column. The eigenvalues stay, and
// their errors follow the matrix's new and smaller norm.
void balance(const Block& a, double* scales) {
  constexpr double kLargestScale = 0x1p200;
  constexpr double kWorthwhileRatio = 4;
  std::fill_n(scales, a.rows, 1);
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (int64_t k = 0; k < a.rows; ++k) {
      double column = 0;
      for (int64_t i = 0; i < a.rows; ++i) column += a(i, k) * a(i, k);
      const double ratio = std::sqrt(dot(&a(k, 0), &a(k, 0), a.rows)) / std::sqrt(column);
      if (!std::isnormal(ratio) || std::max(ratio, 1 / ratio) < kWorthwhileRatio) continue;
      const double factor = std::ldexp(1.0, std::ilogb(ratio) / 2), scale = scales[k] * factor;
      if (std::max(scale, 1 / scale) > kLargestScale) continue;
      scales[k] = scale;
      rescale(a.rows_from(k, 1), 1 / factor);
      rescale(a.columns_from(k, 1), factor);
      has_changed = true;
    }
  }
}

// Completes row `place` of `x`, which is given from `first` to `end`, to an eigenvector of the Schur form
// `t`.
void substitute_back(const ComplexRows& x, int64_t place, const Block& t, Z value, int64_t first,
                     int64_t end) {
  constexpr double kLargestElement = 1e50;
  // A repeated eigenvalue would divide by zero.
  const double least = std::numeric_limits<double>::epsilon() * size_of(value) + kNegligibleElement;
  const auto pivot = [least](Z z) { return size_of(z) < least ? least : z; };
  while (first > 0) {
    const int64_t last = first - 1, known = first;
    first = last > 0 && t(last, last - 1) != 0 ? last - 1 : last;
    // Two coefficients, and the right-hand side.
    const auto equation = [&](int64_t row) -> std::array<Z, 3> {
      return {t(row, first) - (row == first ? value : 0), t(row, last) - (row == last ? value : 0),
              -Z(dot(&t(row, known), &x.real(place, known), end - known),
                 dot(&t(row, known), &x.imag(place, known), end - known))};
    };
    std::array<Z, 3> lower = equation(last);
    if (first == last) {
      x.set(place, last, lower[2] / pivot(lower[1]));
    } else {
      std::array<Z, 3> upper = equation(first);
      if (size_of(upper[0]) < size_of(lower[0])) std::swap(upper, lower);
      const Z inverse = 1.0 / pivot(upper[0]), ratio = lower[0] * inverse;
      x.set(place, last, (lower[2] - ratio * upper[2]) / pivot(lower[1] - ratio * upper[1]));
      x.set(place, first, (upper[2] - upper[1] * x.get(place, last)) * inverse);
    }
    const double largest = size_of(x.get(place, first)) + size_of(x.get(place, last));
    if (largest <= kLargestElement) continue;
    rescale(x.real.rows_from(place, 1), 1 / largest);
    rescale(x.imag.rows_from(place, 1), 1 / largest);
  }
}

// The eigenvalues of a Schur form and, if `x` has columns, its eigenvectors. It leaves out the second vector
// of a conjugate pair.
void solve_schur_form(const ComplexRows& values, const ComplexRows& x, const Block& t) {
  const auto solve = [&](int64_t place) {
    const int64_t first = place > 0 && t(place, place - 1) != 0 ? place - 1 : place;
    const int64_t last = t(first + 1, first) != 0 ? first + 1 : first;
    const std::array<Z, 2> offsets = first == last ? std::array<Z, 2>{} : offsets_of_values(t, first);
    const Z value = t(last, last) + offsets[place - first];
    values.set(0, place, value);
    if (x.real.columns == 0 || value.imag() < 0) return;
    // These solve one row of the square exactly, and involve no cancellation.
    std::array<Z, 2> start{offsets[0], t(last, first)};
    if (place > first && offsets[0] != 0.0) start = {t(first, last), -offsets[0]};
    const double size = size_of(start[0]) + size_of(start[1]);
    x.set(place, first, first == last ? 1 : start[0] / size);
    if (first < last) x.set(place, last, start[1] / size);
    substitute_back(x, place, t, value, first, last + 1);
  };
  core::parallel_for(t.rows, core::grain_for(t.rows * x.real.columns / 4), [&](int64_t begin, int64_t end) {
    for (int64_t task = begin; task < end; ++task) solve(from_both_ends(task, t.rows));
  });
}

// As in LAPACK, each vector gets a length of one, and a complex one a largest element that is real.
void settle_vectors(const ComplexRows& vectors, const ComplexRows& values, const double* scales) {
  const int64_t size = vectors.real.rows;
  const auto settle = [&](int64_t row) {
    double squares = 0;
    int64_t largest = 0;
    for (int64_t i = 0; i < size; ++i) {
      vectors.set(row, i, vectors.get(row, i) * scales[i]);
      squares += norm(vectors.get(row, i));
      if (norm(vectors.get(row, i)) > norm(vectors.get(row, largest))) largest = i;
    }
    const Z lead = vectors.get(row, largest);
    const Z factor = (values.imag(0, row) > 0 ? conj(lead) / abs(lead) : 1) / std::sqrt(squares);
    for (int64_t i = 0; i < size; ++i) vectors.set(row, i, vectors.get(row, i) * factor);
    vectors.imag(row, largest) = 0;
    for (int64_t i = 0; values.imag(0, row) > 0 && i < size; ++i)
      vectors.set(row + 1, i, conj(vectors.get(row, i)));
  };
  core::parallel_for(size, core::grain_for(8 * size), [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      if (values.imag(0, row) >= 0) settle(row);
    }
  });
}

}  // namespace

void general_eigen(const std::array<Tensor, 2>& values, const std::array<Tensor, 2>& vectors,
                   const Tensor& a) {
  const MatrixBatch input(a);
  const int64_t size = input.rows(), wanted = vectors[0].defined() ? size : 0;
  input.for_each([&](int64_t i) {
    const Zeros matrix_room(size + 1, size + 1), basis_room(size + 1, wanted + 1), scales(1, size);
    const Block matrix = matrix_room.part(0, 0, size, size), basis = basis_room.part(0, 0, size, wanted);
    input.read(i, matrix);
    const double unit = input.normalise_finite("linalg_eig", i, matrix);
    balance(matrix, scales.data);
    const double balanced_unit = normalise(matrix).value_or(1);
    if (!reduce_to_schur_form(matrix, basis)) fail("linalg_eig", "no convergence on ", input.name(i));

    const ComplexRows spectrum(1, size), within(size, wanted), found(size, wanted);
    solve_schur_form(spectrum, within, matrix);
    if (wanted > 0) {
      add_product(found.real, 1, within.real, basis);
      add_product(found.imag, 1, within.imag, basis);
      settle_vectors(found, spectrum, scales.data);
      found.write(vectors, input.batch_rank(), i);
    }
    for (int64_t k = 0; k < size; ++k) spectrum.set(0, k, spectrum.get(0, k) * balanced_unit * unit);
    spectrum.write(values, input.batch_rank(), i);
  });
}

}  // namespace eagre::kernels

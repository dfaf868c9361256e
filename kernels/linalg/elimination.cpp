// The LU and Cholesky factorisations, and what follows from them. Each halves its matrix until it is small,
// which leaves nearly all the work to large products.
#include <algorithm>
#include <cmath>

#include "kernels/linalg/linalg.hpp"
#include "kernels/linalg/matrix_batch.hpp"

namespace eagre::kernels {
namespace {

// The factors of one matrix at a time, with partial pivoting.
class Lu {
 public:
  explicit Lu(const MatrixBatch& batch)
      : batch_(batch),
        a_(batch.rows(), batch.columns()),
        size_(std::min(a_.rows, a_.columns)),
        pivots_(size_) {}

  void factorise(int64_t index) {
    batch_.read(index, a_);
    eliminate(0, size_);
    divide_by_triangle(a_.part(0, size_, size_, a_.columns - size_), a_.part(0, 0, size_, size_), kLower);
  }

  void solve(const Block& sides) const {
    for (int64_t row = 0; row < size_; ++row) swap_rows(sides, row, pivots_[row]);
    divide_by_triangle(sides, a_, kLower);
    divide_by_triangle(sides, a_, {.is_upper = true});
  }

  bool is_singular() const {
    for (int64_t i = 0; i < size_; ++i) {
      if (a_(i, i) == 0) return true;
    }
    return false;
  }

  // The determinant is the product of these.
  double signed_pivot(int64_t i) const { return pivots_[i] == i ? a_(i, i) : -a_(i, i); }
  int64_t pivot_row(int64_t i) const { return pivots_[i]; }
  int64_t size() const { return size_; }
  const Block& factors() const { return a_; }

 private:
  static constexpr Triangle kLower{.is_upper = false, .has_unit_diagonal = true};

  static void swap_rows(const Block& block, int64_t a, int64_t b) {
    if (a != b) std::swap_ranges(&block(a, 0), &block(a, 0) + block.columns, &block(b, 0));
  }

  // Factorises `count` columns from `first` on, to which the earlier ones have been applied.
  void eliminate(int64_t first, int64_t count) {
    if (count <= kPlainSize) return eliminate_plainly(first, first + count);
    const int64_t half = half_of(count), middle = first + half, rest = count - half, below = a_.rows - middle;
    eliminate(first, half);
    const Block upper = a_.part(first, middle, half, rest);
    divide_by_triangle(upper, a_.part(first, first, half, half), kLower);
    add_product(a_.part(middle, middle, below, rest), -1, a_.part(middle, first, below, half), upper);
    eliminate(middle, rest);
  }

  void eliminate_plainly(int64_t first, int64_t end) {
    for (int64_t column = first; column < end; ++column) {
      int64_t best = column;
      double largest = std::abs(a_(column, column));
      for (int64_t row = column + 1; row < a_.rows; ++row) {
        if (std::abs(a_(row, column)) > largest) largest = std::abs(a_(best = row, column));
      }
      pivots_[column] = best;
      swap_rows(a_, column, best);
      if (largest == 0) continue;
      const double* const pivot = &a_(column, column);
      for (int64_t row = column + 1; row < a_.rows; ++row) {
        double* const entry = &a_(row, column);
        *entry /= *pivot;
        subtract_multiple(entry + 1, *entry, pivot + 1, end - column - 1);
      }
    }
  }

  const MatrixBatch& batch_;
  Workspace a_;
  int64_t size_;
  core::Scratch<int64_t> pivots_;
};

void for_each_lu(const Tensor& a, core::FunctionRef<void(const Lu&, int64_t)> use) {
  const MatrixBatch input(a);
  input.split([&](int64_t begin, int64_t end) {
    Lu lu(input);
    for (int64_t i = begin; i < end; ++i) {
      if (i == begin || input.offset(i) != input.offset(i - 1)) lu.factorise(i);
      use(lu, i);
    }
  });
}

// `result -= a.T @ a`, in the upper triangle and a little beyond.
void subtract_gram(const Block& result, const Block& a) {
  // A smaller square is not worth three products to save a quarter.
  constexpr int64_t kWholeSquare = 128;
  if (a.columns <= kWholeSquare) return add_product(result, -1, a.transposed(), a);
  const int64_t half = half_of(a.columns), rest = a.columns - half;
  subtract_gram(result.part(0, 0, half, half), a.columns_from(0, half));
  add_product(result.part(0, half, half, rest), -1, a.columns_from(0, half).transposed(),
              a.columns_from(half, rest));
  subtract_gram(result.part(half, half, rest, rest), a.columns_from(half, rest));
}

// Replaces the upper triangle with `u`, where `a = u.T @ u`. Returns false if there is none.
bool take_root(const Block& a) {
  if (a.rows > kPlainSize) {
    const int64_t half = half_of(a.rows), rest = a.rows - half;
    const Block leading = a.part(0, 0, half, half), beside = a.part(0, half, half, rest),
                trailing = a.part(half, half, rest, rest);
    if (!take_root(leading)) return false;
    divide_by_triangle(beside, leading.transposed(), {.is_upper = false});
    subtract_gram(trailing, beside);
    return take_root(trailing);
  }
  for (int64_t row = 0; row < a.rows; ++row) {
    if (!(a(row, row) > 0)) return false;
    const double root = a(row, row) = std::sqrt(a(row, row));
    for (int64_t column = row + 1; column < a.rows; ++column) a(row, column) /= root;
    for (int64_t next = row + 1; next < a.rows; ++next)
      subtract_multiple(&a(next, next), a(row, next), &a(row, next), a.rows - next);
  }
  return true;
}

}  // namespace

void solve(const Tensor& x, const Tensor& a, const Tensor& b, std::string_view op) {
  const MatrixBatch input(b);
  for_each_lu(a, [&](const Lu& lu, int64_t i) {
    if (!op.empty() && lu.is_singular()) fail(op, input.name(i), " is singular");
    const Workspace sides(input.rows(), input.columns());
    input.read(i, sides);
    lu.solve(sides);
    MatrixBatch(x).write(i, sides);
  });
}

void solve_triangular(const Tensor& x, const Tensor& a, const Tensor& b, bool upper, bool unit_diagonal) {
  const MatrixBatch systems(a), input(b);
  systems.for_each([&](int64_t i) {
    const Workspace triangle(systems.rows(), systems.rows()), sides(input.rows(), input.columns());
    systems.read(i, triangle);
    input.read(i, sides);
    divide_by_triangle(sides, triangle, {upper, unit_diagonal});
    MatrixBatch(x).write(i, sides);
  });
}

void lu(const Tensor& factors, const Tensor& pivots, const Tensor& a) {
  for_each_lu(a, [&](const Lu& lu, int64_t i) {
    MatrixBatch(factors).write(i, lu.factors());
    for (int64_t row = 0; row < lu.size(); ++row)
      core::data<int32_t>(pivots)[i * lu.size() + row] = static_cast<int32_t>(lu.pivot_row(row) + 1);
  });
}

void determinant(const Tensor& result, const Tensor& a) {
  for_each_lu(a, [&](const Lu& lu, int64_t i) {
    double product = 1;
    for (int64_t row = 0; row < lu.size(); ++row) product *= lu.signed_pivot(row);
    MatrixBatch(result, result.dim()).write(i, product);
  });
}

void log_determinant(const Tensor& log_magnitude, const Tensor& sign, const Tensor& a) {
  for_each_lu(a, [&](const Lu& lu, int64_t i) {
    double sum = 0, signs = 1;
    for (int64_t row = 0; row < lu.size(); ++row) {
      const double pivot = lu.signed_pivot(row);
      sum += std::log(std::abs(pivot));
      signs *= pivot > 0 ? 1 : pivot < 0 ? -1 : pivot;
    }
    MatrixBatch(log_magnitude, sign.dim()).write(i, sum);
    MatrixBatch(sign, sign.dim()).write(i, signs);
  });
}

void cholesky(const Tensor& lower, const Tensor& a) {
  const MatrixBatch input(a);
  input.for_each([&](int64_t i) {
    const Workspace upper(input.rows(), input.rows());
    input.read(i, upper.transposed(), Elements::LowerTriangle);
    if (!take_root(upper)) fail("linalg_cholesky", input.name(i), " is not positive definite");
    MatrixBatch(lower).write(i, upper.transposed(), Elements::LowerTriangle);
  });
}

}  // namespace eagre::kernels

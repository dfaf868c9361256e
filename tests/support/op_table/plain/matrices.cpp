#include "support/op_table/plain/matrices.hpp"

#include <cmath>
#include <numeric>

#include "support/op_table/plain/lanes.hpp"

namespace op_table::plain {
namespace {

// Jacobi's method converges quadratically, and starts from nearly diagonal matrices here.
constexpr int kJacobiSweeps = 8;

void subtract_row(Array& matrices, Int batch, Int row, Int pivot, double factor) {
  for (Int j = 0; j < matrices.size(2); ++j) matrices.at(batch, row, j) -= factor * matrices(batch, pivot, j);
}

// Makes `a` diagonal by row operations, and applies the same ones to `b`.
void eliminate(Array& a, Array& b) {
  for (Int batch = 0; batch < a.size(0); ++batch) {
    for (Int pivot = 0; pivot < a.size(1); ++pivot) {
      for (Int row = 0; row < a.size(1); ++row) {
        const double factor = row == pivot ? 0 : a(batch, row, pivot) / a(batch, pivot, pivot);
        subtract_row(a, batch, row, pivot, factor);
        subtract_row(b, batch, row, pivot, factor);
      }
    }
  }
}

// The rotation of rows and columns `p` and `q` that zeroes their off-diagonal element.
void rotate(Array& a, Int batch, Int p, Int q) {
  if (a(batch, p, q) == 0) return;
  const double angle = std::atan(2 * a(batch, p, q) / (a(batch, q, q) - a(batch, p, p))) / 2;
  const auto turn = [cosine = std::cos(angle), sine = std::sin(angle)](double& x, double& y) {
    y = sine * std::exchange(x, cosine * x - sine * y) + cosine * y;
  };
  for (Int i = 0; i < a.size(1); ++i) turn(a.at(batch, i, p), a.at(batch, i, q));
  for (Int i = 0; i < a.size(1); ++i) turn(a.at(batch, p, i), a.at(batch, q, i));
}

Array diagonals(const Array& a) {
  return generate({a.size(0), a.size(1)}, [&](Int batch, Int i) { return a(batch, i, i); });
}

}  // namespace

Array multiply(const Array& a, const Array& b) {
  const bool a_is_batch = a.shape.size() == 3;
  const bool b_is_batch = b.shape.size() == 3;
  const Int rows = a.size(-2);
  const Int inner = a.size(-1);
  const Int columns = b.size(-1);
  const Int batches_of_b = b_is_batch ? b.size(0) : 1;
  Array result =
      generate({a_is_batch ? a.size(0) : batches_of_b, rows, columns}, [&](Int batch, Int i, Int j) {
        const Int row = ((a_is_batch ? batch * rows : 0) + i) * inner;
        const Int column = (b_is_batch ? batch * inner * columns : 0) + j;
        return sum_over(inner, [&](Int k) { return a.values[row + k] * b.values[column + k * columns]; });
      });
  if (!a_is_batch && !b_is_batch) result.shape = {rows, columns};
  return result;
}

Array transposed(const Array& a) {
  if (a.shape.size() == 2) return generate({a.size(1), a.size(0)}, [&](Int i, Int j) { return a(j, i); });
  return generate({a.size(0), a.size(2), a.size(1)}, [&](Int batch, Int i, Int j) { return a(batch, j, i); });
}

Array solve(Array a, Array b) {
  eliminate(a, b);
  return each(std::divides<>(), b, reshaped(diagonals(a), {a.size(0), a.size(1), 1}));
}

Array determinant(Array a) {
  Array no_columns({a.size(0), a.size(1), 0});
  eliminate(a, no_columns);
  return reduce(diagonals(a), 1, [](const Lane& lane) {
    return std::accumulate(lane.begin(), lane.end(), 1.0, std::multiplies<>());
  });
}

Array identities_like(const Array& a) {
  return fill(a.shape, [](const Int* index) { return index[1] == index[2] ? 1 : 0; });
}

Array lower_triangle(const Array& a) {
  return generate({a.size(0), a.size(1), a.size(2)},
                  [&](Int batch, Int i, Int j) { return j <= i ? a(batch, i, j) : 0; });
}

Array symmetric_part(const Array& a) {
  return each([](double x, double y) { return (x + y) / 2; }, a, transposed(a));
}

Array cholesky_factor(const Array& a) {
  Array factor(a.shape);
  for (Int batch = 0; batch < a.size(0); ++batch) {
    for (Int i = 0; i < a.size(1); ++i) {
      for (Int j = 0; j <= i; ++j) {
        const double rest =
            a(batch, i, j) - sum_over(j, [&](Int k) { return factor(batch, i, k) * factor(batch, j, k); });
        factor.at(batch, i, j) = i == j ? std::sqrt(rest) : rest / factor(batch, j, j);
      }
    }
  }
  return factor;
}

Array eigenvalues(Array a) {
  for (Int batch = 0; batch < a.size(0); ++batch) {
    for (int sweep = 0; sweep < kJacobiSweeps; ++sweep) {
      for (Int p = 0; p < a.size(1); ++p) {
        for (Int q = 0; q < p; ++q) rotate(a, batch, p, q);
      }
    }
  }
  return along(diagonals(a), 1, ascending);
}

Array singular_values(const Array& a) {
  return each([](double x) { return std::sqrt(x); },
              along(eigenvalues(multiply(transposed(a), a)), 1, reversed));
}

}  // namespace op_table::plain

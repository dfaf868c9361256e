// Each reflection needs a product with all that is left of the matrix, so the work waits for memory. One pass
// therefore makes both that product and the update that the last reflection calls for. A pass covers whole
// groups of rows and whole cache lines: what lies outside the live part meets zeros, or is never used.
#include "kernels/linalg/condense.hpp"

#include <algorithm>

#include "core/threads/parallel.hpp"
#include "eagre/runtime.hpp"
#include "kernels/linalg/reflections.hpp"

#define EAGRE_SIMD_SOURCE "kernels/linalg/condense.cpp"
#include "kernels/simd/simd.hpp"

EAGRE_SIMD_BEGIN(eagre::kernels)

using V = Vec<double>;
constexpr int64_t kRows = Zeros::kRowMultiple, kLine = Zeros::kColumnMultiple;

// For the group of rows at `row` and its mirror image: `a -= u w^T + w u^T`, and then `product += a @ v`.
HWY_FLATTEN void pass_symmetric(double* product, const Block& a, int64_t row, const double* u,
                                const double* w, const double* v) {
  double* const elements = &a(row, 0);
  const int64_t stride = a.row_stride, start = row / kLine * kLine, end = a.columns;
  V sums[kRows], minus_u[kRows], minus_w[kRows];
  for (int64_t i = 0; i < kRows; ++i) {
    sums[i] = V::splat(0);
    minus_u[i] = V::splat(-u[row + i]);
    minus_w[i] = V::splat(-w[row + i]);
  }
  for (int64_t column = start; column < end; column += V::kLanes) {
    const V us = V::load(u + column), ws = V::load(w + column), vs = V::load(v + column);
    V mirrored = V::load(product + column);
    for (int64_t i = 0; i < kRows; ++i) {
      double* const place = elements + i * stride + column;
      const V element = multiply_add(minus_u[i], ws, multiply_add(minus_w[i], us, V::load(place)));
      element.store(place);
      sums[i] = multiply_add(element, vs, sums[i]);
      mirrored = multiply_add(element, V::splat(v[row + i]), mirrored);
    }
    // A square on the diagonal holds its own mirror image.
    if (column >= start + kLine) mirrored.store(product + column);
  }
  for (int64_t i = 0; i < kRows; ++i) product[row + i] += sum_of_lanes(sums[i]);
}

// For each line `j` of the group at `line`: subtracts `v[j] * x`, and reflects it by `u`. If it comes after
// line `k`, its element `k` goes to `heads[j]`, and that multiple of it is added to `sum`.
HWY_FLATTEN void pass_lines(double* sum, double* heads, const Block& lines, int64_t line, int64_t k,
                            const double* v, const double* x, const double* u) {
  double* const elements = &lines(line, 0);
  const int64_t stride = lines.row_stride, start = k / kLine * kLine, end = lines.columns;
  V factors[kRows], dots[kRows], weights[kRows];
  for (int64_t i = 0; i < kRows; ++i) {
    factors[i] = V::splat(-v[line + i]);
    dots[i] = V::splat(0);
  }
  for (int64_t column = start; column < end; column += V::kLanes) {
    const V xs = V::load(x + column), us = V::load(u + column);
    for (int64_t i = 0; i < kRows; ++i) {
      double* const place = elements + i * stride + column;
      const V element = multiply_add(factors[i], xs, V::load(place));
      element.store(place);
      dots[i] = multiply_add(element, us, dots[i]);
    }
  }
  for (int64_t i = 0; i < kRows; ++i) {
    const double along = sum_of_lanes(dots[i]);
    heads[line + i] = line + i > k ? elements[i * stride + k] - along * u[k] : 0;
    factors[i] = V::splat(-along);
    weights[i] = V::splat(heads[line + i]);
  }
  for (int64_t column = start; column < end; column += V::kLanes) {
    const V us = V::load(u + column);
    V total = V::load(sum + column);
    for (int64_t i = 0; i < kRows; ++i) {
      double* const place = elements + i * stride + column;
      const V element = multiply_add(factors[i], us, V::load(place));
      element.store(place);
      total = multiply_add(element, weights[i], total);
    }
    total.store(sum + column);
  }
}

EAGRE_SIMD_END

#if EAGRE_SIMD_ONCE
namespace eagre::kernels {
namespace {

// Shares the groups of rows of a matrix among threads, each of which adds to a vector of its own. A group
// stays with one thread, and so in its cache.
class Passes {
 public:
  explicit Passes(const Block& a) : a_(a), sums_(tasks_from(0), a.columns) {}

  // Calls `pass(sum, row)` for the groups that reach row `first` or beyond. Returns the total of the sums,
  // which holds from element `first` on.
  template <class Pass>
  const double* sum_from(int64_t first, const Pass& pass) const {
    const int64_t tasks = tasks_from(first), count = a_.columns - first, start = first / Zeros::kRowMultiple;
    const auto run = [&](int task) {
      std::fill_n(&sums_(task, first), count, 0);
      const int64_t own = start + (task + tasks - start % tasks) % tasks;
      for (int64_t row = own * Zeros::kRowMultiple; row < a_.rows; row += tasks * Zeros::kRowMultiple)
        pass(&sums_(task, 0), row);
    };
    tasks == 1 ? run(0) : core::parallel_tasks(static_cast<int>(tasks), run);
    for (int64_t task = 1; task < tasks; ++task)
      subtract_multiple(&sums_(0, first), -1, &sums_(task, first), count);
    return sums_.data;
  }

 private:
  int64_t tasks_from(int64_t first) const {
    const int64_t most = (a_.rows - first) * (a_.columns - first) / core::kTaskElements;
    return most <= 1 ? 1 : std::min<int64_t>(most, get_num_threads());
  }

  Block a_;
  Zeros sums_;
};

}  // namespace

void tridiagonalise(const Band& band, const Zeros& reflections, const Zeros& a) {
  const int64_t size = a.rows;
  const Passes passes(a);
  const Zeros pending(1, size);
  double* const w = pending.data;
  const double* u = &reflections(size - 1, 0);
  for (int64_t k = 0;; ++k) {
    double* const row = &a(k, 0);
    for (int64_t i = k; i < size; ++i) row[i] -= u[k] * w[i] + w[k] * u[i];
    band.diagonal(k) = row[k];
    const int64_t first = k + 1, count = size - first;
    if (count == 0) return;

    double* const v = &reflections(k, 0);
    band.beside(k) = make_reflection(v + first, row + first, count).image;
    const double* const product = passes.sum_from(first, [&](double* sum, int64_t group) {
      EAGRE_SIMD_BEST(pass_symmetric)(sum, a, group, u, w, v);
    });
    const double along = dot(v + first, product + first, count) / 2;
    for (int64_t i = first; i < size; ++i) w[i] = product[i] - along * v[i];
    u = v;
  }
}

void bidiagonalise(const Band& band, const Zeros& left, const Zeros& right, const Zeros& lines) {
  const int64_t size = lines.rows, length = lines.columns;
  const Passes passes(lines);
  const Zeros vectors(2, length);
  // The last reflection from the right, `v`, has yet to subtract `v[j] * x` from each line `j`.
  double *const x = &vectors(0, 0), *const heads = &vectors(1, 0);
  const double* v = &right(size - 1, 0);
  for (int64_t k = 0;; ++k) {
    double *const line = &lines(k, 0), *const u = &left(k, 0);
    subtract_multiple(line + k, v[k], x + k, length - k);
    band.diagonal(k) = make_reflection(u + k, line + k, length - k).image;
    const int64_t next = k + 1;
    if (next == size) return;

    const double* const sum = passes.sum_from(next, [&](double* part, int64_t group) {
      EAGRE_SIMD_BEST(pass_lines)(part, heads, lines, group, k, v, x, u);
    });
    // The next one is a multiple of the heads but for its first element, so their sum gives its product.
    const auto [image, scale] = make_reflection(&right(k, next), heads + next, size - next);
    band.beside(k) = image;
    for (int64_t i = next; i < length; ++i) x[i] = scale * (sum[i] - image * lines(next, i));
    v = &right(k, 0);
  }
}

}  // namespace eagre::kernels
#endif

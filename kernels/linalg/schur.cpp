// Reflections down to Hessenberg's form, and then Francis's double shifts. Eigen's take five to ten times as
// long, since they multiply matrices of three rows.
#include "kernels/linalg/schur.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "kernels/linalg/reflections.hpp"

#define EAGRE_SIMD_SOURCE "kernels/linalg/schur.cpp"
#include "kernels/simd/simd.hpp"
// This follows `simd.hpp`, which chooses the instruction set.
#include "kernels/simd/vector_walk.hpp"

EAGRE_SIMD_BEGIN(eagre::kernels)

// Reflects the rows and the columns of `a` by `v`, which is zero before `first`. `w` is zeroed room for a
// row.
HWY_FLATTEN void reflect_both_sides(const Block& a, const double* v, int64_t first, double* w) {
  using V = Vec<double>;
  const int64_t start = first / Zeros::kColumnMultiple * Zeros::kColumnMultiple, size = a.rows;
  for (int64_t row = first; row < size; ++row) {
    const double* const elements = &a(row, 0);
    const V factor = V::splat(v[row]);
    for (int64_t i = start; i < size; i += V::kLanes)
      multiply_add(factor, V::load(elements + i), V::load(w + i)).store(w + i);
  }
  for (int64_t row = 0; row < size; ++row) {
    double* const elements = &a(row, 0);
    const V factor = V::splat(-v[row]);
    V sum = V::splat(0);
    for (int64_t i = start; i < size; i += V::kLanes) {
      const V element = multiply_add(factor, V::load(w + i), V::load(elements + i));
      element.store(elements + i);
      sum = multiply_add(element, V::load(v + i), sum);
    }
    const V along = V::splat(-sum_of_lanes(sum));
    for (int64_t i = start; i < size; i += V::kLanes)
      multiply_add(along, V::load(v + i), V::load(elements + i)).store(elements + i);
  }
}

// Reflects the three rows of a block.
HWY_FLATTEN void reflect_three_rows(const Block& rows, const double* v) {
  using V = Vec<double>;
  double *const a = &rows(0, 0), *const b = &rows(1, 0), *const c = &rows(2, 0);
  const V first = V::splat(v[0]), second = V::splat(v[1]), third = V::splat(v[2]);
  for_each_vector<double>(0, rows.columns, [=](const auto& lanes) EAGRE_SIMD_LAMBDA {
    const V x = lanes.load(a), y = lanes.load(b), z = lanes.load(c);
    const V along = -multiply_add(first, x, multiply_add(second, y, third * z));
    lanes.store(a, multiply_add(along, first, x));
    lanes.store(b, multiply_add(along, second, y));
    lanes.store(c, multiply_add(along, third, z));
  });
}

EAGRE_SIMD_END

#if EAGRE_SIMD_ONCE
namespace eagre::kernels {
namespace {

void reflect_three_columns(const Block columns, const std::array<double, 3> v) {
  for (int64_t row = 0; row < columns.rows; ++row) {
    double* const x = &columns(row, 0);
    const double along = v[0] * x[0] + v[1] * x[1] + v[2] * x[2];
    for (int i = 0; i < 3; ++i) x[i] -= along * v[i];
  }
}

// Leaves one diagonal below the main one.
void reduce_to_hessenberg(const Block& a, const Block& basis) {
  const int64_t size = a.rows;
  const Zeros reflections(size, size), room(1, size);
  for (int64_t k = 0, first = 1; first + 1 < size; ++k, ++first) {
    for (int64_t row = first; row < size; ++row) room(0, row) = a(row, k);
    const double image = make_reflection(&reflections(k, first), &room(0, first), size - first).image;
    std::fill_n(room.data, size, 0);
    EAGRE_SIMD_BEST(reflect_both_sides)(a, &reflections(k, 0), first, room.data);
    for (int64_t row = first; row < size; ++row) a(row, k) = row == first ? image : 0;
  }
  if (basis.columns == 0) return;
  basis(0, 0) = 1;
  multiply_out(basis.part(1, 1, size - 1, size - 1), reflections.part(0, 1, size - 1, size - 1));
}

// The first row of the lowest part that no zero below the diagonal splits.
int64_t split_above(const Block& a, int64_t last) {
  for (int64_t k = last; k > 0; --k) {
    double scale = std::abs(a(k - 1, k - 1)) + std::abs(a(k, k));
    if (scale == 0) scale = (k > 1 ? std::abs(a(k - 1, k - 2)) : 0) + std::abs(a(k + 1, k));
    if (std::abs(a(k, k - 1)) > std::numeric_limits<double>::epsilon() * scale + kNegligibleElement) continue;
    a(k, k - 1) = 0;
    return k;
  }
  return 0;
}

// One step on rows `first` to `last`, shifted by `shift` and its conjugate. Its first reflection makes a
// bulge, which the others chase down the diagonal and out.
void sweep(const Block& a, const Block& basis, int64_t first, int64_t last, std::complex<double> shift) {
  const int64_t top = basis.columns > 0 ? 0 : first, end = basis.columns > 0 ? a.rows : last + 1;
  const Block corner = a.part(first, first, 3, 2);
  const double lead = corner(0, 0) - shift.real(), below = corner(1, 0);
  const double unit = std::abs(lead) + std::abs(shift.imag()) + std::abs(below), share = below / unit;
  std::array x{share * corner(0, 1) + lead * (lead / unit) + shift.imag() * (shift.imag() / unit),
               share * (lead + (corner(1, 1) - shift.real())), share * corner(2, 1)};
  for (int64_t k = first; k < last; ++k) {
    const int64_t count = std::min<int64_t>(3, last + 1 - k);
    for (int64_t i = 0; k > first && i < count; ++i) x[i] = std::exchange(a(k + i, k - 1), 0);
    std::array<double, 3> v{};
    const double image = make_reflection(v.data(), x.data(), count).image;
    if (k > first) a(k, k - 1) = image;
    EAGRE_SIMD_BEST(reflect_three_rows)(a.part(k, k, 3, end - k), v.data());
    reflect_three_columns(a.part(top, k, std::min(k + 3, last) + 1 - top, 3), v);
    if (basis.columns > 0) EAGRE_SIMD_BEST(reflect_three_rows)(basis.rows_from(k, 3), v.data());
  }
}

}  // namespace

std::array<std::complex<double>, 2> offsets_of_values(const Block& a, int64_t row) {
  const double half_gap = (a(row, row) - a(row + 1, row + 1)) / 2,
               product = a(row, row + 1) * a(row + 1, row);
  const double discriminant = half_gap * half_gap + product, root = std::sqrt(std::abs(discriminant));
  if (discriminant < 0) return {{{half_gap, root}, {half_gap, -root}}};
  const double farther = half_gap + std::copysign(root, half_gap);
  return {farther, farther == 0 ? 0 : -product / farther};
}

bool reduce_to_schur_form(const Block& a, const Block& basis) {
  // Values split off after about four sweeps. Every so often, an arbitrary shift breaks a cycle.
  constexpr int kSweepsToOddShift = 10, kMostSweeps = 1000;
  reduce_to_hessenberg(a, basis);
  int sweeps = 0;
  for (int64_t last = a.rows - 1; last > 0;) {
    const int64_t first = split_above(a, last);
    if (last - first < 2) {
      last = first - 1;
      sweeps = 0;
      continue;
    }
    if (++sweeps > kMostSweeps) return false;
    std::complex<double> offset = offsets_of_values(a, last - 1)[1];
    if (sweeps % kSweepsToOddShift == 0)
      offset = std::polar(std::abs(a(last, last - 1)) + std::abs(a(last - 1, last - 2)), 0.07 * sweeps);
    sweep(a, basis, first, last, a(last, last) + offset);
  }
  return true;
}

}  // namespace eagre::kernels
#endif

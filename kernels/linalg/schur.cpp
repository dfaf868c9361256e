// Reflections down to Hessenberg's form, and then Francis's double shifts. Eigen's take five to ten times as
// long, since they multiply matrices of three rows.
#include "kernels/linalg/schur.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/threads/parallel.hpp"
#include "kernels/linalg/reflections.hpp"

#define EAGRE_SIMD_SOURCE "kernels/linalg/schur.cpp"
#include "kernels/simd/simd.hpp"
// This follows `simd.hpp`, which chooses the instruction set.
#include "kernels/product/gemm_pack.hpp"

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

// Applies link `k` of `chain` to the three rows of `strip` from `k` on, for each `k` in turn. Two of them
// stay in registers for the next. A link is the row `{v1 / v0, v2 / v0, -v0 v0, -v0 v1, -v0 v2}` for a
// reflection `v`, with which three numbers take five multiply-adds.
template <int Vectors>
HWY_INLINE void reflect_strip(double* strip, int64_t stride, const Block chain) {
  using V = Vec<double>;
  V x[Vectors], y[Vectors];
  for (int i = 0; i < Vectors; ++i) {
    x[i] = V::load(strip + i * V::kLanes);
    y[i] = V::load(strip + stride + i * V::kLanes);
  }
  for (int64_t k = 0; k < chain.rows; ++k, strip += stride) {
    const double* const link = chain.data + k * chain.row_stride;
    const V of_y = V::splat(link[0]), of_z = V::splat(link[1]);
    const V to_x = V::splat(link[2]), to_y = V::splat(link[3]), to_z = V::splat(link[4]);
#pragma GCC unroll 4
    for (int i = 0; i < Vectors; ++i) {
      const V z = V::load(strip + 2 * stride + i * V::kLanes);
      const V along = multiply_add(of_y, y[i], multiply_add(of_z, z, x[i]));
      multiply_add(along, to_x, x[i]).store(strip + i * V::kLanes);
      x[i] = multiply_add(along, to_y, y[i]);
      y[i] = multiply_add(along, to_z, z);
    }
  }
  for (int i = 0; i < Vectors; ++i) {
    x[i].store(strip + i * V::kLanes);
    y[i].store(strip + stride + i * V::kLanes);
  }
}

// The same for rows that are whole vectors.
void reflect_by_chain(const Block rows, const Block chain) {
  constexpr int64_t kLanes = Vec<double>::kLanes;
  int64_t i = 0;
  for (; i + 4 * kLanes <= rows.columns; i += 4 * kLanes)
    reflect_strip<4>(rows.data + i, rows.row_stride, chain);
  for (; i < rows.columns; i += kLanes) reflect_strip<1>(rows.data + i, rows.row_stride, chain);
}

// The same for a few rows' columns, which are turned over into `room` for it.
void reflect_columns_by_chain(const Block columns, const Block chain, const Block room) {
  pack<double>({room.data, room.row_stride}, {columns.data, 1, columns.row_stride}, columns.columns,
               columns.rows);
  reflect_by_chain(room, chain);
  pack<double>({columns.data, columns.row_stride}, {room.data, 1, room.row_stride}, columns.rows,
               columns.columns);
}

EAGRE_SIMD_END

#if EAGRE_SIMD_ONCE
namespace eagre::kernels {
namespace {

// Rows that a sweep has left behind receive its later reflections in bands of this many.
constexpr int64_t kBand = 16;

using Link = std::array<double, 5>;

Link link_of(const std::array<double, 3>& v) {
  // Otherwise its magnitude is at least one.
  if (v[0] == 0) return {};
  return {v[1] / v[0], v[2] / v[0], -v[0] * v[0], -v[0] * v[1], -v[0] * v[2]};
}

void reflect_three_columns(const Block columns, const Link link) {
  for (int64_t row = 0; row < columns.rows; ++row) {
    double* const x = &columns(row, 0);
    const double along = x[0] + link[0] * x[1] + link[1] * x[2];
    for (int i = 0; i < 3; ++i) x[i] += along * link[2 + i];
  }
}

// The reflections of a sweep. Only the elements near the bulge need them at once.
struct Chain {
  explicit Chain(int64_t size) : links(size, std::tuple_size_v<Link>) {}

  // Applies them to the columns of `a` from a multiple of `Zeros::kColumnMultiple` on.
  void apply(const Block& a, int64_t column) const {
    if (count == 0 || column >= a.columns) return;
    EAGRE_SIMD_BEST(reflect_by_chain)
    (a.part(first, column, count + 2, a.columns - column), links.rows_from(0, count));
  }

  Workspace links;
  int64_t first = 0, count = 0;
};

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
void sweep(const Block& a, Chain& chain, int64_t last, std::complex<double> shift, bool is_whole) {
  const int64_t first = chain.first, top = is_whole ? 0 : first / kBand * kBand;
  const int64_t rest = (last / Zeros::kColumnMultiple + 1) * Zeros::kColumnMultiple;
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
    const Link link = link_of(v);
    std::ranges::copy(link, &chain.links(k - first, 0));
    // Only zeros lie before column `k` just now, so the rows may start at a whole vector.
    const int64_t start = k / Zeros::kColumnMultiple * Zeros::kColumnMultiple, band = k / kBand * kBand;
    EAGRE_SIMD_BEST(reflect_by_chain)
    (a.part(k, start, 3, rest - start), chain.links.rows_from(k - first, 1));
    if (k > first) a(k, k - 1) = image;
    reflect_three_columns(a.part(band, k, std::min(k + 3, last) + 1 - band, 3), link);
  }
  if (is_whole) chain.apply(a, rest);
  const Workspace room(chain.count + 2, kBand);
  for (int64_t band = top; band + kBand < last; band += kBand) {
    const int64_t start = std::max(band + kBand, first), count = last - start;
    EAGRE_SIMD_BEST(reflect_columns_by_chain)
    (a.part(band, start, kBand, count + 2), chain.links.rows_from(start - first, count), room);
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
  // Changing a basis by this many elements repays a hand-over.
  constexpr int64_t kSharedElements = core::kTaskElements / 2;
  reduce_to_hessenberg(a, basis);
  std::array chains{Chain(a.rows), Chain(a.rows)};
  Chain *present = chains.data(), *previous = present + 1;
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
    present->first = first;
    present->count = last - first;
    // The basis follows one sweep behind, and so can do that on another thread.
    core::parallel_for(2, previous->count * basis.columns >= kSharedElements ? 1 : 2,
                       [&](int64_t begin, int64_t end) {
                         if (begin == 0) sweep(a, *present, last, a(last, last) + offset, basis.columns > 0);
                         if (end == 2) previous->apply(basis, 0);
                       });
    std::swap(present, previous);
  }
  previous->apply(basis, 0);
  return true;
}

}  // namespace eagre::kernels
#endif

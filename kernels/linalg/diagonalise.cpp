// Divide and conquer (Cuppen; Gu and Eisenstat). In the vectors of its two halves, a symmetric band is a
// diagonal plus `z z^T`, and a bidiagonal one is a diagonal with `z` as one row, its head. Either way a
// secular equation gives the new vectors as combinations of the old, which leaves most of the work to
// products.
#include "kernels/linalg/diagonalise.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <span>
#include <utility>

#include "kernels/linalg/secular.hpp"

namespace eagre::kernels {
namespace {

using Places = std::span<const int64_t>;

// Beside elements near one this counts for nothing, and the secular equation can still square it twice.
constexpr double kNegligible = 1e-50;

// Those columns of a basis that belong to the two halves. Most of its vectors are zero in one half.
class Vectors {
 public:
  Vectors(const Block& basis, int64_t first, int64_t middle, int64_t end)
      : rows_(basis.columns == 0 ? basis : basis.columns_from(first, end - first)), cut_(middle - first) {}

  bool is_wanted() const { return rows_.columns > 0; }

  // Turns the plane of two vectors so that `gaining` takes `sine` of `losing`.
  void rotate(int64_t gaining, int64_t losing, double cosine, double sine) const {
    for (int64_t column = 0; column < rows_.columns; ++column) {
      double &a = rows_(gaining, column), &b = rows_(losing, column);
      b = cosine * b - sine * std::exchange(a, cosine * a + sine * b);
    }
  }

  // Replaces the vectors at `places` with the combinations of them in the rows of `factors`.
  void combine(Places places, const Block& factors) const {
    if (factors.rows <= kPlainSize) return combine_plainly(places, factors);
    if (!is_wanted()) return;
    combine_half(rows_.columns_from(0, cut_), places, factors);
    combine_half(rows_.columns_from(cut_, rows_.columns - cut_), places, factors);
  }

 private:
  void combine_plainly(Places places, const Block& factors) const {
    double old[kPlainSize];
    for (int64_t column = 0; column < rows_.columns; ++column) {
      for (int64_t i = 0; i < factors.rows; ++i) old[i] = rows_(places[i], column);
      for (int64_t i = 0; i < factors.rows; ++i)
        rows_(places[i], column) = dot(&factors(i, 0), old, factors.rows);
    }
  }

  static void combine_half(const Block& half, Places places, const Block& factors) {
    const int64_t size = factors.rows, width = half.columns;
    const core::Scratch<int64_t> used(size);
    int64_t depth = 0;
    for (int64_t j = 0; j < size; ++j) {
      const double* const row = &half(places[j], 0);
      if (std::any_of(row, row + width, [](double x) { return x != 0; })) used[depth++] = j;
    }
    const Workspace old(depth, width), shares(size, depth), fresh(size, width);
    for (int64_t j = 0; j < depth; ++j) std::copy_n(&half(places[used[j]], 0), width, &old(j, 0));
    for (int64_t i = 0; i < size; ++i) {
      for (int64_t j = 0; j < depth; ++j) shares.data[i * shares.row_stride + j] = factors(i, used[j]);
      std::fill_n(&fresh(i, 0), width, 0);
    }
    add_product(fresh, 1, shares, old);
    for (int64_t i = 0; i < size; ++i) std::copy_n(&fresh(i, 0), width, &half(places[i], 0));
  }

  Block rows_;
  int64_t cut_;
};

// Returns the length that the first row had.
double normalise_rows(const Block& a) {
  double length = 0;
  for (int64_t row = a.rows - 1; row >= 0; --row) {
    length = std::sqrt(dot(&a(row, 0), &a(row, 0), a.columns));
    rescale(a.rows_from(row, 1), 1 / length);
  }
  return length;
}

// Value `j` of a part stays at place `j` of the diagonal, in no order, and its vectors in row `j` of each
// basis.
class Diagonaliser {
 public:
  // A bidiagonal part has a column more than it has rows, and so a further right vector, which it maps to
  // zero.
  Diagonaliser(const Band& band, bool is_bidiagonal, bool wants_vectors)
      : band_(band),
        is_bidiagonal_(is_bidiagonal),
        ends_(band.size() + 1, 2),
        left_(band.size(), wants_vectors && is_bidiagonal ? band.size() : 0),
        right_(band.size() + 1, wants_vectors ? band.size() + 1 : 0),
        numbers_(5, band.size() + 1),
        places_(band.size()) {
    for (int64_t i = 0; i < ends_.rows; ++i) ends_(i, 0) = ends_(i, 1) = 1;
    for (int64_t i = 0; i < left_.columns; ++i) left_(i, i) = 1;
    for (int64_t i = 0; i < right_.columns; ++i) right_(i, i) = 1;
    is_bidiagonal ? solve_bidiagonal(0, band.size()) : solve_symmetric(0, band.size());
  }

  template <class Precedes>
  void write_sorted(const Block& left, const Block& right, Precedes precedes) {
    const std::span places(places_.data(), band_.size());
    std::iota(places.begin(), places.end(), 0);
    sort_by_value(places, precedes);
    for (int64_t i = 0; i < band_.size(); ++i) {
      numbers_(0, i) = value(places[i]);
      if (left.columns > 0) std::copy_n(&left_(places[i], 0), left.columns, &left(i, 0));
      if (right.columns > 0) std::copy_n(&right_(places[i], 0), right.columns, &right(i, 0));
    }
    std::copy_n(numbers_.data, band_.size(), &value(0));
  }

 private:
  struct Merge {
    Vectors ends, right, left;
    int64_t first, end;
    int64_t head = -1;
  };

  double& value(int64_t j) const { return band_.diagonal(j); }
  double& z(int64_t j) const { return numbers_(0, j); }

  template <class Precedes>
  void sort_by_value(std::span<int64_t> places, Precedes precedes) const {
    std::ranges::sort(places, [&](int64_t a, int64_t b) {
      return value(a) == value(b) ? a < b : precedes(value(a), value(b));
    });
  }

  void solve_symmetric(int64_t first, int64_t end) {
    if (end - first == 1) return;
    const int64_t middle = (first + end) / 2;
    const double link = band_.beside(middle - 1), root = std::sqrt(std::abs(link));
    value(middle - 1) -= std::abs(link);
    value(middle) -= std::abs(link);
    solve_symmetric(first, middle);
    solve_symmetric(middle, end);
    take_z(first, middle, end, root, std::copysign(root, link));
    join({{ends_, 0, 1, 2}, {right_, first, middle, end}, {left_, first, middle, end}, first, end});
  }

  void solve_bidiagonal(int64_t first, int64_t end) {
    if (first == end) return;
    const int64_t head = (first + end) / 2;
    solve_bidiagonal(first, head);
    solve_bidiagonal(head + 1, end);
    take_z(first, head + 1, end + 1, std::exchange(value(head), 0), band_.beside(head));
    const Merge merge{{ends_, 0, 1, 2},
                      {right_, first, head + 1, end + 1},
                      {left_, first, head + 1, end},
                      first,
                      end,
                      head};
    // Of the two vectors that the halves map to zero, one combination is mapped to zero still.
    if (std::abs(z(end)) > kNegligible) {
      move_z(merge, head, end);
    } else if (z(head) < 0) {
      z(head) = -z(head);
      for (const Vectors& vectors : {merge.ends, merge.right}) vectors.rotate(head, end, -1, 0);
    }
    join(merge);
  }

  // The halves meet at the last elements of the one's vectors and the first of the other's.
  void take_z(int64_t first, int64_t middle, int64_t end, double before, double after) {
    for (int64_t j = first; j < middle; ++j) z(j) = before * std::exchange(ends_(j, 1), 0);
    for (int64_t j = middle; j < end; ++j) z(j) = after * std::exchange(ends_(j, 0), 0);
  }

  // Rotates two right vectors so that one has all their `z`. Returns the cosine and the sine.
  std::pair<double, double> move_z(const Merge& merge, int64_t gaining, int64_t losing) {
    const double length = std::sqrt(z(gaining) * z(gaining) + z(losing) * z(losing));
    const double cosine = std::exchange(z(gaining), length) / length, sine = z(losing) / length;
    for (const Vectors& vectors : {merge.ends, merge.right}) vectors.rotate(gaining, losing, cosine, sine);
    return {cosine, sine};
  }

  // Leaves out each value that is final already, since its `z` is as small as rounding errors, or can be made
  // so by a rotation with a close value. Returns the others, ascending, after the head if there is one.
  Places deflate(const Merge& merge, double tolerance, double least_z) {
    int64_t* const kept = places_.data();
    const int64_t start = is_bidiagonal_ ? 1 : 0;
    int64_t candidates = start;
    kept[0] = merge.head;
    for (int64_t j = merge.first; j < merge.end; ++j) {
      if (j != merge.head && std::abs(z(j)) > least_z) kept[candidates++] = j;
    }
    sort_by_value({kept + start, kept + candidates}, std::less());

    int64_t count = start;
    for (const int64_t j : std::span(kept + start, kept + candidates)) {
      if (is_bidiagonal_ && value(j) <= tolerance) {
        value(j) *= move_z(merge, merge.head, j).first;
        continue;
      }
      const int64_t last = count > start ? kept[count - 1] : j;
      const double gap = value(j) - value(last);
      if (last != j && std::abs(gap * z(j) * z(last)) <= tolerance * (z(j) * z(j) + z(last) * z(last))) {
        const auto [cosine, sine] = move_z(merge, j, last);
        merge.left.rotate(j, last, cosine, sine);
        value(last) += sine * sine * gap;
        value(j) -= sine * sine * gap;
        --count;
      }
      kept[count++] = j;
    }
    return {kept, kept + count};
  }

  void join(const Merge& merge) {
    const int64_t count = merge.end - merge.first;
    if (count == 1) {
      value(merge.head) = std::abs(z(merge.head));
      return;
    }
    const double length = std::sqrt(dot(&z(merge.first), &z(merge.first), count));
    double largest = is_bidiagonal_ ? length : length * length;
    for (int64_t j = merge.first; j < merge.end; ++j) largest = std::max(largest, std::abs(value(j)));
    const double tolerance = 2 * std::numeric_limits<double>::epsilon() * largest + kNegligible;
    const Places kept = deflate(merge, tolerance, is_bidiagonal_ ? tolerance : tolerance / length);
    // A head without `z` has a singular value of nearly zero, and keeps its right vector.
    const Places poles = kept.subspan(is_bidiagonal_ && z(merge.head) <= tolerance ? 1 : 0);

    const int64_t size = std::ssize(poles);
    double *const diagonal = &numbers_(1, 0), *const weights = &numbers_(2, 0);
    double *const values = &numbers_(3, 0), *const exact_z = &numbers_(4, 0);
    for (int64_t i = 0; i < size; ++i) {
      diagonal[i] = value(poles[i]);
      weights[i] = z(poles[i]);
    }
    const Workspace factors(size, size);
    solve_secular(values, factors, exact_z, {diagonal, weights, size, is_bidiagonal_});
    if (is_bidiagonal_) join_left(merge, kept, factors, exact_z);
    for (int64_t i = 0; i < size; ++i) value(poles[i]) = values[i];
    normalise_rows(factors);
    for (const Vectors& vectors : {merge.ends, merge.right}) vectors.combine(poles, factors);
  }

  // The left vectors are the images of the `right` ones. If the head is no pole, its own is what remains.
  void join_left(const Merge& merge, Places kept, const Block& right, const double* exact_z) {
    const int64_t size = std::ssize(kept), skipped = size - right.rows;
    const Workspace factors(merge.left.is_wanted() ? size : skipped, size);
    for (int64_t i = 0; i < factors.rows; ++i) {
      factors(i, 0) = i < skipped ? 1 : -1;
      for (int64_t j = 1; j < size; ++j) {
        factors(i, j) =
            i < skipped ? -exact_z[j - 1] / value(kept[j]) : value(kept[j]) * right(i - skipped, j - skipped);
      }
    }
    const double length = normalise_rows(factors);
    if (skipped > 0) value(merge.head) = std::abs(z(merge.head)) / length;
    merge.left.combine(kept, factors);
  }

  const Band& band_;
  bool is_bidiagonal_;
  // The first and the last element of each right vector, within its part. They are all that the values need.
  Workspace ends_;
  Zeros left_, right_;
  // `z`, and the arrays of one secular equation.
  Workspace numbers_;
  core::Scratch<int64_t> places_;
};

}  // namespace

void diagonalise_symmetric(const Band& band, const Block& vectors) {
  Diagonaliser(band, false, vectors.columns > 0).write_sorted({}, vectors, std::less());
}

void diagonalise_bidiagonal(const Band& band, const Block& left, const Block& right) {
  Diagonaliser(band, true, right.columns > 0).write_sorted(left, right, std::greater());
}

}  // namespace eagre::kernels

// Eigen's solver does these two steps a vector at a time, and waits for memory. Here the reduction reads the
// matrix once for each reflection, and the rotations of many sweeps pass over a strip of the vectors while it
// is in the cache.
#include "kernels/linalg/tridiagonal.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "core/threads/parallel.hpp"

#define EAGRE_SIMD_SOURCE "kernels/linalg/tridiagonal.cpp"
#include "kernels/simd/simd.hpp"
// This follows `simd.hpp`, which chooses the instruction set.
#include "kernels/simd/vector_walk.hpp"

EAGRE_SIMD_BEGIN(eagre::kernels)

// For the rows from `first` on: `a -= u w^T + w u^T`, and then `product += a @ v`, in the upper triangle.
HWY_FLATTEN void update_and_multiply(double* product, const Block& a, int64_t first, const double* u,
                                     const double* w, const double* v) {
  using V = Vec<double>;
  for (int64_t row = first; row < a.rows; ++row) {
    double* const elements = &a(row, 0);
    const V minus_u = V::splat(-u[row]), minus_w = V::splat(-w[row]), own = V::splat(v[row]);
    V sum = V::splat(0);
    for_each_vector<double>(row + 1, a.rows, [=, &sum](const auto& lanes) EAGRE_SIMD_LAMBDA {
      const V element =
          multiply_add(minus_u, lanes.load(w), multiply_add(minus_w, lanes.load(u), lanes.load(elements)));
      lanes.store(elements, element);
      lanes.store(product, multiply_add(element, own, lanes.load(product)));
      sum = multiply_add(element, lanes.load(v), sum);
    });
    elements[row] -= 2 * u[row] * w[row];
    product[row] += elements[row] * v[row] + sum_of_lanes(sum);
  }
}

// Turns each of `count` pairs of neighbouring columns in turn, by the cosines and sines in `turns`. A column
// is `height` adjacent numbers.
HWY_FLATTEN void sweep_columns(double* columns, int64_t height, const double* turns, int64_t count) {
  using V = Vec<double>;
  constexpr int64_t kChains = 4;
  for (double* top = columns; top < columns + height; top += kChains * V::kLanes) {
    V carried[kChains];
    for (int64_t i = 0; i < kChains; ++i) carried[i] = V::load(top + i * V::kLanes);
    double* column = top;
    for (int64_t k = 0; k < count; ++k, column += height) {
      const V cosine = V::splat(turns[2 * k]), sine = V::splat(turns[2 * k + 1]), minus_sine = -sine;
      for (int64_t i = 0; i < kChains; ++i) {
        const V next = V::load(column + height + i * V::kLanes);
        multiply_add(cosine, carried[i], sine * next).store(column + i * V::kLanes);
        carried[i] = multiply_add(minus_sine, carried[i], cosine * next);
      }
    }
    for (int64_t i = 0; i < kChains; ++i) carried[i].store(column + i * V::kLanes);
  }
}

EAGRE_SIMD_END

#if EAGRE_SIMD_ONCE
namespace eagre::kernels {
namespace {

// Beside elements near one, a smaller number counts for nothing, and its square is not a normal number.
constexpr double kNegligible = 1e-150;

// The product of the rotations so far, in strips of rows.
class Rotations {
 public:
  explicit Rotations(int64_t size)
      : size_(size), strips_((size + kHeight - 1) / kHeight), elements_(strips_ * kHeight * size) {
    std::fill_n(elements_.data(), strips_ * kHeight * size, 0);
    for (int64_t i = 0; i < size; ++i) at(i, i) = 1;
  }

  double& at(int64_t row, int64_t column) const {
    return elements_[(row / kHeight * size_ + column) * kHeight + row % kHeight];
  }

  void add_sweep(int64_t first, std::span<const double> turns) {
    sweeps_.push_back({first, std::ssize(turns) / 2});
    turns_.insert(turns_.end(), turns.begin(), turns.end());
    if (std::ssize(turns_) > kWaitingNumbers) apply();
  }

  void apply() {
    core::parallel_for(strips_, core::grain_for(std::ssize(turns_) * 8), [&](int64_t begin, int64_t end) {
      for (int64_t strip = begin; strip < end; ++strip) {
        const double* turns = turns_.data();
        for (const auto& [first, count] : sweeps_) EAGRE_SIMD_BEST(sweep_columns)
        (&at(strip * kHeight, first), kHeight, std::exchange(turns, turns + 2 * count), count);
      }
    });
    sweeps_.clear();
    turns_.clear();
  }

 private:
  // Four of the widest vectors.
  static constexpr int64_t kHeight = 32;
  // These share the second-level cache with a strip.
  static constexpr int64_t kWaitingNumbers = 32768;

  int64_t size_, strips_;
  core::Scratch<double> elements_;
  std::vector<std::pair<int64_t, int64_t>> sweeps_;
  std::vector<double> turns_;
};

// One implicit QR step with Wilkinson's shift, on rows `first` to `last`. It notes the cosine and sine of
// each rotation.
void chase_bulge(const Tridiagonal& matrix, int64_t first, int64_t last, double* turns) {
  const auto& [d, e] = matrix;
  const double gap = (d[last - 1] - d[last]) / 2, corner = e[last - 1];
  double x = d[first] - d[last] +
             corner / (gap + std::copysign(std::sqrt(gap * gap + corner * corner), gap)) * corner;
  double bulge = e[first];
  for (int64_t k = first; k < last; ++k) {
    double radius = std::sqrt(x * x + bulge * bulge);
    if (radius < kNegligible) radius = std::hypot(x, bulge);
    const bool is_turned = radius >= std::numeric_limits<double>::min();
    const double cosine = is_turned ? x / radius : 1, sine = is_turned ? bulge / radius : 0;
    if (k > first) e[k - 1] = radius;
    const double mixed = sine * (d[k + 1] - d[k]) + 2 * cosine * e[k];
    d[k] += sine * mixed;
    d[k + 1] -= sine * mixed;
    x = e[k] = cosine * mixed - e[k];
    if (k + 1 < last) {
      bulge = sine * e[k + 1];
      e[k + 1] *= cosine;
    }
    *turns++ = cosine;
    *turns++ = sine;
  }
}

bool iterate(const Tridiagonal& matrix, Rotations* rotations) {
  // An eigenvalue takes about two sweeps.
  constexpr int64_t kMostSweepsEach = 30;
  const int64_t size = std::ssize(matrix.diagonal);
  const auto is_split = [&](int64_t k) {
    const double neighbours = std::abs(matrix.diagonal[k]) + std::abs(matrix.diagonal[k + 1]);
    return std::abs(matrix.beside[k]) <=
           std::numeric_limits<double>::epsilon() / 2 * neighbours + kNegligible;
  };
  const core::Scratch<double> turns(2 * size);
  for (int64_t last = size - 1, sweeps = 0; last > 0;) {
    int64_t first = last;
    while (first > 0 && !is_split(first - 1)) --first;
    if (first > 0) matrix.beside[first - 1] = 0;
    if (first == last) {
      --last;
      continue;
    }
    if (++sweeps > kMostSweepsEach * size) return false;
    chase_bulge(matrix, first, last, turns.data());
    if (rotations != nullptr)
      rotations->add_sweep(first, {turns.data(), static_cast<size_t>(2 * (last - first))});
  }
  return true;
}

// Makes `x` the vector of the reflection that leaves it one element. Returns that element, and the
// reflection's weight.
std::pair<double, double> make_reflection(double* x, int64_t count) {
  const double head = std::exchange(x[0], 1), tail = std::inner_product(x + 1, x + count, x + 1, 0.0);
  if (tail < kNegligible * kNegligible) return {head, 0};
  const double image = -std::copysign(std::sqrt(head * head + tail), head);
  for (int64_t i = 1; i < count; ++i) x[i] /= head - image;
  return {image, (image - head) / image};
}

}  // namespace

void tridiagonalise(const Tridiagonal& result, std::span<double> weights, const Block& a) {
  const int64_t size = a.rows;
  const Workspace vectors(2, size);
  // The update of the last reflection, `a -= u w^T + w u^T`, is made while the next one reads the matrix.
  double *w = &vectors(0, 0), *next = &vectors(1, 0);
  std::fill_n(w, size, 0);
  const double* u = w;
  for (int64_t k = 0; k < size; ++k) {
    double* const v = &a(k, 0);
    for (int64_t i = k; i < size; ++i) v[i] -= u[k] * w[i] + w[k] * u[i];
    result.diagonal[k] = v[k];
    const int64_t first = k + 1, count = size - first;
    if (count == 0) break;
    std::tie(result.beside[k], weights[k]) = make_reflection(v + first, count);
    std::fill_n(next + first, count, 0);
    EAGRE_SIMD_BEST(update_and_multiply)(next, a, first, u, w, v);
    const double along = weights[k] / 2 * std::inner_product(v + first, v + size, next + first, 0.0);
    for (int64_t i = first; i < size; ++i) next[i] = weights[k] * (next[i] - along * v[i]);
    u = v;
    std::swap(w, next);
  }
}

bool diagonalise(const Tridiagonal& matrix, const Block* vectors) {
  const int64_t size = std::ssize(matrix.diagonal);
  std::optional<Rotations> rotations;
  if (vectors != nullptr) rotations.emplace(size);
  if (!iterate(matrix, rotations ? &*rotations : nullptr)) return false;
  if (rotations) {
    rotations->apply();
    std::vector<int64_t> order(size);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](int64_t i) { return std::pair(matrix.diagonal[i], i); });
    for (int64_t column = 0; column < size; ++column) {
      for (int64_t row = 0; row < size; ++row) (*vectors)(row, column) = rotations->at(row, order[column]);
    }
  }
  std::ranges::sort(matrix.diagonal);
  return true;
}

}  // namespace eagre::kernels
#endif

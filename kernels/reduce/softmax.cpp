#include "kernels/reduce/softmax.hpp"

#include <algorithm>
#include <cmath>

#include "core/shape.hpp"
#include "core/threads/parallel.hpp"

#define EAGRE_SIMD_SOURCE "kernels/reduce/softmax.cpp"
#include "kernels/simd/simd.hpp"
#include "kernels/simd/vector_math.hpp"
#include "kernels/simd/vector_walk.hpp"

EAGRE_SIMD_BEGIN(eagre::kernels)

constexpr double kLowest = -std::numeric_limits<double>::infinity();

// As `load`, with lanes beyond the end of the run that lose to every number.
template <class T>
HWY_INLINE Vec<T> load_candidates(AllLanes<T> lanes, const T* run) {
  return lanes.load(run);
}
template <class T>
HWY_INLINE Vec<T> load_candidates(SomeLanes<T> lanes, const T* run) {
  return choose(first_lanes<T>(lanes.count), lanes.load(run), kLowest);
}

// NaN may be lost here. It still reaches every result, through the sum of the exponentials.
template <class T>
HWY_INLINE T largest_of(const T* row, int64_t length) {
  Vec<T> largest = Vec<T>::splat(kLowest);
  for_each_vector<T>(0, length, [&](auto lanes) EAGRE_SIMD_LAMBDA {
    largest = larger(largest, load_candidates(lanes, row));
  });
  return largest_lane(largest);
}

template <class T>
Normalizer<T> row_normalizer(const T* row, int64_t length) {
  const T largest = largest_of(row, length);
  Vec<T> sum = Vec<T>::splat(0);
  for_each_vector<T>(0, length, [&](auto lanes) EAGRE_SIMD_LAMBDA {
    sum = sum + lanes.clear_rest(exp(lanes.load(row) - largest));
  });
  return {largest, std::log(sum_of_lanes(sum))};
}

template <class T>
void row_probabilities(T* result, const T* row, int64_t length, Normalizer<T> normalizer, T scale) {
  for_each_vector<T>(0, length, [&](auto lanes) EAGRE_SIMD_LAMBDA {
    lanes.store(result, exp(lanes.load(row) - normalizer.largest - normalizer.log_sum) * scale);
  });
}

template <class T>
void softmax_row(T* y, const T* x, int64_t length, bool is_log) {
  if (is_log) {
    const Normalizer<T> normalizer = row_normalizer(x, length);
    return for_each_vector<T>(0, length, [&](auto lanes) EAGRE_SIMD_LAMBDA {
      lanes.store(y, lanes.load(x) - normalizer.largest - normalizer.log_sum);
    });
  }
  const T largest = largest_of(x, length);
  Vec<T> sum = Vec<T>::splat(0);
  for_each_vector<T>(0, length, [&](auto lanes) EAGRE_SIMD_LAMBDA {
    const Vec<T> power = exp(lanes.load(x) - largest);
    lanes.store(y, power);
    sum = sum + lanes.clear_rest(power);
  });
  const T scale = 1 / sum_of_lanes(sum);
  for_each_vector<T>(0, length, [&](auto lanes) EAGRE_SIMD_LAMBDA { lanes.store(y, lanes.load(y) * scale); });
}

// The gradient takes one sum of these terms along each distribution.
template <class T>
HWY_INLINE Vec<T> gradient_term(Vec<T> dy, Vec<T> y, bool is_log) {
  return is_log ? dy : dy * y;
}

template <class T>
HWY_INLINE Vec<T> gradient_from_sum(Vec<T> dy, Vec<T> y, Vec<T> sum, bool is_log) {
  return is_log ? dy - exp(y) * sum : y * (dy - sum);
}

template <class T>
void gradient_row(T* dx, const T* dy, const T* y, int64_t length, bool is_log) {
  Vec<T> sum = Vec<T>::splat(0);
  for_each_vector<T>(0, length, [&](auto lanes) EAGRE_SIMD_LAMBDA {
    sum = sum + gradient_term(lanes.load(dy), lanes.load(y), is_log);
  });
  sum = Vec<T>::splat(sum_of_lanes(sum));
  for_each_vector<T>(0, length, [&](auto lanes) EAGRE_SIMD_LAMBDA {
    lanes.store(dx, gradient_from_sum(lanes.load(dy), lanes.load(y), sum, is_log));
  });
}

// Calls `body(lanes, offset, slot)` for each vector of each row of a band. `slot` numbers the vectors of a
// row.
template <class T, class Body>
HWY_INLINE void for_each_in_band(const SoftmaxShape& shape, int64_t columns, const Body& body) {
  for (int64_t offset = 0; offset < shape.length * shape.inner; offset += shape.inner)
    for_each_vector<T>(
        0, columns, [&](auto lanes) EAGRE_SIMD_LAMBDA { body(lanes, offset, lanes.start / Vec<T>::kLanes); });
}

template <class T>
void softmax_band(T* y, const T* x, const SoftmaxShape& shape, int64_t columns, bool is_log) {
  using V = Vec<T>;
  const int64_t slots = core::ceil_div(columns, V::kLanes);
  V largest[kSoftmaxBand / V::kLanes];
  V sums[kSoftmaxBand / V::kLanes];
  for (int64_t slot = 0; slot < slots; ++slot) {
    largest[slot] = V::splat(kLowest);
    sums[slot] = V::splat(0);
  }
  for_each_in_band<T>(shape, columns, [&](auto lanes, int64_t offset, int64_t slot) EAGRE_SIMD_LAMBDA {
    largest[slot] = larger(largest[slot], lanes.load(x + offset));
  });
  for_each_in_band<T>(shape, columns, [&](auto lanes, int64_t offset, int64_t slot) EAGRE_SIMD_LAMBDA {
    const V shifted = lanes.load(x + offset) - largest[slot];
    const V power = exp(shifted);
    sums[slot] = sums[slot] + power;
    lanes.store(y + offset, is_log ? shifted : power);
  });
  for (int64_t slot = 0; slot < slots; ++slot) sums[slot] = is_log ? log(sums[slot]) : 1 / sums[slot];
  for_each_in_band<T>(shape, columns, [&](auto lanes, int64_t offset, int64_t slot) EAGRE_SIMD_LAMBDA {
    const V values = lanes.load(y + offset);
    lanes.store(y + offset, is_log ? values - sums[slot] : values * sums[slot]);
  });
}

template <class T>
void gradient_band(T* dx, const T* dy, const T* y, const SoftmaxShape& shape, int64_t columns, bool is_log) {
  using V = Vec<T>;
  V sums[kSoftmaxBand / V::kLanes];
  for (V& sum : sums) sum = V::splat(0);
  for_each_in_band<T>(shape, columns, [&](auto lanes, int64_t offset, int64_t slot) EAGRE_SIMD_LAMBDA {
    sums[slot] = sums[slot] + gradient_term(lanes.load(dy + offset), lanes.load(y + offset), is_log);
  });
  for_each_in_band<T>(shape, columns, [&](auto lanes, int64_t offset, int64_t slot) EAGRE_SIMD_LAMBDA {
    lanes.store(dx + offset,
                gradient_from_sum(lanes.load(dy + offset), lanes.load(y + offset), sums[slot], is_log));
  });
}

EAGRE_SIMD_END

#if EAGRE_SIMD_ONCE
namespace eagre::kernels {
namespace {

// Calls `body(offset, columns)` for each band of adjacent distributions.
template <class Body>
void for_each_band(const SoftmaxShape& shape, const Body& body) {
  const int64_t bands = core::ceil_div(shape.inner, kSoftmaxBand);
  const int64_t grain = softmax_grain(shape.length * std::min(shape.inner, kSoftmaxBand));
  core::parallel_for(shape.outer * bands, grain, [&](int64_t begin, int64_t end) {
    for (int64_t outer = begin / bands, band = begin % bands; begin < end; ++outer, band = 0) {
      for (; band < bands && begin < end; ++band, ++begin) {
        const int64_t column = band * kSoftmaxBand;
        body(outer * shape.length * shape.inner + column, std::min(kSoftmaxBand, shape.inner - column));
      }
    }
  });
}

}  // namespace

int64_t softmax_grain(int64_t length) {
  // An exponential takes about four simple passes, and the sums across a vector as long as 32 more elements.
  return core::grain_for(4 * (length + 32));
}

template <class T>
void softmax(T* y, const T* x, const SoftmaxShape& shape, bool is_log) {
  const auto row = EAGRE_SIMD_BEST(softmax_row<T>);
  const auto band = EAGRE_SIMD_BEST(softmax_band<T>);
  for_each_band(shape, [&](int64_t at, int64_t columns) {
    shape.inner == 1 ? row(y + at, x + at, shape.length, is_log)
                     : band(y + at, x + at, shape, columns, is_log);
  });
}

template <class T>
void softmax_gradient(T* dx, const T* dy, const T* y, const SoftmaxShape& shape, bool is_log) {
  const auto row = EAGRE_SIMD_BEST(gradient_row<T>);
  const auto band = EAGRE_SIMD_BEST(gradient_band<T>);
  for_each_band(shape, [&](int64_t at, int64_t columns) {
    shape.inner == 1 ? row(dx + at, dy + at, y + at, shape.length, is_log)
                     : band(dx + at, dy + at, y + at, shape, columns, is_log);
  });
}

template <class T>
Normalizer<T> normalizer_of(const T* row, int64_t length) {
  return EAGRE_SIMD_BEST(row_normalizer<T>)(row, length);
}

template <class T>
void scaled_probabilities(T* result, const T* row, int64_t length, Normalizer<T> normalizer, T scale) {
  EAGRE_SIMD_BEST(row_probabilities<T>)(result, row, length, normalizer, scale);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type.
#define EAGRE_INSTANTIATE_SOFTMAX(T)                                                 \
  template void softmax(T*, const T*, const SoftmaxShape&, bool);                    \
  template void softmax_gradient(T*, const T*, const T*, const SoftmaxShape&, bool); \
  template Normalizer<T> normalizer_of(const T*, int64_t);                           \
  template void scaled_probabilities(T*, const T*, int64_t, Normalizer<T>, T);
// NOLINTEND(bugprone-macro-parentheses)
EAGRE_INSTANTIATE_SOFTMAX(float)
EAGRE_INSTANTIATE_SOFTMAX(double)
#undef EAGRE_INSTANTIATE_SOFTMAX

}  // namespace eagre::kernels
#endif

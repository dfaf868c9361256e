#include "kernels/pool/pool.hpp"

#include <algorithm>
#include <cstring>

#include "core/dispatch.hpp"
#include "core/tensor_impl.hpp"
#include "core/threads/parallel.hpp"
#include "eagre/runtime.hpp"
#include "kernels/pool/pool_walk.hpp"

#define EAGRE_SIMD_SOURCE "kernels/pool/pool.cpp"
#include "kernels/simd/simd.hpp"
#include "kernels/simd/vector_walk.hpp"

EAGRE_SIMD_BEGIN(eagre::kernels)

// Places are held as floats while in a vector, so that one mask selects both a value and its place.
template <class T, class Place, class Lanes>
HWY_INLINE void store_places(Place* winners, Lanes lanes, Vec<T> places) {
  if constexpr (std::is_same_v<Lanes, AllLanes<float>> && sizeof(Place) == 1) {
    const hn::RebindToSigned<typename Vec<T>::Tag> words;
    const hn::Rebind<uint8_t, typename Vec<T>::Tag> bytes;
    hn::StoreU(hn::DemoteTo(bytes, hn::ConvertTo(words, places.raw)), bytes, winners + lanes.start);
  } else {
    T values[Vec<T>::kLanes];
    places.store(values);
    for (int64_t i = 0; i < lanes.count; ++i) winners[lanes.start + i] = static_cast<Place>(values[i]);
  }
}

template <class T, class Place, class Lanes>
HWY_INLINE Vec<T> load_places(const Place* winners, Lanes lanes) {
  if constexpr (std::is_same_v<Lanes, AllLanes<float>> && sizeof(Place) == 1) {
    const hn::RebindToSigned<typename Vec<T>::Tag> words;
    const hn::Rebind<uint8_t, typename Vec<T>::Tag> bytes;
    return {
        hn::ConvertTo(typename Vec<T>::Tag(), hn::PromoteTo(words, hn::LoadU(bytes, winners + lanes.start)))};
  } else {
    T values[Vec<T>::kLanes] = {};
    for (int64_t i = 0; i < lanes.count; ++i) values[i] = static_cast<T>(winners[lanes.start + i]);
    return Vec<T>::load(values);
  }
}

template <class S, class Place>
HWY_FLATTEN void take_maxima(S* y, Place* winners, const S* x, const PoolPart& part) {
  using T = core::Wide<S>;
  using V = Vec<T>;
  for (PoolWalk walk(part); walk.next();) {
    const auto body = [window = x + walk.input(), taps = walk.taps(), maxima = y + walk.output(),
                       places = winners + walk.output()](auto lanes) EAGRE_SIMD_LAMBDA {
      V best = V::splat(-std::numeric_limits<double>::infinity());
      V winner = V::splat(0);
      V place = V::splat(0);
      for (const int64_t tap : taps) {
        const V value = lanes.load(window + tap);
        const auto wins = (value > best) | is_nan(value);
        best = choose(wins, value, best);
        winner = choose(wins, place, winner);
        place = place + 1;
      }
      lanes.store(maxima, best);
      store_places(places, lanes, winner);
    };
    for_each_vector<T>(part.first_channel, part.end_channel, body);
  }
}

template <class S, class Place>
HWY_FLATTEN void add_to_winners(S* dx, const S* dy, const Place* winners, const PoolPart& part) {
  using T = core::Wide<S>;
  using V = Vec<T>;
  for (PoolWalk walk(part); walk.next();) {
    const auto body = [window = dx + walk.input(), taps = walk.taps(), gradients = dy + walk.output(),
                       places = winners + walk.output()](auto lanes) EAGRE_SIMD_LAMBDA {
      const V gradient = lanes.load(gradients);
      V distance = load_places<T>(places, lanes);
      for (const int64_t tap : taps) {
        lanes.store(window + tap, lanes.load(window + tap) + choose(distance == 0, gradient, 0));
        distance = distance - 1;
      }
    };
    for_each_vector<T>(part.first_channel, part.end_channel, body);
  }
}

template <class T>
void max_pool_part(T* y, const Tensor& winners, const T* x, const PoolPart& part) {
  if (winners.dtype() == kUInt8) return take_maxima(y, core::data<uint8_t>(winners), x, part);
  take_maxima(y, core::data<int32_t>(winners), x, part);
}

template <class T>
void max_pool_gradient_part(T* dx, const T* dy, const Tensor& winners, const PoolPart& part) {
  if (winners.dtype() == kUInt8) return add_to_winners(dx, dy, core::data<uint8_t>(winners), part);
  add_to_winners(dx, dy, core::data<int32_t>(winners), part);
}

template <class T>
HWY_FLATTEN void take_averages(T* y, const T* x, const PoolPart& part) {
  for (PoolWalk walk(part); walk.next();) {
    const auto body = [window = x + walk.input(), taps = walk.taps(), averages = y + walk.output(),
                       divisor = static_cast<double>(walk.divisor())](auto lanes) EAGRE_SIMD_LAMBDA {
      Vec<T> sum = Vec<T>::splat(0);
      for (const int64_t tap : taps) sum = sum + lanes.load(window + tap);
      lanes.store(averages, sum / divisor);
    };
    for_each_vector<T>(part.first_channel, part.end_channel, body);
  }
}

template <class T>
HWY_FLATTEN void add_shares(T* dx, const T* dy, const PoolPart& part) {
  for (PoolWalk walk(part); walk.next();) {
    const auto body = [window = dx + walk.input(), taps = walk.taps(), gradients = dy + walk.output(),
                       divisor = static_cast<double>(walk.divisor())](auto lanes) EAGRE_SIMD_LAMBDA {
      const Vec<T> share = lanes.load(gradients) / divisor;
      for (const int64_t tap : taps) lanes.store(window + tap, lanes.load(window + tap) + share);
    };
    for_each_vector<T>(part.first_channel, part.end_channel, body);
  }
}

EAGRE_SIMD_END

#if EAGRE_SIMD_ONCE
namespace eagre::kernels {
namespace {

using core::data;
using core::impl;
using PartKernel = core::FunctionRef<void(const PoolPart&)>;

// Two threads that write bands of this many channels share no cache line.
constexpr int64_t kChannelsPerLine = 16;

int64_t rows_per_sample(const PoolGeometry& geometry) {
  return std::ssize(geometry[0].windows) * std::ssize(geometry[1].windows);
}

int64_t pixels_per_sample(const PoolGeometry& geometry) {
  return geometry[0].input_size * geometry[1].input_size * geometry[2].input_size;
}

// For kernels that write the output, whose rows are independent.
void split_rows(const Tensor& y, const PoolGeometry& geometry, PartKernel kernel) {
  if (impl(y).numel == 0) return;
  const int64_t channels = impl(y).sizes[1];
  const int64_t rows = rows_per_sample(geometry);
  core::parallel_for(impl(y).sizes[0] * rows, core::grain_for(pixels_per_sample(geometry) * channels / rows),
                     [&](int64_t begin, int64_t end) {
                       kernel({geometry, channels, begin, end, 0, channels});
                     });
}

template <class T>
void clear_run(T* run, int64_t count) {
  std::memset(static_cast<void*>(run), 0, static_cast<size_t>(count) * sizeof(T));
}

// For kernels that add to the input's gradient, where windows overlap. Each sample is cleared just before its
// turn, so that it is still in cache.
template <class T>
void split_samples(const Tensor& dx, const PoolGeometry& geometry, PartKernel kernel) {
  if (impl(dx).numel == 0) return;
  const int64_t samples = impl(dx).sizes[0];
  const int64_t channels = impl(dx).sizes[1];
  const int64_t pixels = pixels_per_sample(geometry);
  const int64_t rows = geometry[2].windows.empty() ? 0 : rows_per_sample(geometry);
  const int64_t lines = core::ceil_div(channels, kChannelsPerLine);
  const int64_t band = core::ceil_div(lines, core::ceil_div(get_num_threads(), samples)) * kChannelsPerLine;
  const int64_t bands = core::ceil_div(channels, band);
  core::parallel_for(
      samples * bands, core::grain_for(pixels * channels / bands), [&](int64_t begin, int64_t end) {
        for (int64_t task = begin; task < end; ++task) {
          const int64_t sample = task / bands;
          const int64_t first = task % bands * band;
          const int64_t count = std::min(band, channels - first);
          T* start = data<T>(dx) + sample * pixels * channels + first;
          if (bands == 1) clear_run(start, pixels * channels);
          for (int64_t i = 0; bands > 1 && i < pixels; ++i) clear_run(start + i * channels, count);
          kernel({geometry, channels, sample * rows, (sample + 1) * rows, first, first + count});
        }
      });
}

}  // namespace

void max_pool(const Tensor& y, const Tensor& winners, const Tensor& x, const PoolGeometry& geometry) {
  core::visit_float_or_bfloat16("max_pool", impl(x).dtype, [&]<class T>() {
    const auto kernel = EAGRE_SIMD_BEST(max_pool_part<T>);
    split_rows(y, geometry, [&](const PoolPart& part) { kernel(data<T>(y), winners, data<T>(x), part); });
  });
}

void max_pool_gradient(const Tensor& dx, const Tensor& dy, const Tensor& winners,
                       const PoolGeometry& geometry) {
  core::visit_float_or_bfloat16("max_pool", impl(dy).dtype, [&]<class T>() {
    const auto kernel = EAGRE_SIMD_BEST(max_pool_gradient_part<T>);
    split_samples<T>(dx, geometry,
                     [&](const PoolPart& part) { kernel(data<T>(dx), data<T>(dy), winners, part); });
  });
}

void max_pool_indices(const Tensor& indices, const Tensor& winners, const PoolGeometry& geometry) {
  const int64_t pixels = pixels_per_sample(geometry);
  const bool is_narrow = winners.dtype() == kUInt8;
  const auto place = [&](int64_t i) {
    return is_narrow ? data<uint8_t>(winners)[i] : data<int32_t>(winners)[i];
  };
  split_rows(indices, geometry, [&](const PoolPart& part) {
    // A walk over one channel counts pixels.
    for (PoolWalk walk({geometry, 1, part.first_row, part.end_row, 0, 1}); walk.next();) {
      const int64_t start = walk.input() % pixels;
      for (int64_t i = walk.output() * part.channels; i < (walk.output() + 1) * part.channels; ++i)
        data<int64_t>(indices)[i] = walk.taps().empty() ? -1 : start + walk.taps()[place(i)];
    }
  });
}

void average_pool(const Tensor& y, const Tensor& x, const PoolGeometry& geometry) {
  core::visit_float("avg_pool", impl(x).dtype, [&]<class T>() {
    const auto kernel = EAGRE_SIMD_BEST(take_averages<T>);
    split_rows(y, geometry, [&](const PoolPart& part) { kernel(data<T>(y), data<T>(x), part); });
  });
}

void average_pool_gradient(const Tensor& dx, const Tensor& dy, const PoolGeometry& geometry) {
  core::visit_float("avg_pool", impl(dy).dtype, [&]<class T>() {
    const auto kernel = EAGRE_SIMD_BEST(add_shares<T>);
    split_samples<T>(dx, geometry, [&](const PoolPart& part) { kernel(data<T>(dx), data<T>(dy), part); });
  });
}

}  // namespace eagre::kernels
#endif

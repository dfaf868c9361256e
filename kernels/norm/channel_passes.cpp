#include "kernels/norm/channel_passes.hpp"

#include "core/memory/allocator.hpp"
#include "core/tensor_impl.hpp"
#include "core/threads/parallel.hpp"

#define EAGRE_SIMD_SOURCE "kernels/norm/channel_passes.cpp"
#include "kernels/simd/simd.hpp"
#include "kernels/simd/vector_walk.hpp"
// This needs `Vec`.
#include "kernels/norm/norm_sums.hpp"

EAGRE_SIMD_BEGIN(eagre::kernels)

// Rows that stay in registers, between one load and store of the sums or one load of the coefficients.
constexpr int64_t kRowsTogether = 8;

// Such a group is read down its columns, which the processor does not foresee. So with each vector of
// columns, as much of the rows to come is asked for, in order and at least this many elements ahead.
constexpr int64_t kFetchedAhead = 512;

template <class S>
HWY_INLINE void fetch_ahead(const S* rows, int64_t stride, int64_t column) {
  const S* share = rows + std::max(kRowsTogether * stride, kFetchedAhead) + kRowsTogether * column;
  for (int64_t i = 0; i < kRowsTogether * Vec<core::Wide<S>>::kLanes; i += core::kAlignment / sizeof(S))
    __builtin_prefetch(share + i);
}

template <class S, class T = core::Wide<S>>
HWY_FLATTEN NormSums sum_channel_run(const S* x, T centre, const S* dy, int64_t count) {
  if (dy == nullptr) return deviation_sums(x, count, centre);
  return norm_sums<T>(count, [=](LaneSums<T>& sums, auto lanes)
                                 EAGRE_SIMD_LAMBDA { sums.add(lanes.load(dy), lanes.load(x) - centre); });
}

// Sums `columns` channels down `rows` rows that lie `stride` apart, into two runs that also do.
template <class S, class T = core::Wide<S>>
HWY_FLATTEN void sum_channel_columns(T* sums, const S* x, const T* centre, const S* dy, int64_t rows,
                                     int64_t stride, int64_t columns) {
  std::fill_n(sums, columns, T{0});
  std::fill_n(sums + stride, columns, T{0});
  for (int64_t first = 0; first < rows; first += kRowsTogether) {
    const int64_t end = std::min(rows, first + kRowsTogether) * stride;
    for_each_vector<T>(0, columns, [=](auto lanes) EAGRE_SIMD_LAMBDA {
      if (columns == stride) {
        fetch_ahead(x + first * stride, stride, lanes.start);
        if (dy != nullptr) fetch_ahead(dy + first * stride, stride, lanes.start);
      }
      const Vec<T> middle = lanes.load(centre);
      LaneSums<T> part = zero_sums<T>();
      for (int64_t at = first * stride; at < end; at += stride) {
        const Vec<T> deviation = lanes.load(x + at) - middle;
        part.add(dy == nullptr ? deviation : lanes.load(dy + at), deviation);
      }
      lanes.store(sums, lanes.load(sums) + part.plain);
      lanes.store(sums + stride, lanes.load(sums + stride) + part.weighted);
    });
  }
}

// Maps the runs from `begin` to `end`, each of which holds one channel of one row.
template <class S, class T = core::Wide<S>>
HWY_FLATTEN void map_runs(S* result, const ChannelLayout& layout, ChannelMap<S> map, int64_t begin,
                          int64_t end) {
  for (int64_t run = begin; run < end; ++run) {
    const int64_t channel = run / (layout.rows * layout.channels) * layout.channels + run % layout.channels;
    const T centre = map.centre[channel];
    const Vec<T> scale = Vec<T>::splat(map.scale[channel]);
    const Vec<T> shift = Vec<T>::splat(map.shift[channel]);
    const Vec<T> dy_scale = Vec<T>::splat(map.dy == nullptr ? 0 : map.dy_scale[channel]);
    for_each_vector<T>(run * layout.inner, (run + 1) * layout.inner, [=](auto lanes) EAGRE_SIMD_LAMBDA {
      const Vec<T> y = multiply_add(lanes.load(map.x) - centre, scale, shift);
      lanes.store(result, map.dy == nullptr ? y : multiply_add(lanes.load(map.dy), dy_scale, y));
    });
  }
}

// Maps the channels-last rows from `begin` to `end`, counted through all sets.
template <class S, class T = core::Wide<S>>
HWY_FLATTEN void map_rows(S* result, const ChannelLayout& layout, ChannelMap<S> map, int64_t begin,
                          int64_t end) {
  const int64_t stride = layout.channels;
  for (int64_t set = begin / layout.rows; begin < end;) {
    const int64_t set_end = (set + 1) * layout.rows;
    const int64_t stop = std::min({end, set_end, begin + kRowsTogether});
    for_each_vector<T>(0, stride, [=](auto lanes) EAGRE_SIMD_LAMBDA {
      fetch_ahead(map.x + begin * stride, stride, lanes.start);
      if (map.dy != nullptr) fetch_ahead(map.dy + begin * stride, stride, lanes.start);
      const Vec<T> centre = lanes.load(map.centre + set * stride);
      const Vec<T> scale = lanes.load(map.scale + set * stride);
      const Vec<T> shift = lanes.load(map.shift + set * stride);
      const Vec<T> dy_scale = map.dy == nullptr ? scale : lanes.load(map.dy_scale + set * stride);
      for (int64_t at = begin * stride; at < stop * stride; at += stride) {
        const Vec<T> y = multiply_add(lanes.load(map.x + at) - centre, scale, shift);
        lanes.store(result + at, map.dy == nullptr ? y : multiply_add(lanes.load(map.dy + at), dy_scale, y));
      }
    });
    begin = stop;
    if (begin == set_end) ++set;
  }
}

EAGRE_SIMD_END

#if EAGRE_SIMD_ONCE
namespace eagre::kernels {
namespace {

// Channels-last rows are summed in the input's precision down blocks of this height, and then in double.
constexpr int64_t kBlockRows = 256;
// The channels that one task sums, so that a short and wide input is shared out too.
constexpr int64_t kBandChannels = 256;

template <class T>
const T* advanced(const T* optional, int64_t offset) {
  return optional == nullptr ? nullptr : optional + offset;
}

template <class S, class T = core::Wide<S>>
void sum_row_major(NormSums* totals, const ChannelLayout& layout, const S* x, const T* centre, const S* dy) {
  const auto kernel = EAGRE_SIMD_BEST(sum_channel_run<S>);
  const int64_t grain = core::grain_for(layout.rows * layout.inner);
  core::parallel_for(layout.sets * layout.channels, grain, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      int64_t at = (i / layout.channels * layout.rows * layout.channels + i % layout.channels) * layout.inner;
      for (int64_t row = 0; row < layout.rows; ++row, at += layout.channels * layout.inner)
        totals[i] += kernel(x + at, centre[i], advanced(dy, at), layout.inner);
    }
  });
}

template <class S, class T = core::Wide<S>>
void sum_channels_last(NormSums* totals, const ChannelLayout& layout, const S* x, const T* centre,
                       const S* dy) {
  const auto kernel = EAGRE_SIMD_BEST(sum_channel_columns<S>);
  const int64_t channels = layout.channels;
  const int64_t blocks = core::ceil_div(layout.rows, kBlockRows);
  const int64_t bands = core::ceil_div(channels, kBandChannels);
  const core::Scratch<T> partial(layout.sets * blocks * 2 * channels);
  const int64_t grain =
      core::grain_for(std::min(layout.rows, kBlockRows) * std::min(channels, kBandChannels));
  core::parallel_for(layout.sets * blocks * bands, grain, [&](int64_t begin, int64_t end) {
    for (int64_t task = begin; task < end; ++task) {
      const int64_t column = task % bands * kBandChannels;
      const int64_t row = task / bands % blocks * kBlockRows;
      const int64_t set = task / bands / blocks;
      const int64_t at = (set * layout.rows + row) * channels + column;
      kernel(&partial[task / bands * 2 * channels + column], x + at, centre + set * channels + column,
             advanced(dy, at), std::min(kBlockRows, layout.rows - row), channels,
             std::min(kBandChannels, channels - column));
    }
  });
  for (int64_t block = 0; block < layout.sets * blocks; ++block) {
    NormSums* sums = totals + block / blocks * channels;
    const T* part = &partial[block * 2 * channels];
    for (int64_t c = 0; c < channels; ++c) sums[c] += {part[c], part[channels + c]};
  }
}

}  // namespace

ChannelLayout::ChannelLayout(const Tensor& x, int64_t set_count)
    : sets(set_count),
      channels(core::impl(x).sizes[1]),
      inner(core::impl(x).contiguous ? core::product(IntArrayRef(core::impl(x).sizes).slice(2)) : 1),
      rows(core::impl(x).numel / (sets * channels * inner)) {}

template <class S>
std::vector<NormSums> channel_sums(const ChannelLayout& layout, const S* x, const core::Wide<S>* centre,
                                   const S* dy) {
  std::vector<NormSums> totals(layout.sets * layout.channels);
  (layout.inner == 1 ? sum_channels_last<S> : sum_row_major<S>)(totals.data(), layout, x, centre, dy);
  return totals;
}

template <class S>
void map_channels(S* result, const ChannelLayout& layout, const ChannelMap<S>& map) {
  const bool by_rows = layout.inner == 1;
  const auto kernel = by_rows ? EAGRE_SIMD_BEST(map_rows<S>) : EAGRE_SIMD_BEST(map_runs<S>);
  core::parallel_for(layout.sets * layout.rows * (by_rows ? 1 : layout.channels),
                     core::grain_for(by_rows ? layout.channels : layout.inner),
                     [&](int64_t begin, int64_t end) { kernel(result, layout, map, begin, end); });
}

template std::vector<NormSums> channel_sums(const ChannelLayout&, const float*, const float*, const float*);
template std::vector<NormSums> channel_sums(const ChannelLayout&, const double*, const double*,
                                            const double*);
template std::vector<NormSums> channel_sums(const ChannelLayout&, const core::BFloat16*, const float*,
                                            const core::BFloat16*);
template void map_channels(core::BFloat16*, const ChannelLayout&, const ChannelMap<core::BFloat16>&);
template void map_channels(float*, const ChannelLayout&, const ChannelMap<float>&);
template void map_channels(double*, const ChannelLayout&, const ChannelMap<double>&);

}  // namespace eagre::kernels
#endif

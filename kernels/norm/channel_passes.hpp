// The two passes over memory that normalising channels takes, for float, double and bfloat16.
#pragma once

#include <vector>

#include "core/half.hpp"
#include "kernels/norm/norm.hpp"

namespace eagre::kernels {

/// Memory seen as [sets, rows, channels, inner]. Channels-last memory has an `inner` of 1.
struct ChannelLayout {
  /// `x` is row-major or channels-last, and its batch is divided into `set_count` sets.
  ChannelLayout(const Tensor& x, int64_t set_count);

  int64_t sets;
  int64_t channels;
  int64_t inner;
  int64_t rows;
};

/// The sums for each set and channel. The terms are `dy`, or where that is null the deviations themselves.
/// The order of additions depends on the sizes alone.
template <class S>
std::vector<NormSums> channel_sums(const ChannelLayout& layout, const S* x, const core::Wide<S>* centre,
                                   const S* dy);

/// `(x - centre) * scale + shift`, plus `dy * dy_scale` if given, with coefficients for each set and channel.
template <class S>
struct ChannelMap {
  using T = core::Wide<S>;

  const S* x;
  const T* centre;
  const T* scale;
  const T* shift;
  const S* dy = nullptr;
  const T* dy_scale = nullptr;
};

/// `result` may be the very memory of `dy`.
template <class S>
void map_channels(S* result, const ChannelLayout& layout, const ChannelMap<S>& map);

}  // namespace eagre::kernels

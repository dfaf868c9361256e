// The one form to which Eagre's own methods reduce every pass of a convolution, and those methods.
#pragma once

#include <vector>

#include "kernels/convolution/convolution.hpp"
#include "kernels/convolution/lattice.hpp"

namespace eagre::kernels {

/// Each pixel of `result` is a patch of `source` times `filter`, plus the optional `bias`.
struct Correlation {
  Images source;
  /// A view of the weight as [groups, depth, height, width, channels read, channels written].
  Tensor filter;
  Images result;
  Tensor bias;
  /// From `source` to `result`. A dilation may be negative, and a kernel empty.
  ConvolutionAxes axes;
  /// Each channel is computed from its own alone. The filter then has one group, which reads one channel.
  bool is_depthwise = false;
  /// The pass reads `result` as a gradient, and writes that of the filter.
  bool writes_filter = false;

  int64_t groups() const { return filter.size(0); }
  int64_t channels_read() const { return filter.size(-2); }
  int64_t channels_written() const { return filter.size(-1); }
  int64_t flops() const { return 2 * result.pixels.count() * filter.numel(); }
};

/// The correlations that make up a convolution whose operands are not empty. There is one, except for the
/// input gradient under a stride, which has one for each phase of the stride.
std::vector<Correlation> correlations_of(const Convolution& convolution);

/// Matrix products that read their patches in place. It serves every shape, in float32 and float64.
void correlate_directly(const Correlation& correlation);

/// Whether it writes so few channels that the direct method lays those it reads across the lanes instead.
bool is_narrow(const Correlation& correlation);

/// Whether Winograd's method applies, and is expected to be clearly the faster.
bool suits_winograd(const Correlation& correlation);

/// For float32, one group, and heights and widths that are not dilated. The method spreads a NaN or an
/// infinity over a whole tile, so it gives up and returns false on meeting one.
bool correlate_by_winograd(const Correlation& correlation);

}  // namespace eagre::kernels

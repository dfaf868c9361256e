#include "kernels/convolution/convolution.hpp"

#include <algorithm>

#include "core/tensor_impl.hpp"
#include "kernels/convolution/correlation.hpp"
#include "kernels/loop/copy.hpp"

namespace eagre::kernels {
namespace {

// oneDNN takes milliseconds to generate code for a new shape, so it gets only what takes as long to run.
constexpr int64_t kOnednnFlops = 200'000'000;
// A depthwise convolution waits for memory, and takes as long with fewer.
constexpr int64_t kOnednnDepthwiseFlops = 10'000'000;
// With fewer channels than this oneDNN falls behind the direct method.
constexpr int64_t kOnednnChannels = 16;
// Beyond 3x3 its depthwise passes are no faster, and its weight gradient is several times slower.
constexpr int64_t kOnednnDepthwiseTaps = 9;

// Outside depthwise convolutions, oneDNN's channels-last weight gradients and its input gradients under a
// stride are far from the machine's peak.
bool suits_onednn(const Convolution& convolution, const std::vector<Correlation>& parts) {
  const ConvolutionShape& shape = convolution.shape;
  if (convolution.x.dtype() != kFloat32 || suits_winograd(parts[0])) return false;
  if (parts[0].is_depthwise)
    return shape.flops() >= kOnednnDepthwiseFlops && shape.taps() <= kOnednnDepthwiseTaps;
  return !parts[0].writes_filter && parts.size() == 1 && shape.flops() >= kOnednnFlops &&
         std::min(shape.in_channels, shape.out_channels) >= kOnednnChannels;
}

}  // namespace

void convolve(const Convolution& convolution) {
  if (convolution.x.numel() == 0 || convolution.y.numel() == 0) {
    clear(convolution.result());
    return convolution.add_bias();
  }
  const std::vector<Correlation> parts = correlations_of(convolution);
  if (suits_onednn(convolution, parts) && convolve_with_onednn(convolution)) return;
  for (const Correlation& part : parts) {
    if (!suits_winograd(part) || !correlate_by_winograd(part)) correlate_directly(part);
  }
}

void Convolution::add_bias() const {
  if (!bias.defined()) return;
  core::Shape strides(result().dim(), 0);
  strides[1] = 1;
  add_into(result(), core::alias(bias, result().sizes(), strides));
}

}  // namespace eagre::kernels

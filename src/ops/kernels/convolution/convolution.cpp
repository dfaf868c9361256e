#include "ops/kernels/convolution/convolution.hpp"

#include <algorithm>

#include "core/tensor_impl.hpp"
#include "ops/kernels/convolution/winograd_transforms.hpp"
#include "ops/kernels/copy.hpp"

namespace eagre::kernels {
namespace {

// Winograd's transforms are repaid over the channels, and that of the weight over the pixels.
constexpr int64_t kWinogradChannels = 8;
constexpr int64_t kWinogradPixels = 384;
// It rounds more, so it is kept for convolutions that take a tenth of a millisecond or longer.
constexpr int64_t kWinogradFlops = 10'000'000;

// oneDNN takes milliseconds to generate code for a new shape, so it gets only what takes as long to run.
constexpr int64_t kOnednnFlops = 200'000'000;
// With fewer channels than this it falls behind the direct method.
constexpr int64_t kOnednnChannels = 16;

bool suits_winograd(const ConvolutionShape& shape) {
  const int64_t tiles = shape.batch * core::ceil_div(shape.axes[1].output, winograd::kOutputSide) *
                        core::ceil_div(shape.axes[2].output, winograd::kOutputSide);
  const bool fills_half = 2 * shape.output_pixels() >= tiles * winograd::kOutputSide * winograd::kOutputSide;
  return winograd_can_compute(shape) && fills_half && shape.flops() >= kWinogradFlops &&
         shape.output_pixels() >= kWinogradPixels &&
         std::min(shape.in_channels, shape.out_channels) >= kWinogradChannels;
}

// Its channels-last weight gradients, and its input gradients under a stride, are far from the machine's
// peak.
bool suits_onednn(const Convolution& convolution) {
  const ConvolutionShape& shape = convolution.shape;
  if (shape.groups > 1 && shape.out_channels == 1) return true;
  const bool is_strided =
      std::ranges::any_of(shape.axes, [](const ConvolutionAxis& axis) { return axis.stride > 1; });
  if (convolution.pass == ConvolutionPass::WeightGradient) return false;
  if (convolution.pass == ConvolutionPass::InputGradient && is_strided) return false;
  return shape.flops() >= kOnednnFlops && std::min(shape.in_channels, shape.out_channels) >= kOnednnChannels;
}

}  // namespace

void convolve(const Convolution& convolution) {
  const ConvolutionShape& shape = convolution.shape;
  if (convolution.x.numel() == 0 || convolution.y.numel() == 0) {
    clear(convolution.result());
    return convolution.add_bias();
  }
  if (convolution.x.dtype() == kFloat32) {
    if (suits_winograd(shape) && convolve_by_winograd(convolution)) return;
    if (suits_onednn(convolution) && convolve_with_onednn(convolution)) return;
  }
  convolve_directly(convolution);
}

void Convolution::add_bias() const {
  if (!bias.defined()) return;
  core::Shape strides(result().dim(), 0);
  strides[1] = 1;
  add_into(result(), core::alias(bias, result().sizes(), strides));
}

}  // namespace eagre::kernels

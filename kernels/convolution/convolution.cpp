#include "kernels/convolution/convolution.hpp"

#include <cstdlib>

#include "core/failure.hpp"
#include "core/half.hpp"
#include "core/span.hpp"
#include "core/tensor_impl.hpp"
#include "kernels/convolution/correlation.hpp"
#include "kernels/loop/copy.hpp"
#include "kernels/onednn/kernel.hpp"
#include "kernels/product/conversion.hpp"
#include "kernels/simd/targets.hpp"

namespace eagre::kernels {
namespace {

bool is_winograd_asked_for() {
  static const bool is_asked = [] {
    const char* setting = std::getenv("EAGRE_WINOGRAD");
    const std::string_view value = setting == nullptr || *setting == '\0' ? "never" : setting;
    if (value != "auto" && value != "never")
      fail("EAGRE_WINOGRAD", "expected auto or never, got \"", value, "\"");
    return value == "auto";
  }();
  return is_asked;
}

// Returns false, having done nothing, unless the method suits the first part.
bool convolve_by_winograd(const Convolution& convolution) {
  const std::vector<Correlation> parts = correlations_of(convolution);
  if (!suits_winograd(parts[0])) return false;
  core::Span::ran_with({"eagre:winograd"});
  for (const Correlation& part : parts) {
    if (!suits_winograd(part) || !correlate_by_winograd(part)) correlate_directly(part);
  }
  return true;
}

// `bench-layers` is the evidence for each class of shapes below.

// oneDNN takes about half a millisecond to generate code for a new shape. A smaller pass than this would wait
// ten times as long as it runs, on any CPU. A depthwise one waits for memory, and is as long with fewer.
constexpr int64_t kOnednnFlops = 8'000'000;
constexpr int64_t kOnednnDepthwiseFlops = 1'000'000;
// On AVX2 the direct method is as fast as oneDNN's code, so waiting for that loses up to larger sizes. For
// sequences, whose lengths change with each batch, it is never repaid below the second.
constexpr int64_t kOnednnFlopsOnAvx2 = 40'000'000;
constexpr int64_t kOnednnSequenceFlopsOnAvx2 = 400'000'000;
constexpr int64_t kFewStridedChannels = 16;
// Kernels of 3x3 and of 5x5.
constexpr int64_t kSmallDepthwiseTaps = 9;
constexpr int64_t kManyTaps = 25;
// On smaller images oneDNN's weight gradient is level with ours.
constexpr int64_t kLargeImagePixels = 144;

bool is_depthwise(const ConvolutionShape& shape) {
  return shape.groups > 1 && shape.in_channels == 1 && shape.out_channels == 1;
}

bool is_direct_ahead_on_avx2(ConvolutionPass pass, const ConvolutionShape& shape) {
  using enum ConvolutionPass;
  const auto& [depth, height, width] = shape.axes;
  if (is_depthwise(shape)) return shape.taps() > kSmallDepthwiseTaps && pass != InputGradient;
  const bool is_sequence = depth.input == 1 && height.input == 1;
  if (shape.flops() < (is_sequence ? kOnednnSequenceFlopsOnAvx2 : kOnednnFlopsOnAvx2)) return true;
  if (shape.groups > 1) return false;
  if (shape.in_channels <= kFewChannels) return true;
  if (pass == Forward)
    return shape.out_channels <= kFewChannels || (width.stride > 1 && shape.taps() >= kManyTaps);
  if (pass == InputGradient) return width.stride > 1 && shape.in_channels <= kFewStridedChannels;
  return shape.taps() > 1 && shape.out_channels > kFewChannels &&
         height.output * width.output >= kLargeImagePixels;
}

bool is_direct_ahead_on_avx512(ConvolutionPass pass, const ConvolutionShape& shape) {
  using enum ConvolutionPass;
  if (is_depthwise(shape)) return shape.taps() > kSmallDepthwiseTaps && pass == WeightGradient;
  if (shape.groups > 1) return false;
  const int64_t stride = shape.axes.back().stride;
  if (pass == Forward) return shape.in_channels == 1 || shape.out_channels <= kFewChannels;
  if (pass == InputGradient)
    return shape.in_channels == 1 || (stride > 1 && shape.in_channels <= kFewStridedChannels);
  return stride > 1 && shape.taps() >= kManyTaps;
}

bool is_direct_ahead(ConvolutionPass pass, const ConvolutionShape& shape) {
  if (simd_level() == SimdLevel::Avx512) return is_direct_ahead_on_avx512(pass, shape);
  return simd_level() == SimdLevel::Avx2 && is_direct_ahead_on_avx2(pass, shape);
}

bool is_onednn_ahead(const Convolution& convolution) {
  const ConvolutionShape& shape = convolution.shape;
  return shape.flops() >= (is_depthwise(shape) ? kOnednnDepthwiseFlops : kOnednnFlops) &&
         !is_direct_ahead(convolution.pass, shape);
}

// For the methods that read only float32. The weight and the bias are that already.
void convolve_wide_copies(Convolution convolution) {
  const Tensor result = convolution.result();
  for (Tensor* images : {&convolution.x, &convolution.y})
    *images = images == &convolution.result() ? memory_like(*images, kFloat32) : wide_copy(*images);
  convolve(convolution);
  if (convolution.pass != ConvolutionPass::WeightGradient) convert(result, convolution.result());
}

void convolve_halves(const Convolution& convolution) {
  const ConvolutionShape& shape = convolution.shape;
  // The channels of a picture fill few of the pairs that a bfloat16 instruction multiplies.
  const bool prefers_onednn = is_onednn_ahead(convolution) && shape.groups * shape.in_channels > kFewChannels;
  // oneDNN leaves the bias of a transposed convolution to us, after it has rounded.
  const bool rounds_twice = convolution.pass == ConvolutionPass::InputGradient && convolution.bias.defined();
  if (prefers_onednn && !rounds_twice && convolution.x.dtype() == kBFloat16 &&
      onednn::has_bfloat16_arithmetic() && convolve_with_onednn(convolution))
    return;
  const bool writes_weight = convolution.pass == ConvolutionPass::WeightGradient;
  Convolution wide = convolution;
  if (!writes_weight) wide.weight = wide_copy(convolution.weight);
  wide.bias = wide_copy(convolution.bias);
  const bool writes_few = !writes_weight && convolution.result().size(1) <= kFewChannels;
  if (prefers_onednn || writes_few || is_winograd_asked_for()) return convolve_wide_copies(std::move(wide));
  convolve_directly(wide);
}

}  // namespace

void convolve(const Convolution& convolution) {
  if (convolution.x.numel() == 0 || convolution.y.numel() == 0) {
    clear(convolution.result());
    return convolution.add_bias();
  }
  if (core::is_half(convolution.x.dtype())) return convolve_halves(convolution);
  if (is_winograd_asked_for() && convolve_by_winograd(convolution)) return;
  const bool goes_to_onednn = convolution.x.dtype() == kFloat32 && is_onednn_ahead(convolution);
  if (!goes_to_onednn || !convolve_with_onednn(convolution)) convolve_directly(convolution);
}

void convolve_directly(const Convolution& convolution) {
  for (const Correlation& part : correlations_of(convolution)) correlate_directly(part);
}

void Convolution::add_bias() const {
  if (!bias.defined()) return;
  core::Shape strides(result().dim(), 0);
  strides[1] = 1;
  add_into(result(), core::alias(bias, result().sizes(), strides));
}

}  // namespace eagre::kernels

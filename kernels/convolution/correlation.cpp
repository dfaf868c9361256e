#include "kernels/convolution/correlation.hpp"

#include <algorithm>
#include <numeric>

#include "core/tensor_impl.hpp"
#include "kernels/loop/copy.hpp"

namespace eagre::kernels {
namespace {

using core::ceil_div;

Images images_of(const Tensor& tensor, const ConvolutionShape& shape, int64_t ConvolutionAxis::*size) {
  const auto& [depth, height, width] = shape.axes;
  return {tensor, dense_pixels({shape.batch, depth.*size, height.*size, width.*size}, tensor.size(1))};
}

Correlation whole_correlation(const Convolution& convolution) {
  const auto& [batch, groups, in, out, axes] = convolution.shape;
  const int64_t taps = convolution.shape.taps();
  core::Shape sizes{groups, axes[0].kernel, axes[1].kernel, axes[2].kernel, in, out};
  core::Shape strides{out * in * taps, axes[1].kernel * axes[2].kernel, axes[2].kernel, 1, taps, in * taps};
  Images source = images_of(convolution.x, convolution.shape, &ConvolutionAxis::input);
  Images result = images_of(convolution.y, convolution.shape, &ConvolutionAxis::output);
  if (convolution.pass == ConvolutionPass::InputGradient) {
    std::swap(source, result);
    std::swap(sizes[4], sizes[5]);
    std::swap(strides[4], strides[5]);
  }
  const bool is_depthwise = groups > 1 && in == 1 && out == 1;
  if (is_depthwise) std::swap(sizes.front(), sizes.back());
  return {source,       core::alias(convolution.weight, sizes, strides),    result, convolution.bias, axes,
          is_depthwise, convolution.pass == ConvolutionPass::WeightGradient};
}

// The inputs at `phase`, `phase + stride`, ... along axis `i` are all read by the same taps. So their
// gradient is a correlation of dy with a stride of one, in which nothing is multiplied by the gaps of the
// stride.
void narrow_to_phase(Correlation& correlation, size_t i, int64_t phase) {
  const ConvolutionAxis forward = correlation.axes[i];
  const auto distance = [&](int64_t tap) { return phase + forward.padding - tap * forward.dilation; };
  int64_t first_tap = 0;
  while (first_tap < forward.kernel && distance(first_tap) % forward.stride != 0) ++first_tap;
  const int64_t tap_step = forward.stride / std::gcd(forward.stride, forward.dilation);
  const ConvolutionAxis axis{.input = forward.output,
                             .output = ceil_div(forward.input - phase, forward.stride),
                             .kernel = ceil_div(forward.kernel - first_tap, tap_step),
                             .padding = -distance(first_tap) / forward.stride,
                             .dilation = -tap_step * forward.dilation / forward.stride};
  correlation.axes[i] = axis;

  Images& dx = correlation.result;
  dx.origin += phase * dx.pixels.steps[i + 1];
  dx.pixels.sizes[i + 1] = axis.output;
  dx.pixels.steps[i + 1] *= forward.stride;

  core::Shape sizes = core::impl(correlation.filter).sizes;
  core::Shape strides = core::impl(correlation.filter).strides;
  const int64_t offset = axis.kernel == 0 ? 0 : first_tap * strides[i + 1];
  sizes[i + 1] = axis.kernel;
  strides[i + 1] *= tap_step;
  correlation.filter = core::alias(correlation.filter, sizes, strides, offset);
}

}  // namespace

std::vector<Correlation> correlations_of(const Convolution& convolution) {
  Correlation whole = whole_correlation(convolution);
  if (convolution.pass != ConvolutionPass::InputGradient) return {whole};
  std::array<int64_t, 3> phases{};
  for (size_t i = 0; i < phases.size(); ++i) phases[i] = std::min(whole.axes[i].stride, whole.axes[i].input);
  // Each phase picks a few taps, which in the weight itself would mean a pass over all its cache lines.
  if (core::product(phases) > 1) {
    const Tensor taps_apart = core::new_tensor(whole.filter.sizes(), whole.filter.dtype());
    copy(taps_apart, whole.filter);
    whole.filter = taps_apart;
  }
  std::vector<Correlation> parts(core::product(phases), whole);
  for (int64_t index = 0; index < std::ssize(parts); ++index) {
    int64_t rest = index;
    for (size_t i = phases.size(); i-- > 0; rest /= phases[i])
      narrow_to_phase(parts[index], i, rest % phases[i]);
  }
  return parts;
}

}  // namespace eagre::kernels

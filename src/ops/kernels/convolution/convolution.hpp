// The three passes of a convolution, and the methods that compute them.
#pragma once

#include <array>

#include "eagre/tensor.hpp"

namespace eagre::kernels {

/// Output `o` reads the inputs at `o * stride + tap * dilation - padding`, which are zero outside the input.
struct ConvolutionAxis {
  int64_t input = 1;
  int64_t output = 1;
  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t padding = 0;
  int64_t dilation = 1;

  bool is_trivial() const { return input == 1 && output == 1 && kernel == 1 && padding == 0; }
  /// How far the last output reads beyond the input's end. Negative if it stops short.
  int64_t overhang() const { return (output - 1) * stride + (kernel - 1) * dilation + 1 - padding - input; }
};

struct ConvolutionShape {
  int64_t batch;
  int64_t groups;
  /// Within one group.
  int64_t in_channels;
  int64_t out_channels;
  /// Depth, height and width. A convolution of lower rank leaves the first ones at their defaults.
  std::array<ConvolutionAxis, 3> axes;

  int64_t taps() const { return axes[0].kernel * axes[1].kernel * axes[2].kernel; }
  int64_t output_pixels() const { return batch * axes[0].output * axes[1].output * axes[2].output; }
  int64_t flops() const { return 2 * output_pixels() * groups * in_channels * out_channels * taps(); }
};

/// The passes write `y`, `x` and `weight` in this order, and read the other two.
enum class ConvolutionPass : uint8_t { Forward, InputGradient, WeightGradient };

/// `x` and `y` are channels-last. `weight` and the optional `bias`, which is added to `y` or to `x`, are
/// row-major.
struct Convolution {
  ConvolutionPass pass;
  ConvolutionShape shape;
  Tensor x;
  Tensor weight;
  Tensor y;
  Tensor bias;

  const Tensor& result() const {
    if (pass == ConvolutionPass::WeightGradient) return weight;
    return pass == ConvolutionPass::Forward ? y : x;
  }
  /// Adds the bias, if any, to the result in a pass of its own.
  void add_bias() const;
};

/// Runs the method that suits the shape.
void convolve(const Convolution& convolution);

// The methods. No operand may be empty.

/// Matrix products that read their patches in place. It serves every shape, in float32 and float64.
void convolve_directly(const Convolution& convolution);

/// Winograd's F(4x4, 3x3), for float32 with a quarter of the multiplications. It would spread a NaN or an
/// infinity over a whole tile, so it returns false on meeting one.
bool convolve_by_winograd(const Convolution& convolution);
bool winograd_can_compute(const ConvolutionShape& shape);

/// For float32. Returns false, having done nothing, if oneDNN has only its slow reference loops for the
/// shape.
bool convolve_with_onednn(const Convolution& convolution);

}  // namespace eagre::kernels

// The three passes of a convolution, and the choice of a method for them.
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

  /// The lowest position that is read, and how far the highest lies beyond the input's end.
  int64_t first_read() const { return (dilation < 0 ? (kernel - 1) * dilation : 0) - padding; }
  int64_t overhang() const {
    return (output - 1) * stride + (dilation > 0 ? (kernel - 1) * dilation : 0) - padding + 1 - input;
  }
};

/// Depth, height and width. A convolution of lower rank leaves the first ones at their defaults.
using ConvolutionAxes = std::array<ConvolutionAxis, 3>;

struct ConvolutionShape {
  int64_t batch;
  int64_t groups;
  /// Within one group.
  int64_t in_channels;
  int64_t out_channels;
  ConvolutionAxes axes;

  int64_t taps() const { return axes[0].kernel * axes[1].kernel * axes[2].kernel; }
  int64_t flops() const {
    return 2 * batch * axes[0].output * axes[1].output * axes[2].output * groups * in_channels *
           out_channels * taps();
  }
};

/// The passes write `y`, `x` and `weight` in this order, and read the other two.
enum class ConvolutionPass : uint8_t { Forward, InputGradient, WeightGradient };

/// `x` and `y` are channels-last. `weight` and the optional `bias`, which is added to `y` or to `x`, are
/// row-major. All have one dtype, except that the weight gradient of 16-bit floats is float32.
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

/// Up to this many channels, such as those of a picture, leave most lanes of a vector idle.
inline constexpr int64_t kFewChannels = 4;

/// Runs the method that suits the shape and the CPU.
void convolve(const Convolution& convolution);

/// Matrix products that read their patches in place, and need no set-up. It serves every shape that is not
/// empty, in float32 and float64. With a float32 weight and bias, `x` and `y` may be 16-bit floats, unless
/// the pass writes `kFewChannels` or fewer.
void convolve_directly(const Convolution& convolution);

/// For float32 or bfloat16 operands that are not empty. Returns false, having done nothing, if oneDNN has
/// only its slow reference loops for the shape.
bool convolve_with_onednn(const Convolution& convolution);

}  // namespace eagre::kernels

// The linear maps of Winograd's F(4x4, 3x3), which turn the convolution of a 6x6 tile into 36 products of
// single numbers (Lavin and Gray, "Fast Algorithms for Convolutional Neural Networks", 2016).
#pragma once

#include <cstdint>

namespace eagre::kernels::winograd {

inline constexpr int kKernelSide = 3;
inline constexpr int kOutputSide = 4;
inline constexpr int kInputSide = kOutputSide + kKernelSide - 1;
inline constexpr int kTaps = kKernelSide * kKernelSide;
inline constexpr int kPoints = kInputSide * kInputSide;

/// A square of pixels that may reach outside its image.
struct Tile {
  /// Of its first pixel.
  int64_t offset;
  /// Bit `i` says whether row or column `i` lies inside.
  uint32_t rows;
  uint32_t columns;
};

/// Some channels of some tiles of channels-last images.
struct Tiles {
  float* images;
  int64_t row_step;
  int64_t column_step;
  int64_t channels;
  const Tile* tiles;
  int64_t count;
};

/// Transformed values, as [points, tiles, channels]. The channels have room for a whole number of vectors.
struct Spectrum {
  float* values;
  int64_t point_step;
  int64_t tile_step;
};

/// From 6x6 tiles of the input.
void transform_inputs(const Spectrum& spectrum, const Tiles& tiles);
/// To 4x4 tiles of the output, with an optional bias. Returns whether everything was finite.
bool restore_outputs(const Tiles& tiles, const Spectrum& spectrum, const float* bias);
/// The transpose of `restore_outputs`.
void transform_output_gradients(const Spectrum& spectrum, const Tiles& tiles);

/// From [taps, length] to points `point_step_for(length)` apart, for a whole number of vectors. `reversed`
/// turns the kernel round.
void transform_weights(float* spectrum, const float* weights, int64_t length, bool reversed);
/// The transpose of `transform_weights`. Returns whether everything was finite.
bool restore_weight_gradients(float* weights, const float* spectrum, int64_t length);

/// The step between points that hold `length` values each. Steps of a power of two would share a cache set.
constexpr int64_t point_step_for(int64_t length) {
  constexpr int64_t kLine = 16;
  return ((length + kLine - 1) / kLine | 1) * kLine;
}

}  // namespace eagre::kernels::winograd

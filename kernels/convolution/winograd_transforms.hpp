// The linear maps of Winograd's F(4x4, 3x3) and F(4x4, 2x2), which compute 4x4 outputs with 36 or 25 products
// in place of 144 or 64 (Lavin and Gray, "Fast Algorithms for Convolutional Neural Networks", 2016).
#pragma once

#include <array>
#include <cstdint>

namespace eagre::kernels::winograd {

inline constexpr int kOutputSide = 4;

/// The side of an input tile, and of the square of points that it is transformed to.
constexpr int input_side(int kernel_side) { return kOutputSide + kernel_side - 1; }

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

/// Transformed values, as [points, tiles, channels]. The channels are read and written in whole vectors.
struct Spectrum {
  float* values;
  int64_t point_step;
  int64_t tile_step;
};

/// `length` weights, a whole number of vectors, at each tap of a square kernel. A tap that is null is zero.
struct Weights {
  std::array<std::array<float*, 3>, 3> taps;
  int64_t length;
};

/// Those that return a bool say whether everything was finite.
struct Transforms {
  void (*from_inputs)(Spectrum spectrum, Tiles tiles);
  /// `bias` is optional.
  bool (*to_outputs)(Tiles tiles, Spectrum spectrum, const float* bias);
  /// The transpose of `to_outputs`.
  void (*from_output_gradients)(Spectrum spectrum, Tiles tiles);
  void (*from_weights)(Spectrum spectrum, Weights weights);
  /// The transpose of `from_weights`.
  bool (*to_weight_gradients)(Weights weights, Spectrum spectrum);
};

/// For a kernel side of 2 or 3.
Transforms transforms_for(int kernel_side);

}  // namespace eagre::kernels::winograd

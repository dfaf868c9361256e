// How a correlation is cut up for Winograd's method.
//
// The result is cut into tiles of 4x4 pixels. The kernel is cut into pieces of 2x2 or 3x3 taps that lie one
// stride apart, each of which is a small correlation with a stride of one over a thinned-out image. The
// pieces then count as further input channels, which extends the method to strides, large kernels and
// volumes.
#pragma once

#include <vector>

#include "kernels/convolution/correlation.hpp"
#include "kernels/convolution/winograd_transforms.hpp"

namespace eagre::kernels::winograd {

/// The part of some images that each tile of the result reads or writes.
class Tiling {
 public:
  /// Position `o` of the result stands for `o * stride + start` of `images`, along each axis.
  Tiling(const Images& images, const ConvolutionAxes& axes, const std::array<int64_t, 3>& start);

  /// All channels of `count` tiles from `first` on, which are listed in `room`.
  Tiles list(Tile* room, int64_t first, int64_t count) const;

 private:
  Tiles images_;
  int64_t sample_step_;
  // For each plane, row and column of tiles: its share of their offsets, and its bits of what lies inside.
  struct Line {
    int64_t offset;
    uint32_t inside;
  };
  std::array<std::vector<Line>, 3> lines_;
};

struct Piece {
  Tiling source;
  /// The index of each of its taps within the kernel, or -1 beyond the kernel's end.
  std::array<std::array<int64_t, 3>, 3> taps;
};

struct Scheme {
  explicit Scheme(const Correlation& correlation);

  int kernel_side;
  int64_t points;
  int64_t tile_count;
  Tiling result;
  std::vector<Piece> pieces;
};

}  // namespace eagre::kernels::winograd

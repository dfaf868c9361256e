// The offsets through which a product reads the patches of an image.
#pragma once

#include <array>
#include <vector>

#include "ops/kernels/convolution/convolution.hpp"

namespace eagre::kernels {

/// Evenly spaced offsets in four dimensions, in row-major order: the pixels of a batch, or the taps and
/// channels of a patch.
struct Lattice {
  std::array<int64_t, 4> sizes;
  std::array<int64_t, 4> steps;

  int64_t count() const { return sizes[0] * sizes[1] * sizes[2] * sizes[3]; }
  /// Fills `offsets` with `length` of them, from the one numbered `first`.
  void list(int64_t* offsets, int64_t first, int64_t length) const;
  std::vector<int64_t> list() const;
};

/// The offsets `0, step, 2 * step, ...`.
std::vector<int64_t> even_offsets(int64_t count, int64_t step);

/// A channels-last batch of images, [batch, depth, height, width, channels] in memory.
struct Images {
  Tensor memory;
  /// The batch and the three spatial dimensions.
  Lattice pixels;
  /// The offset of the first element, which follows the padding in front of it.
  int64_t origin = 0;
};

/// The `x` or the `y` of a convolution, as `size` picks its input or its output.
Images images_of(const Tensor& tensor, const ConvolutionShape& shape, int64_t ConvolutionAxis::*size);

/// Images in which this many positions before and after each dimension can be read, as zeros.
Images padded(const Images& images, const std::array<int64_t, 3>& before,
              const std::array<int64_t, 3>& after);

}  // namespace eagre::kernels

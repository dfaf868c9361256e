// The offsets through which a product reads the patches of an image.
#pragma once

#include <array>
#include <vector>

#include "eagre/tensor.hpp"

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

/// The pixels of dense channels-last memory, whose batch and spatial dimensions have `sizes`.
Lattice dense_pixels(const std::array<int64_t, 4>& sizes, int64_t channels);

/// Some or all pixels of a channels-last batch.
struct Images {
  /// Its dimension 1 holds the channels.
  Tensor memory;
  Lattice pixels;
  /// The offset of the first pixel.
  int64_t origin = 0;
};

/// Dense `images`, copied if need be so that zeros can be read at this many positions before and after each
/// spatial dimension, and at `slack` elements after everything. 16-bit floats become float32.
Images padded(const Images& images, const std::array<int64_t, 3>& before, const std::array<int64_t, 3>& after,
              int64_t slack);

}  // namespace eagre::kernels

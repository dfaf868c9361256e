#pragma once

#include "core/shape.hpp"

namespace eagre::kernels {

/// A row-major tensor seen as [outer, length, inner]: `outer * inner` lanes, each of `length` elements that
/// lie `inner` apart.
struct Lanes {
  static Lanes along(IntArrayRef sizes, int64_t dim) {
    return {core::product(sizes.slice(0, dim)), sizes[dim], core::product(sizes.slice(dim + 1))};
  }

  int64_t count() const { return outer * inner; }
  /// The offset of a lane's first element.
  int64_t start(int64_t lane) const {
    return inner == 1 ? lane * length : lane / inner * length * inner + lane % inner;
  }

  int64_t outer, length, inner;
};

}  // namespace eagre::kernels

#pragma once

#include <array>
#include <concepts>

#include "eagre/tensor/array_ref.hpp"

namespace eagre::nn {

/// A size for each of `Dims` spatial dims: `3` for all of them, or `{3, 5}`.
template <size_t Dims>
class Extent {
 public:
  constexpr Extent(int64_t all) { sizes_.fill(all); }
  template <std::integral... Sizes>
  requires(sizeof...(Sizes) == Dims && Dims > 1) constexpr Extent(Sizes... sizes)
      : sizes_{static_cast<int64_t>(sizes)...} {}

  constexpr int64_t operator[](size_t dim) const { return sizes_[dim]; }
  constexpr operator IntArrayRef() const { return sizes_; }

 private:
  std::array<int64_t, Dims> sizes_{};
};

}  // namespace eagre::nn

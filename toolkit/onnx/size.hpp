// Numbers that grow in step with the batch.
#pragma once

#include <compare>
#include <cstdint>
#include <vector>

#pragma GCC visibility push(hidden)
namespace eagre::onnx {

/// `offset + slope * batch`.
template <class T>
struct Affine {
  constexpr Affine(T fixed = 0, T per_sample = 0) : offset(fixed), slope(per_sample) {}

  /// The one that is `a` at the batch `first` and `b` at `second`, as nearly as `T` can say.
  static constexpr Affine through(int64_t first, T a, int64_t second, T b) {
    const T rise = (b - a) / static_cast<T>(second - first);
    return {a - rise * static_cast<T>(first), rise};
  }

  constexpr bool is_fixed() const { return slope == 0; }
  constexpr T at(int64_t batch) const { return offset + slope * static_cast<T>(batch); }

  friend constexpr Affine operator+(Affine a, Affine b) { return {a.offset + b.offset, a.slope + b.slope}; }
  friend constexpr Affine operator*(Affine a, T factor) { return {a.offset * factor, a.slope * factor}; }
  friend constexpr auto operator<=>(const Affine&, const Affine&) = default;

  T offset, slope;
};

using Size = Affine<int64_t>;
using Sizes = std::vector<Size>;

inline constexpr Size kBatch{0, 1};

}  // namespace eagre::onnx
#pragma GCC visibility pop

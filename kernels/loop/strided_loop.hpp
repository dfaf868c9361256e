#pragma once

#include <algorithm>
#include <array>

#include "core/tensor_impl.hpp"

namespace eagre::kernels {

/// The strides with which `tensor` is read when it is broadcast to `rank` dimensions.
core::Shape broadcast_strides(const Tensor& tensor, int64_t rank);

/// A walk over one index space for several strided operands, with as few and as long inner runs as they
/// allow.
class StridedLoop {
 public:
  /// `order` lists the dimensions from the outermost in. Each operand has one stride for each of `sizes`.
  StridedLoop(IntArrayRef sizes, IntArrayRef order, ArrayRef<core::Shape> strides);

  /// The merged dimensions, innermost first. There is at least one.
  IntArrayRef sizes() const { return sizes_; }
  IntArrayRef strides(size_t operand) const { return strides_[operand]; }

  /// Calls `run(offsets, count)` for each inner run among the positions `[begin, end)`, with the offsets in
  /// elements of the `N` operands from `first` on.
  template <size_t N, class Run>
  void for_each_run(int64_t begin, int64_t end, const Run& run, size_t first = 0) const {
    std::array<int64_t, core::kMaxRank> index;  // NOLINT(cppcoreguidelines-pro-type-member-init)
    std::array<int64_t, N> offsets{};
    const auto move = [&](size_t dim, int64_t steps) {
      for (size_t i = 0; i < N; ++i) offsets[i] += steps * strides_[first + i][dim];
    };
    index[0] = 0;
    for (size_t dim = 0, rest = begin; dim < sizes_.size(); ++dim) {
      index[dim] = rest == 0 ? 0 : static_cast<int64_t>(rest % sizes_[dim]);
      if (rest != 0) rest /= sizes_[dim];
      move(dim, index[dim]);
    }
    while (begin < end) {
      const int64_t count = std::min(sizes_[0] - index[0], end - begin);
      run(offsets, count);
      begin += count;
      move(0, -std::exchange(index[0], 0));
      for (size_t dim = 1; dim < sizes_.size(); ++dim) {
        move(dim, 1);
        if (++index[dim] < sizes_[dim]) break;
        move(dim, -std::exchange(index[dim], 0));
      }
    }
  }

 private:
  core::Shape sizes_;
  core::SmallVector<core::Shape, 4> strides_;
};

}  // namespace eagre::kernels

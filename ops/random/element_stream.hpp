// Random numbers for samplers that need an unknown count of them for each element.
#pragma once

#include "core/random.hpp"
#include "core/threads/parallel.hpp"
#include "ops/apply.hpp"
#include "ops/layout.hpp"

namespace eagre::ops {

/// The numbers of one element, which depend only on the draw and on the element's row-major position.
class ElementStream {
 public:
  ElementStream(RandomState draw, int64_t element) : draw_(draw), block_(static_cast<uint64_t>(element)) {}

  /// Uniform on (0, 1), with 52 random bits, or with 32.
  double unit() {
    const int64_t high = word();
    return (static_cast<double>(high << 20U | word() >> 12U) + 0.5) * 0x1p-52;
  }
  double coarse_unit() { return (static_cast<double>(word()) + 0.5) * 0x1p-32; }

 private:
  /// Beyond the size of any tensor in memory, so that no two elements share a block.
  static constexpr uint64_t kBlockStep = uint64_t{1} << 48U;

  int64_t word() {
    if (used_ == words_.size()) {
      words_ = core::random_block(draw_, block_);
      block_ += kBlockStep;
      used_ = 0;
    }
    return words_[used_++];
  }

  RandomState draw_;
  uint64_t block_;
  std::array<uint32_t, 4> words_{};
  size_t used_ = words_.size();
};

/// Gives the placeholder `result` memory, and fills it with `sampler(parameter, stream)` of each element.
template <class T, class Sampler>
void sample_each(const Tensor& result, const Tensor& parameters, const Sampler& sampler) {
  // A sample costs about as much as this many elements of a simple pass.
  constexpr int64_t kCost = 128;
  const Tensor dense = row_major(parameters);
  core::allocate(result);
  const T* const from = core::data<T>(dense);
  T* const to = core::data<T>(result);
  const RandomState draw = core::next_draw();
  core::parallel_for(result.numel(), core::grain_for(kCost), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) to[i] = static_cast<T>(sampler(from[i], ElementStream(draw, i)));
  });
}

}  // namespace eagre::ops

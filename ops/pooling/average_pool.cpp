#include <algorithm>
#include <functional>

#include "eagre/ops.hpp"
#include "ops/apply.hpp"
#include "ops/batching.hpp"
#include "ops/layout.hpp"
#include "ops/pooling/windows.hpp"
#include "ops/spatial.hpp"
#include "ops/working_dtype.hpp"

namespace eagre {
namespace ops {
namespace {

// Inputs: x and the windows. The pool is linear, so it and its transpose are each other's rule.
template <bool Transposed>
struct AveragePool final : Primitive {
  constexpr AveragePool()
      : Primitive(Transposed ? "avg_pool_gradient" : "avg_pool", {.layout = Layout::LikeAllImages}) {}

  void infer(const Call& call, Outputs outputs) const override {
    outputs[0] = (Transposed ? unpooled_placeholder : pooled_placeholder)(call.inputs[1], call.inputs[0]);
  }
  void compute(const Call& call, Outputs outputs) const override {
    allocate_channels_last(outputs[0]);
    const auto kernel = Transposed ? kernels::average_pool_gradient : kernels::average_pool;
    kernel(outputs[0], channels_last(call.inputs[0]), geometry_of(call.inputs[1]));
  }
  void gradient(const Backward& backward) const override {
    backward.set(0, apply<AveragePool<!Transposed>>({}, backward.dy(), backward.inputs[1]));
  }
  bool batch(Batching& batching) const override { return batching.over_merged_dim(); }
};

Tensor averages(std::string_view op, const Tensor& x, const Tensor& windows) {
  return to(apply<AveragePool<false>>({}, to(x, working_dtype(op, x.dtype())), windows), x.dtype());
}

Tensor average_pool(std::string_view op, int64_t rank, const Tensor& self, const SlidingOptions& options) {
  const Tensor x = with_batch(op, self, rank);
  const Tensor windows = sliding_windows(op, x, options);
  // As in PyTorch, padding does not make up for a small volume, though it does for a small image.
  const IntArrayRef sizes = x.sizes().slice(kFirstSpatialDim);
  if (rank == 3 && !std::ranges::equal(per_dimension(op, "kernel_size", options.kernel_size, rank, 1), sizes,
                                       std::less_equal()))
    fail(op, "kernel_size ", options.kernel_size, " is larger than an input of size ", sizes);
  return batched_like(averages(op, x, windows), self);
}

Tensor adaptive_average_pool(std::string_view op, int64_t rank, const Tensor& self, IntArrayRef output_size) {
  const Tensor x = with_batch(op, self, rank);
  const Tensor windows = adaptive_windows(op, x, output_size);
  // A mean reads either layout in place, and sums a whole image more accurately.
  if (self.is_floating_point() && std::ranges::all_of(output_size, [](int64_t size) { return size == 1; }))
    return mean(self, IntArrayRef({-1, -2, -3}).slice(0, rank), true);
  return batched_like(averages(op, x, windows), self);
}

}  // namespace
}  // namespace ops

Tensor avg_pool1d(const Tensor& self, IntArrayRef kernel_size, IntArrayRef stride, IntArrayRef padding,
                  bool ceil_mode, bool count_include_pad) {
  return ops::average_pool("avg_pool1d", 1, self,
                           {kernel_size, stride, padding, 1, ceil_mode, count_include_pad});
}

Tensor avg_pool2d(const Tensor& self, IntArrayRef kernel_size, IntArrayRef stride, IntArrayRef padding,
                  bool ceil_mode, bool count_include_pad, std::optional<int64_t> divisor_override) {
  return ops::average_pool("avg_pool2d", 2, self,
                           {kernel_size, stride, padding, 1, ceil_mode, count_include_pad, divisor_override});
}

Tensor avg_pool3d(const Tensor& self, IntArrayRef kernel_size, IntArrayRef stride, IntArrayRef padding,
                  bool ceil_mode, bool count_include_pad, std::optional<int64_t> divisor_override) {
  return ops::average_pool("avg_pool3d", 3, self,
                           {kernel_size, stride, padding, 1, ceil_mode, count_include_pad, divisor_override});
}

Tensor adaptive_avg_pool1d(const Tensor& self, IntArrayRef output_size) {
  return ops::adaptive_average_pool("adaptive_avg_pool1d", 1, self, output_size);
}

Tensor adaptive_avg_pool2d(const Tensor& self, IntArrayRef output_size) {
  return ops::adaptive_average_pool("adaptive_avg_pool2d", 2, self, output_size);
}

Tensor adaptive_avg_pool3d(const Tensor& self, IntArrayRef output_size) {
  return ops::adaptive_average_pool("adaptive_avg_pool3d", 3, self, output_size);
}

}  // namespace eagre

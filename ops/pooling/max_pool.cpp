#include "core/dispatch.hpp"
#include "eagre/ops.hpp"
#include "ops/apply.hpp"
#include "ops/batching.hpp"
#include "ops/domain.hpp"
#include "ops/layout.hpp"
#include "ops/pooling/windows.hpp"
#include "ops/spatial.hpp"
#include "ops/working_dtype.hpp"

namespace eagre {
namespace ops {
namespace {

// The kernel counts places within a window in the input's own dtype.
constexpr int64_t kLargestFloat32Window = int64_t{1} << 24U;

// Inputs: the winners and the windows. The result is -1 for a window that holds only padding.
struct MaxPoolIndices final : Primitive {
  constexpr MaxPoolIndices()
      : Primitive("max_pool_indices", {.rule = Rule::None, .layout = Layout::LikeAllImages}) {}

  void infer(const Call& call, Outputs outputs) const override {
    outputs[0] = core::placeholder_like(call.inputs[0], kInt64);
  }
  void compute(const Call& call, Outputs outputs) const override {
    allocate_channels_last(outputs[0]);
    kernels::max_pool_indices(outputs[0], channels_last(call.inputs[0]), geometry_of(call.inputs[1]));
  }
  bool batch(Batching& batching) const override { return batching.over_merged_dim(); }
};

// Inputs: dy, the winners and the windows.
struct MaxPoolGradient final : Primitive {
  constexpr MaxPoolGradient()
      : Primitive("max_pool_gradient",
                  {.rule = Rule::Late, .reads_inputs = 0b110, .layout = Layout::LikeAllImages}) {}

  void infer(const Call& call, Outputs outputs) const override {
    outputs[0] = unpooled_placeholder(call.inputs[2], call.inputs[0]);
  }
  void compute(const Call& call, Outputs outputs) const override {
    allocate_channels_last(outputs[0]);
    kernels::max_pool_gradient(outputs[0], channels_last(call.inputs[0]), channels_last(call.inputs[1]),
                               geometry_of(call.inputs[2]));
  }
  void gradient(const Backward& backward) const override {
    const Tensor indices = apply<MaxPoolIndices>({}, backward.inputs[1], backward.inputs[2]);
    const Tensor picked = gather(flatten(backward.dy(), kFirstSpatialDim), kFirstSpatialDim,
                                 flatten(clamp_min(indices, 0), kFirstSpatialDim));
    backward.set(0, masked_fill(reshape(picked, indices.sizes()), indices < 0, 0));
  }
  bool batch(Batching& batching) const override { return batching.over_merged_dim(); }
};

// Attributes: the dtype of the winners. Inputs: x and the windows. Results: the maxima, and their places
// within the windows, which is all that the gradient needs.
struct MaxPool final : Primitive {
  constexpr MaxPool()
      : Primitive("max_pool", {.outputs = 2, .auxiliary_outputs = 1, .layout = Layout::LikeAllImages}) {}

  void infer(const Call& call, Outputs outputs) const override {
    outputs[0] = pooled_placeholder(call.inputs[1], call.inputs[0]);
    outputs[1] = core::placeholder_like(outputs[0], static_cast<Dtype>(call.attributes[0]));
  }
  void compute(const Call& call, Outputs outputs) const override {
    for (const Tensor& result : outputs) allocate_channels_last(result);
    kernels::max_pool(outputs[0], outputs[1], channels_last(call.inputs[0]), geometry_of(call.inputs[1]));
  }
  void gradient(const Backward& backward) const override {
    backward.set(0, apply<MaxPoolGradient>({}, backward.dy(), backward.outputs[1], backward.inputs[1]));
  }
  bool batch(Batching& batching) const override { return batching.over_merged_dim(); }
};

// Rounding keeps the order, so a maximum that float64 holds exactly is the right one whatever it has beaten.
// A window that holds only padding gives an infinity.
Tensor exact_integers(std::string_view op, const Tensor& maxima) {
  constexpr double kFirstAmbiguous = 0x1p53;
  return within_domain(op, "int64 maxima of a magnitude below 2^53", maxima,
                       (abs(maxima) < kFirstAmbiguous) | isinf(maxima));
}

std::array<Tensor, 2> maxima_and_winners(std::string_view op, const Tensor& x, const Tensor& windows) {
  if (x.is_complex()) core::fail_dtype(op, x.dtype());
  const int64_t count = largest_window(windows);
  if (count > INT32_MAX) fail(op, "a window may hold at most ", INT32_MAX, " elements, got ", count);
  const bool fits_float32 = x.is_floating_point() && x.dtype() != kFloat64 && count <= kLargestFloat32Window;
  const Dtype place = count <= UINT8_MAX + 1 ? kUInt8 : kInt32;
  const auto [maxima, winners] = apply<MaxPool>(
      static_cast<int64_t>(place), to(x, fits_float32 ? readable_dtype(x.dtype()) : kFloat64), windows);
  return {to(x.dtype() == kInt64 ? exact_integers(op, maxima) : maxima, x.dtype()), winners};
}

Tensor max_pool(std::string_view op, int64_t rank, const Tensor& self, const SlidingOptions& options) {
  const Tensor x = with_batch(op, self, rank);
  return batched_like(maxima_and_winners(op, x, sliding_windows(op, x, options))[0], self);
}

template <class Options>
std::tuple<Tensor, Tensor> with_indices(std::string_view op, int64_t rank, const Tensor& self,
                                        Tensor (*make_windows)(std::string_view, const Tensor&, Options),
                                        std::type_identity_t<Options> options) {
  const Tensor x = with_batch(op, self, rank);
  const Tensor windows = make_windows(op, x, options);
  const auto [maxima, winners] = maxima_and_winners(op, x, windows);
  return {batched_like(maxima, self), batched_like(apply<MaxPoolIndices>({}, winners, windows), self)};
}

}  // namespace
}  // namespace ops

Tensor max_pool1d(const Tensor& self, IntArrayRef kernel_size, IntArrayRef stride, IntArrayRef padding,
                  IntArrayRef dilation, bool ceil_mode) {
  return ops::max_pool("max_pool1d", 1, self, {kernel_size, stride, padding, dilation, ceil_mode});
}

Tensor max_pool2d(const Tensor& self, IntArrayRef kernel_size, IntArrayRef stride, IntArrayRef padding,
                  IntArrayRef dilation, bool ceil_mode) {
  return ops::max_pool("max_pool2d", 2, self, {kernel_size, stride, padding, dilation, ceil_mode});
}

Tensor max_pool3d(const Tensor& self, IntArrayRef kernel_size, IntArrayRef stride, IntArrayRef padding,
                  IntArrayRef dilation, bool ceil_mode) {
  return ops::max_pool("max_pool3d", 3, self, {kernel_size, stride, padding, dilation, ceil_mode});
}

std::tuple<Tensor, Tensor> max_pool1d_with_indices(const Tensor& self, IntArrayRef kernel_size,
                                                   IntArrayRef stride, IntArrayRef padding,
                                                   IntArrayRef dilation, bool ceil_mode) {
  return ops::with_indices("max_pool1d", 1, self, ops::sliding_windows,
                           {kernel_size, stride, padding, dilation, ceil_mode});
}

std::tuple<Tensor, Tensor> max_pool2d_with_indices(const Tensor& self, IntArrayRef kernel_size,
                                                   IntArrayRef stride, IntArrayRef padding,
                                                   IntArrayRef dilation, bool ceil_mode) {
  return ops::with_indices("max_pool2d", 2, self, ops::sliding_windows,
                           {kernel_size, stride, padding, dilation, ceil_mode});
}

std::tuple<Tensor, Tensor> max_pool3d_with_indices(const Tensor& self, IntArrayRef kernel_size,
                                                   IntArrayRef stride, IntArrayRef padding,
                                                   IntArrayRef dilation, bool ceil_mode) {
  return ops::with_indices("max_pool3d", 3, self, ops::sliding_windows,
                           {kernel_size, stride, padding, dilation, ceil_mode});
}

std::tuple<Tensor, Tensor> adaptive_max_pool1d(const Tensor& self, IntArrayRef output_size) {
  return ops::with_indices("adaptive_max_pool1d", 1, self, ops::adaptive_windows, output_size);
}

std::tuple<Tensor, Tensor> adaptive_max_pool2d(const Tensor& self, IntArrayRef output_size) {
  return ops::with_indices("adaptive_max_pool2d", 2, self, ops::adaptive_windows, output_size);
}

std::tuple<Tensor, Tensor> adaptive_max_pool3d(const Tensor& self, IntArrayRef output_size) {
  return ops::with_indices("adaptive_max_pool3d", 3, self, ops::adaptive_windows, output_size);
}

}  // namespace eagre

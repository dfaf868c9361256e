#include "ops/pooling/windows.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "core/failure.hpp"
#include "core/tensor_impl.hpp"
#include "ops/spatial.hpp"

namespace eagre::ops {
namespace {

using core::ceil_div;

// The windows along one spatial dimension. A kernel of 0 makes them adaptive.
struct Axis {
  int64_t input;
  int64_t output;
  int64_t kernel = 0;
  int64_t stride = 0;
  int64_t padding = 0;
  int64_t dilation = 1;
  int64_t counts_padding = 0;
  int64_t fixed_divisor = 0;
};
using PackedAxis = std::array<int64_t, sizeof(Axis) / sizeof(int64_t)>;
using Axes = core::SmallVector<Axis, 3>;

Tensor pack(const Axes& axes) {
  core::SmallVector<int64_t, 3 * PackedAxis().size()> values;
  for (const Axis& axis : axes) values.append(std::bit_cast<PackedAxis>(axis));
  return core::ints(values);
}

Axes unpack(const Tensor& windows) {
  const IntArrayRef values = core::ints_of(windows);
  Axes axes;
  PackedAxis packed{};
  for (size_t start = 0; start < values.size(); start += packed.size()) {
    std::copy_n(values.begin() + start, packed.size(), packed.begin());
    axes.push_back(std::bit_cast<Axis>(packed));
  }
  return axes;
}

IntArrayRef spatial_sizes(std::string_view op, const Tensor& x) {
  if (core::product(x.sizes().slice(1)) == 0)
    fail(op, "only the batch may be empty, got an input of shape ", x.sizes());
  return x.sizes().slice(kFirstSpatialDim);
}

// Ceil mode keeps a last window that hangs over the end, unless it starts in the padding.
int64_t window_count(const Axis& axis, bool ceil_mode) {
  const int64_t extent = (axis.kernel - 1) * axis.dilation + 1;
  const int64_t room = axis.input + 2 * axis.padding - extent + (ceil_mode ? axis.stride - 1 : 0);
  if (room < 0) return 0;
  const int64_t last = room / axis.stride;
  return ceil_mode && last * axis.stride >= axis.input + axis.padding ? last : last + 1;
}

kernels::PoolWindow sliding_window(const Axis& axis, int64_t position) {
  const int64_t start = position * axis.stride - axis.padding;
  const int64_t skipped = start < 0 ? ceil_div(-start, axis.dilation) : 0;
  const int64_t count = std::min(axis.kernel, ceil_div(axis.input - start, axis.dilation)) - skipped;
  if (count <= 0) return {.count = 0};
  const int64_t padded_count = std::min(axis.kernel, axis.input + axis.padding - start);
  const int64_t divisor = axis.counts_padding != 0 ? padded_count : count;
  return {start + skipped * axis.dilation, count, axis.fixed_divisor != 0 ? axis.fixed_divisor : divisor};
}

kernels::PoolWindow adaptive_window(const Axis& axis, int64_t position) {
  const int64_t first = position * axis.input / axis.output;
  const int64_t count = ceil_div((position + 1) * axis.input, axis.output) - first;
  return {first, count, count};
}

Tensor placeholder_with(const Tensor& windows, const Tensor& other, int64_t Axis::*size) {
  core::Shape sizes(IntArrayRef(core::impl(other).sizes).slice(0, kFirstSpatialDim));
  for (const Axis& axis : unpack(windows)) sizes.push_back(axis.*size);
  return core::placeholder(sizes, other.dtype(), "pool");
}

}  // namespace

Tensor sliding_windows(std::string_view op, const Tensor& x, const SlidingOptions& options) {
  const IntArrayRef input = spatial_sizes(op, x);
  const int64_t rank = std::ssize(input);
  const core::Shape kernel = per_dimension(op, "kernel_size", options.kernel_size, rank, 1);
  const core::Shape stride =
      options.stride.empty() ? kernel : per_dimension(op, "stride", options.stride, rank, 1);
  const core::Shape padding = per_dimension(op, "padding", options.padding, rank, 0);
  const core::Shape dilation = per_dimension(op, "dilation", options.dilation, rank, 1);
  if (options.divisor_override == 0) fail(op, "divisor_override must not be 0");
  Axes axes;
  for (int64_t d = 0; d < rank; ++d) {
    if (padding[d] > kernel[d] / 2)
      fail(op, "padding ", padding, " is more than half of kernel_size ", kernel);
    Axis axis{input[d], 0, kernel[d], stride[d], padding[d], dilation[d], options.count_include_pad ? 1 : 0};
    if (options.divisor_override) axis.fixed_divisor = d == 0 ? *options.divisor_override : 1;
    axis.output = window_count(axis, options.ceil_mode);
    if (axis.output == 0) {
      fail(op, "kernel_size ", kernel, " with dilation ", dilation, " does not fit in an input of size ",
           input, " with padding ", padding);
    }
    axes.push_back(axis);
  }
  return pack(axes);
}

Tensor adaptive_windows(std::string_view op, const Tensor& x, IntArrayRef output_size) {
  const IntArrayRef input = spatial_sizes(op, x);
  const core::Shape output = per_dimension(op, "output_size", output_size, std::ssize(input), 0);
  Axes axes;
  for (size_t d = 0; d < input.size(); ++d) axes.push_back({input[d], output[d]});
  return pack(axes);
}

int64_t largest_window(const Tensor& windows) {
  int64_t count = 1;
  for (const Axis& axis : unpack(windows)) {
    const int64_t adaptive = ceil_div(axis.input, std::max<int64_t>(axis.output, 1)) + 1;
    count *= std::min(axis.input, axis.kernel == 0 ? adaptive : axis.kernel);
  }
  return count;
}

Tensor unpooled_placeholder(const Tensor& windows, const Tensor& other) {
  return placeholder_with(windows, other, &Axis::input);
}

Tensor pooled_placeholder(const Tensor& windows, const Tensor& other) {
  return placeholder_with(windows, other, &Axis::output);
}

kernels::PoolGeometry geometry_of(const Tensor& windows) {
  const Axes axes = unpack(windows);
  kernels::PoolGeometry geometry;
  size_t next = geometry.size() - axes.size();
  for (const Axis& axis : axes) {
    kernels::PoolAxis& listed = geometry[next++];
    listed = {axis.input, axis.dilation, std::vector<kernels::PoolWindow>(axis.output)};
    for (int64_t i = 0; i < axis.output; ++i)
      listed.windows[i] = axis.kernel == 0 ? adaptive_window(axis, i) : sliding_window(axis, i);
  }
  return geometry;
}

}  // namespace eagre::ops

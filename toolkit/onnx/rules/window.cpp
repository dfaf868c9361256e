// Convolutions, pools and resizing: ops on windows of the dimensions after the batch and the channels.
#include <algorithm>
#include <array>
#include <functional>
#include <numeric>

#include "eagre/ops.hpp"
#include "toolkit/onnx/translation.hpp"

namespace eagre::onnx {
namespace {

constexpr size_t kFirstSpatialDim = 2;

// The windows along one dimension.
struct Axis {
  int64_t extent() const { return (kernel - 1) * dilation + 1; }
  // How far the last window reaches beyond the input. It is negative if the window ends before.
  int64_t overhang() const { return (output - 1) * stride + extent() - padding - input; }
  // Whether the same padding behind as in front gives these windows.
  bool is_even() const { return overhang() <= padding && overhang() > padding - stride; }
  int64_t padding_behind() const { return is_even() ? padding : std::max<int64_t>(overhang(), 0); }

  // The positions of the input that a pool's window holds.
  Integers window(int64_t index) const {
    if (kernel == 0) return span_of(index * input / output, ((index + 1) * input + output - 1) / output);
    Integers positions;
    for (int64_t tap = 0; tap < kernel; ++tap) {
      const int64_t position = index * stride - padding + tap * dilation;
      if (position >= 0 && position < input) positions.push_back(position);
    }
    return positions;
  }

  int64_t divisor(int64_t index) const {
    if (fixed_divisor != 0) return fixed_divisor;
    return counts_padding != 0 ? std::min(kernel, input + 2 * padding - index * stride)
                               : std::ssize(window(index));
  }

  // In the order of `ops/pooling/windows.cpp`. A kernel of 0 makes the windows adaptive.
  int64_t input, output, kernel, stride, padding, dilation, counts_padding = 0, fixed_divisor = 0;
};

using Axes = std::vector<Axis>;

template <class Measure>
Integers each(const Axes& axes, const Measure& measure) {
  Integers numbers;
  for (const Axis& axis : axes) numbers.push_back(std::invoke(measure, axis));
  return numbers;
}

std::vector<Attribute> attributes_of(const Axes& axes, const Integers& padding_behind) {
  Integers pads = each(axes, &Axis::padding);
  pads.insert(pads.end(), padding_behind.begin(), padding_behind.end());
  std::vector<Attribute> attributes{
      {"kernel_shape", each(axes, &Axis::kernel)}, {"strides", each(axes, &Axis::stride)}, {"pads", pads}};
  if (std::ranges::any_of(axes, [](const Axis& axis) { return axis.dilation != 1; }))
    attributes.push_back({"dilations", each(axes, &Axis::dilation)});
  return attributes;
}

// Runtimes take no output padding as long as the stride. Zeros behind `y` give windows that cover it instead.
Wire extended(Wire y, Axes& axes) {
  Integers pads(axes.size() + 2 * kFirstSpatialDim);
  for (Axis& axis : axes)
    axis.output += pads.emplace_back(std::max<int64_t>(-axis.overhang(), 0) / axis.stride);
  return std::ranges::max(pads) == 0 ? y : node("Pad", {y, y.builder->integers(pads)});
}

// A transposed convolution computes x from y.
Wire convolve(const Call& call, bool is_transposed) {
  enum Input : uint8_t { kX, kWeight, kY, kOptions, kBias };
  const Integers options = call.fixed(call.sizes(kOptions));
  Axes axes;
  for (size_t dim = kFirstSpatialDim, next = 1; dim < call.rank(kX); ++dim, next += 3) {
    axes.push_back({call.fixed(call.sizes(kX)[dim]), call.fixed(call.sizes(kY)[dim]),
                    call.fixed(call.sizes(kWeight)[dim]), options[next], options[next + 1],
                    options[next + 2]});
  }
  Wires inputs{is_transposed ? extended(call[kY], axes) : call[kX], call[kWeight]};
  std::vector<Attribute> attributes = attributes_of(axes, each(axes, &Axis::padding_behind));
  attributes.push_back({"group", options[0]});
  if (call.has(kBias)) inputs.push_back(call[kBias]);
  if (!is_transposed) return node("Conv", inputs, attributes);
  attributes.push_back({"output_padding", each(axes, [](const Axis& axis) {
                          return axis.padding_behind() - axis.overhang();
                        })});
  return node("ConvTranspose", inputs, attributes);
}

Axes pool_axes(const Call& call) {
  const Integers numbers = call.fixed(call.sizes(1));
  Axes axes;
  for (const int64_t* n = numbers.data(); n != numbers.data() + numbers.size(); n += 8) {
    Axis& axis = axes.emplace_back(Axis{n[0], n[1], n[2], n[3], n[4], n[5], n[6], n[7]});
    if (axis.output == 0) call.refuse("its result is empty");
    if (axis.kernel == 0 && axis.input % axis.output == 0)
      axis.kernel = axis.stride = axis.input / axis.output;
  }
  return axes;
}

// A row of positions for each window. One that is shorter than the others repeats its last.
Tensor window_table(const Call& call, const Axis& axis) {
  size_t longest = 0;
  for (int64_t i = 0; i < axis.output; ++i) longest = std::max(longest, axis.window(i).size());
  std::vector<Tensor> rows;
  for (int64_t i = 0; i < axis.output; ++i) {
    Integers window = axis.window(i);
    if (window.empty()) call.refuse("a window holds only padding");
    window.resize(longest, window.back());
    rows.push_back(tensor(window, kInt64));
  }
  return stack(rows);
}

// Each position along `dim` of the result is a weighted sum of a row of `sources`.
Wire blend(const Call& call, Wire x, int64_t dim, Wire sources, Wire weights) {
  const Integers later_dims = span_of(2, call.rank(0) + 1 - dim);
  return reduce("ReduceSum", gather(x, sources, dim) * unsqueeze(weights, later_dims), {dim + 1}, false);
}

// Windows that ONNX's pool cannot describe are blended one dimension at a time.
Wire average_pool(const Call& call) {
  const Axes axes = pool_axes(call);
  Wire x = call[0];
  if (std::ranges::all_of(axes, [](const Axis& axis) {
        return axis.kernel > 0 && axis.is_even() && axis.fixed_divisor == 0;
      })) {
    std::vector<Attribute> attributes = attributes_of(axes, each(axes, &Axis::padding));
    attributes.push_back({"count_include_pad", axes[0].counts_padding});
    return node("AveragePool", x, attributes);
  }
  int64_t dim = kFirstSpatialDim;
  for (const Axis& axis : axes) {
    const Tensor sources = window_table(call, axis), weights = zeros(sources.sizes(), x.dtype);
    for (int64_t i = 0; i < axis.output; ++i)
      weights[i].narrow(0, 0, std::ssize(axis.window(i))).fill_(1 / static_cast<double>(axis.divisor(i)));
    x = blend(call, x, dim++, call.builder.constant(sources), call.builder.constant(weights));
  }
  return x;
}

// The input with each channel as one row.
Wire channel_rows(const Call& call, int64_t length) {
  return reshape(call[0], {call.sizes(0)[0], call.sizes(0)[1], length});
}

// The second result is the position of each maximum in its channel, which is what `max_pool_indices` makes of
// it.
Wire max_pool(const Call& call) {
  const Axes axes = pool_axes(call);
  if (!call.wants(1) &&
      std::ranges::all_of(axes, [](const Axis& axis) { return axis.padding_behind() < axis.kernel; }))
    return node("MaxPool", call[0], attributes_of(axes, each(axes, &Axis::padding_behind)));

  Tensor table = zeros({1, 1}, kInt64);
  int64_t length = 1;
  for (const Axis& axis : axes) {
    const Tensor own = window_table(call, axis);
    table = (table.unsqueeze(1).unsqueeze(3) * axis.input + own.unsqueeze(1)).flatten(0, 1).flatten(1);
    length *= axis.input;
  }
  const Wire places = call.builder.constant(table);
  const Wire windows = gather(channel_rows(call, length), places, kFirstSpatialDim);
  if (call.wants(1)) {
    const Wire winners = node(kInt64, "ArgMax", windows, {{"axis", -1}, {"keepdims", 0}});
    const Wire starts = call.builder.constant(arange(table.size(0)) * table.size(1));
    call.translation.bind_as_it_is(call.op.outputs[1],
                                   reshape(gather(flattened(places), starts + winners), call.result_sizes()));
  }
  return reshape(reduce("ReduceMax", windows, {-1}, false), call.result_sizes());
}

// Eagre's own op, on the positions of an image, shows where each element goes. Padding gets position 0.
Wire patches(const Call& call) {
  const Integers n = call.fixed(call.sizes(1));
  const int64_t pixels = n[0] * n[5];
  const Tensor image = arange(1, pixels + 1).view({1, n[0], n[5]});
  const Wire places =
      call.builder.constant(im2col(image, {n[1], n[6]}, {n[2], n[7]}, {n[3], n[8]}, {n[4], n[9]}).flatten());
  const Wire zero = Term(0).beside(widened(call[0]));
  if (call.attribute(0) == 0) {
    const Wire padded =
        node("Pad", {widened(channel_rows(call, pixels)), call.builder.integers({0, 0, 1, 0, 0, 0})});
    return reshape(gather(padded, places, kFirstSpatialDim), call.result_sizes());
  }
  const Size batch = call.result_sizes()[0], channels = call.result_sizes()[1];
  const Wire columns = widened(reshape(call[0], {batch, channels, call.sizes(0)[2] * (n[1] * n[6])}));
  const Wire sums = node("ScatterElements",
                         {expand(zero, {batch, channels, pixels + 1}), expand_like(places, columns), columns},
                         {{"axis", 2}, {"reduction", "add"}});
  return reshape(slice(sums, kFirstSpatialDim, 1, pixels + 1), call.result_sizes());
}

Wire interpolate_rule(const Call& call) {
  if (call.attribute(1) != 0) call.refuse("it is part of a gradient");
  return blend(call, call[0], call.attribute(0), call[1], call[2]);
}

Wire grid_sample_rule(const Call& call) {
  constexpr std::array kFilters{"bilinear", "nearest", "bicubic"};
  constexpr std::array kBorders{"zeros", "border", "reflection"};
  if (call.rank(0) != 4) call.refuse("opset 17 has it only for images of two dimensions");
  if (std::ranges::count(IntArrayRef(call.op.attributes).slice(3), 0) != 3)
    call.refuse("it is part of a gradient");
  return node("GridSample", {call[0], call[1]},
              {{"mode", kFilters[call.attribute(0)]},
               {"padding_mode", kBorders[call.attribute(1)]},
               {"align_corners", call.attribute(2)}});
}

}  // namespace

Rules window_rules() {
  return {
      {"convolution", [](const Call& call) { return convolve(call, false); }},
      {"convolution_input_gradient", [](const Call& call) { return convolve(call, true); }},
      {"max_pool_indices", [](const Call& call) { return call[0]; }},
      {"avg_pool", average_pool},
      {"max_pool", max_pool},
      {"im2col", patches},
      {"interpolate", interpolate_rule},
      {"grid_sample", grid_sample_rule},
  };
}

}  // namespace eagre::onnx

// Convolutions as products of the matrix of patches, which is never made: see `PanelProduct`.
#include <algorithm>
#include <numeric>

#include "core/allocator.hpp"
#include "core/dispatch.hpp"
#include "ops/kernels/convolution/lattice.hpp"
#include "ops/kernels/convolution/panel_product.hpp"
#include "ops/kernels/convolution/panels.hpp"
#include "ops/kernels/optional_data.hpp"

namespace eagre::kernels {
namespace {

using core::ceil_div;
using core::data;

// A panel this deep stays in the first-level cache, and that much of a block of rows in the second.
constexpr int64_t kBlockDepth = 256;
constexpr int64_t kBlockRows = 24 * kPanelTileRows;
// The same for the weight's gradient, whose depth runs across pixels and so takes a cache line for each.
constexpr int64_t kBlockPixels = 128;
constexpr int64_t kBlockTaps = 48 * kPanelTileRows;

// Element (p, t) of the first group is at `origin + pixels[p] + taps[t]`. Each group has its own channels.
struct Patches {
  Tensor memory;
  int64_t origin;
  Lattice pixels;
  Lattice taps;

  template <class T>
  const T* of_group(int64_t group) const {
    return data<T>(memory) + origin + group * taps.sizes[3];
  }
};

Patches input_patches(const Convolution& convolution) {
  const ConvolutionShape& shape = convolution.shape;
  const auto& [depth, height, width] = shape.axes;
  const Images x = padded(images_of(convolution.x, shape, &ConvolutionAxis::input),
                          {depth.padding, height.padding, width.padding},
                          {depth.overhang(), height.overhang(), width.overhang()});
  Patches patches{x.memory, x.origin, x.pixels, {{0, 0, 0, shape.in_channels}, {0, 0, 0, 1}}};
  for (size_t i = 0; i < shape.axes.size(); ++i) {
    const ConvolutionAxis& axis = shape.axes[i];
    const int64_t step = x.pixels.steps[i + 1];
    patches.origin -= axis.padding * step;
    patches.pixels.sizes[i + 1] = axis.output;
    patches.pixels.steps[i + 1] = axis.stride * step;
    patches.taps.sizes[i] = axis.kernel;
    patches.taps.steps[i] = axis.dilation * step;
  }
  return patches;
}

// Writes `patches @ filter + bias` to the pixels of `result`.
template <class T>
void correlate(const Images& result, const Patches& patches, const Tensor& filter, const T* bias) {
  const Tensor packed = pack_panels(filter);
  const std::vector<int64_t> taps = patches.taps.list();
  const int64_t depth = std::ssize(taps);
  const int64_t width = panel_width<T>();
  const int64_t columns = filter.size(-1);
  const int64_t panels_in_group = packed.size(1);
  const int64_t depth_block = even_block(depth, kBlockDepth);
  const int64_t count = patches.pixels.count();
  const WorkSplit split(2 * count * packed.numel(), count, kBlockRows, packed.size(0) * panels_in_group);
  split.run([&](int64_t /*part*/, Range pixels, Range panels) {
    const int64_t block = even_block(pixels.end - pixels.begin, kBlockRows, kPanelTileRows);
    const core::Scratch<int64_t> sources(block);
    const core::Scratch<int64_t> targets(block);
    PanelProduct<T> product{.row_offsets = sources.data(), .result_offsets = targets.data()};
    for (int64_t pixel = pixels.begin; pixel < pixels.end; pixel += block) {
      product.rows = std::min(block, pixels.end - pixel);
      patches.pixels.list(sources.data(), pixel, product.rows);
      result.pixels.list(targets.data(), pixel, product.rows);
      for (int64_t tap = 0; tap == 0 || tap < depth; tap += depth_block) {
        product.depth = std::min(depth_block, depth - tap);
        product.depth_offsets = taps.data() + tap;
        product.accumulates = tap > 0;
        for (int64_t panel = panels.begin; panel < panels.end; ++panel) {
          const int64_t column = panel % panels_in_group * width;
          const int64_t channel = panel / panels_in_group * columns + column;
          product.columns = std::min(width, columns - column);
          product.left = patches.of_group<T>(panel / panels_in_group);
          product.panel = data<T>(packed) + (panel * depth + tap) * width;
          product.result = data<T>(result.memory) + result.origin + channel;
          product.bias = bias == nullptr ? nullptr : bias + channel;
          multiply_panel(product);
        }
      }
    }
  });
}

// The inputs at `phase`, `phase + stride`, ... along one axis are all read by the same taps.
struct Phase {
  Phase(const ConvolutionAxis& axis, int64_t phase)
      : inputs(ceil_div(axis.input - phase, axis.stride)),
        tap_step(axis.stride / std::gcd(axis.stride, axis.dilation)) {
    const auto distance = [&](int64_t tap) { return phase + axis.padding - tap * axis.dilation; };
    while (first_tap < axis.kernel && distance(first_tap) % axis.stride != 0) ++first_tap;
    taps = ceil_div(axis.kernel - first_tap, tap_step);
    first_output = taps == 0 ? 0 : distance(first_tap) / axis.stride;
    output_step = -tap_step * axis.dilation / axis.stride;
  }

  int64_t inputs;
  int64_t tap_step;
  int64_t first_tap = 0;
  int64_t taps;
  // The output that reads the first input with the first tap, and how far each further tap moves it.
  int64_t first_output;
  int64_t output_step;
};

template <class T>
void input_gradient_phase(const Convolution& convolution, const Images& dy,
                          const std::array<int64_t, 3>& phases) {
  const ConvolutionShape& shape = convolution.shape;
  Images dx = images_of(convolution.x, shape, &ConvolutionAxis::input);
  Patches patches{dy.memory, dy.origin, dy.pixels, {{0, 0, 0, shape.out_channels}, {0, 0, 0, 1}}};
  const Tensor filter = filter_of(convolution);
  core::Shape sizes = core::impl(filter).sizes;
  core::Shape strides = core::impl(filter).strides;
  int64_t first_weight = 0;
  for (size_t i = 0; i < shape.axes.size(); ++i) {
    const Phase phase(shape.axes[i], phases[i]);
    dx.origin += phases[i] * dx.pixels.steps[i + 1];
    dx.pixels.steps[i + 1] *= shape.axes[i].stride;
    dx.pixels.sizes[i + 1] = patches.pixels.sizes[i + 1] = phase.inputs;
    patches.origin += phase.first_output * dy.pixels.steps[i + 1];
    patches.taps.sizes[i] = sizes[i + 1] = phase.taps;
    patches.taps.steps[i] = phase.output_step * dy.pixels.steps[i + 1];
    first_weight += phase.taps == 0 ? 0 : phase.first_tap * strides[i + 1];
    strides[i + 1] *= phase.tap_step;
  }
  correlate(dx, patches, core::alias(filter, sizes, strides, first_weight),
            data_or_null<T>(convolution.bias));
}

// Each phase is a convolution of dy with a stride of one, so nothing is multiplied by the gaps of a stride.
template <class T>
void input_gradient(const Convolution& convolution) {
  std::array<int64_t, 3> before{};
  std::array<int64_t, 3> after{};
  std::array<int64_t, 3> phases{};
  for (size_t i = 0; i < phases.size(); ++i) {
    const ConvolutionAxis& axis = convolution.shape.axes[i];
    before[i] = ((axis.kernel - 1) * axis.dilation - axis.padding) / axis.stride;
    after[i] = (axis.input - 1 + axis.padding) / axis.stride + 1 - axis.output;
    phases[i] = std::min(axis.stride, axis.input);
  }
  const Images dy =
      padded(images_of(convolution.y, convolution.shape, &ConvolutionAxis::output), before, after);
  for (int64_t i = 0; i < core::product(phases); ++i)
    input_gradient_phase<T>(convolution, dy,
                            {i / phases[2] / phases[1], i / phases[2] % phases[1], i % phases[2]});
}

// Copies `columns` of each row to a panel, which is filled up with zeros.
template <class T>
void pack_rows(T* __restrict panel, int64_t width, const T* __restrict source, int64_t stride, int64_t rows,
               int64_t columns) {
  // A copy of a constant length is inlined, and every panel is a whole number of these.
  constexpr int64_t kPiece = 32 / sizeof(T);
  if (columns < width) std::fill_n(panel, rows * width, T{0});
  for (int64_t row = 0; row < rows; ++row, panel += width, source += stride) {
    int64_t i = 0;
    for (; i + kPiece <= columns; i += kPiece) {
      std::copy_n(source + i, kPiece, panel + i);
      asm("");  // Keeps the compiler from joining the pieces into a call to memcpy.
    }
    for (; i < columns; ++i) panel[i] = source[i];
  }
}

// Writes `patches.T @ dy`, for some pixels and panels, to `sums`, which is laid out as panels are.
template <class T>
void sum_over_pixels(T* sums, const Convolution& convolution, const Patches& patches, Range pixels,
                     Range panels) {
  const int64_t columns = convolution.shape.out_channels;
  const int64_t dy_stride = convolution.shape.groups * columns;
  const int64_t width = panel_width<T>();
  const int64_t panels_in_group = ceil_div(columns, width);
  const std::vector<int64_t> taps = patches.taps.list();
  const int64_t rows = std::ssize(taps);
  const int64_t row_block = even_block(rows, kBlockTaps, kPanelTileRows);
  const std::vector<int64_t> targets = even_offsets(row_block, width);
  const int64_t block = even_block(pixels.end - pixels.begin, kBlockPixels);
  const core::Scratch<int64_t> sources(block);
  const core::Scratch<T> packed((panels.end - panels.begin) * block * width);
  const auto packed_dy = [&](int64_t panel) { return &packed[(panel - panels.begin) * block * width]; };
  PanelProduct<T> product{
      .columns = width, .depth_offsets = sources.data(), .result_offsets = targets.data()};
  for (int64_t pixel = pixels.begin; pixel < pixels.end; pixel += block) {
    product.depth = std::min(block, pixels.end - pixel);
    product.accumulates = pixel > pixels.begin;
    patches.pixels.list(sources.data(), pixel, product.depth);
    for (int64_t panel = panels.begin; panel < panels.end; ++panel) {
      const int64_t column = panel % panels_in_group * width;
      const T* dy = data<T>(convolution.y) + pixel * dy_stride + panel / panels_in_group * columns + column;
      pack_rows(packed_dy(panel), width, dy, dy_stride, product.depth, std::min(width, columns - column));
    }
    for (int64_t row = 0; row < rows; row += row_block) {
      product.rows = std::min(row_block, rows - row);
      product.row_offsets = taps.data() + row;
      for (int64_t panel = panels.begin; panel < panels.end; ++panel) {
        product.left = patches.of_group<T>(panel / panels_in_group);
        product.panel = packed_dy(panel);
        product.result = sums + (panel * rows + row) * width;
        multiply_panel(product);
      }
    }
  }
}

template <class T>
void weight_gradient(const Convolution& convolution) {
  const Patches patches = input_patches(convolution);
  sum_weight_gradient(convolution, patches.pixels.count(),
                      [&](const Tensor& sums, Range pixels, Range panels) {
                        sum_over_pixels(data<T>(sums), convolution, patches, pixels, panels);
                      });
}

}  // namespace

void convolve_directly(const Convolution& convolution) {
  core::visit_float("convolution", convolution.x.dtype(), [&]<class T>() {
    if (convolution.pass == ConvolutionPass::InputGradient) return input_gradient<T>(convolution);
    if (convolution.pass == ConvolutionPass::WeightGradient) return weight_gradient<T>(convolution);
    correlate(images_of(convolution.y, convolution.shape, &ConvolutionAxis::output),
              input_patches(convolution), filter_of(convolution), data_or_null<T>(convolution.bias));
  });
}

}  // namespace eagre::kernels

// Correlations as products with the matrix of patches, which is never made: see `PanelProduct`.
#include <algorithm>

#include "core/dispatch.hpp"
#include "core/memory/allocator.hpp"
#include "core/span.hpp"
#include "kernels/convolution/correlation.hpp"
#include "kernels/convolution/panel_product.hpp"
#include "kernels/convolution/panels.hpp"
#include "kernels/loop/copy.hpp"
#include "kernels/loop/optional_data.hpp"
#include "kernels/simd/half_runs.hpp"

namespace eagre::kernels {
namespace {

using core::data;

// A panel this deep stays in the first-level cache, and that much of a block of rows in the second.
constexpr int64_t kBlockDepth = 256;
constexpr int64_t kBlockRows = 12 * kPanelTileRows;
// The same for the filter's gradient, whose depth runs across pixels and so takes a cache line for each.
constexpr int64_t kBlockPixels = 128;
constexpr int64_t kBlockTaps = 24 * kPanelTileRows;

// A depthwise product waits for memory, which it reads nearly in order if its blocks are short.
constexpr int64_t kDepthwisePixels = 2 * kPanelTileRows;

// The matrix of patches, whose element (p, t) lies at `pixels[p] + taps[t]`, and the panels that it meets.
template <class T>
class Patches {
 public:
  // The columns of one panel: where their patches start, and which channels of the result they are.
  struct Columns {
    const T* patches;
    int64_t first_channel;
    int64_t count;
  };

  explicit Patches(const Correlation& correlation)
      : is_depthwise_(correlation.is_depthwise),
        read_(correlation.channels_read()),
        written_(correlation.channels_written()),
        panels_in_group_(core::ceil_div(written_, width_)),
        source_(readable_source(correlation)) {
    Lattice patch{{0, 0, 0, read_}, {0, 0, 0, 1}};
    pixels = source_.pixels;
    for (size_t i = 0; i < correlation.axes.size(); ++i) {
      const ConvolutionAxis& axis = correlation.axes[i];
      const int64_t step = source_.pixels.steps[i + 1];
      source_.origin -= axis.padding * step;
      pixels.sizes[i + 1] = axis.output;
      pixels.steps[i + 1] = axis.stride * step;
      patch.sizes[i] = axis.kernel;
      patch.steps[i] = axis.dilation * step;
    }
    taps = patch.list();
  }

  Columns columns_of(int64_t panel) const {
    const int64_t group = panel / panels_in_group_;
    const int64_t column = panel % panels_in_group_ * width_;
    return {data<T>(source_.memory) + source_.origin + (is_depthwise_ ? column : group * read_),
            group * written_ + column, std::min(width_, written_ - column)};
  }

  Lattice pixels{};
  std::vector<int64_t> taps;

 private:
  Images readable_source(const Correlation& correlation) const {
    if (correlation.filter.numel() == 0) return correlation.source;
    const auto& [depth, height, width] = correlation.axes;
    // A depthwise product reads whole vectors, even at the last channels of the last pixel.
    const int64_t slack = is_depthwise_ ? panels_in_group_ * width_ - written_ : 0;
    return padded(correlation.source, {-depth.first_read(), -height.first_read(), -width.first_read()},
                  {depth.overhang(), height.overhang(), width.overhang()}, slack);
  }

  int64_t width_ = panel_width<T>();
  bool is_depthwise_;
  int64_t read_;
  int64_t written_;
  int64_t panels_in_group_;
  Images source_;
};

// Rounds the sums of some pixels, `channels` of each, to a 16-bit `result`. Neighbours make one run.
void round_pixels(const Tensor& result, int64_t origin, const int64_t* offsets, const float* sums,
                  int64_t pixels, int64_t channels) {
  for (int64_t first = 0, end = 0; first < pixels; first = end) {
    for (end = first + 1; end < pixels && offsets[end] == offsets[end - 1] + channels;) ++end;
    round_to(result.dtype(), data<uint16_t>(result) + origin + offsets[first], sums + first * channels,
             (end - first) * channels);
  }
}

// Writes `patches @ filter + bias` to some pixels and panels of the result.
template <class T>
void write_pixels(const Correlation& correlation, const Patches<T>& patches, const T* filter, Range pixels,
                  Range panels) {
  const Images& result = correlation.result;
  const T* bias = data_or_null<T>(correlation.bias);
  const int64_t width = panel_width<T>();
  const int64_t depth = std::ssize(patches.taps);
  const int64_t depth_block = even_block(depth, kBlockDepth);
  const int64_t block =
      even_block(pixels.count(), correlation.is_depthwise ? kDepthwisePixels : kBlockRows, kPanelTileRows);
  const core::Scratch<int64_t> sources(block);
  const core::Scratch<int64_t> targets(block);
  // The pixels of a 16-bit result are added up apart, a block at a time.
  const bool rounds = core::is_half(result.memory.dtype());
  const int64_t first = patches.columns_of(panels.begin).first_channel;
  const auto last = patches.columns_of(panels.end - 1);
  const int64_t channels = last.first_channel + last.count - first;
  const core::Scratch<T> sums(rounds ? block * channels : 1);
  const std::vector<int64_t> rows = even_offsets(rounds ? block : 0, channels);
  PanelProduct<T> product{.row_offsets = sources.data(),
                          .result_offsets = rounds ? rows.data() : targets.data(),
                          .is_depthwise = correlation.is_depthwise};
  for (int64_t pixel = pixels.begin; pixel < pixels.end; pixel += block) {
    product.rows = std::min(block, pixels.end - pixel);
    patches.pixels.list(sources.data(), pixel, product.rows);
    result.pixels.list(targets.data(), pixel, product.rows);
    for (int64_t tap = 0; tap == 0 || tap < depth; tap += depth_block) {
      product.depth = std::min(depth_block, depth - tap);
      product.depth_offsets = patches.taps.data() + tap;
      product.accumulates = tap > 0;
      for (int64_t panel = panels.begin; panel < panels.end; ++panel) {
        const auto [left, channel, columns] = patches.columns_of(panel);
        product.columns = columns;
        product.left = left;
        product.panel = filter + (panel * depth + tap) * width;
        product.result = rounds ? &sums[channel - first] : data<T>(result.memory) + result.origin + channel;
        product.bias = bias == nullptr ? nullptr : bias + channel;
        multiply_panel(product);
      }
    }
    if constexpr (std::is_same_v<T, float>) {
      if (rounds)
        round_pixels(result.memory, result.origin + first, targets.data(), sums.data(), product.rows,
                     channels);
    }
  }
}

// As `write_pixels`, with `filter` as [channels written, taps]. Each channel is a depthwise product along the
// patch, whose lanes are then added up.
template <class T>
void write_narrow_pixels(const Correlation& correlation, const Patches<T>& patches, const T* filter,
                         Range pixels) {
  const Images& result = correlation.result;
  const T* bias = data_or_null<T>(correlation.bias);
  const int64_t width = panel_width<T>();
  std::vector<int64_t> runs;
  for (size_t tap = 0; tap < patches.taps.size(); tap += width) runs.push_back(patches.taps[tap]);
  std::array<int64_t, kDepthwisePixels> sources{};
  std::array<int64_t, kDepthwisePixels> targets{};
  const core::Scratch<T> sums(kDepthwisePixels * width);
  const std::vector<int64_t> rows = even_offsets(kDepthwisePixels, width);
  PanelProduct<T> product{.depth = std::ssize(runs),
                          .columns = width,
                          .left = patches.columns_of(0).patches,
                          .row_offsets = sources.data(),
                          .depth_offsets = runs.data(),
                          .result = sums.data(),
                          .result_offsets = rows.data(),
                          .is_depthwise = true};
  for (int64_t pixel = pixels.begin; pixel < pixels.end; pixel += kDepthwisePixels) {
    product.rows = std::min(kDepthwisePixels, pixels.end - pixel);
    patches.pixels.list(sources.data(), pixel, product.rows);
    result.pixels.list(targets.data(), pixel, product.rows);
    for (int64_t channel = 0; channel < correlation.channels_written(); ++channel) {
      product.panel = filter + channel * std::ssize(patches.taps);
      multiply_panel(product);
      sum_panel_rows(data<T>(result.memory) + result.origin + channel, targets.data(), sums.data(),
                     product.rows, bias == nullptr ? T{0} : bias[channel]);
    }
  }
}

Tensor with_written_channels_first(const Tensor& filter) {
  core::Shape sizes = core::impl(filter).sizes;
  core::Shape strides = core::impl(filter).strides;
  std::swap(sizes.front(), sizes.back());
  std::swap(strides.front(), strides.back());
  Tensor result = core::new_tensor(sizes, filter.dtype());
  copy(result, core::alias(filter, sizes, strides));
  return result;
}

// Writes `patches.T @ result`, for some pixels and panels, to `sums`, which is laid out as packed panels are.
template <class T>
void sum_over_pixels(T* sums, const Correlation& correlation, const Patches<T>& patches, Range pixels,
                     Range panels) {
  const int64_t dy_step = correlation.result.pixels.steps.back();
  const int64_t width = panel_width<T>();
  const int64_t rows = std::ssize(patches.taps);
  const int64_t row_block = even_block(rows, kBlockTaps, kPanelTileRows);
  const std::vector<int64_t> targets = even_offsets(row_block, width);
  const int64_t block =
      even_block(pixels.count(), correlation.is_depthwise ? kDepthwisePixels : kBlockPixels);
  const core::Scratch<int64_t> sources(block);
  const core::Scratch<T> packed(panels.count() * block * width);
  const Tensor& gradient = correlation.result.memory;
  const bool widens = core::is_half(gradient.dtype());
  const core::Scratch<T> wide(widens ? block * dy_step : 1);
  PanelProduct<T> product{.depth_offsets = sources.data(),
                          .result_offsets = targets.data(),
                          .is_depthwise = correlation.is_depthwise};
  for (int64_t pixel = pixels.begin; pixel < pixels.end; pixel += block) {
    product.depth = std::min(block, pixels.end - pixel);
    product.accumulates = pixel > pixels.begin;
    patches.pixels.list(sources.data(), pixel, product.depth);
    const T* dy = widens ? wide.data() : data<T>(gradient) + pixel * dy_step;
    if constexpr (std::is_same_v<T, float>) {
      if (widens)
        widen(wide.data(), data<uint16_t>(gradient) + pixel * dy_step, gradient.dtype(),
              product.depth * dy_step);
    }
    for (int64_t row = 0; row < rows; row += row_block) {
      product.rows = std::min(row_block, rows - row);
      product.row_offsets = patches.taps.data() + row;
      for (int64_t panel = panels.begin; panel < panels.end; ++panel) {
        const auto [left, channel, columns] = patches.columns_of(panel);
        T* packed_dy = &packed[(panel - panels.begin) * block * width];
        if (row == 0) pack_panel(packed_dy, dy + channel, dy_step, product.depth, columns);
        product.columns = columns > width / 2 ? width : width / 2;
        product.left = left;
        product.panel = packed_dy;
        product.result = sums + (panel * rows + row) * width;
        multiply_panel(product);
      }
    }
  }
}

template <class T>
void correlate(const Correlation& correlation) {
  const Patches<T> patches(correlation);
  const int64_t count = patches.pixels.count();
  if (correlation.writes_filter) {
    return sum_filter_gradient(correlation, count, [&](const Tensor& sums, Range pixels, Range panels) {
      sum_over_pixels(data<T>(sums), correlation, patches, pixels, panels);
    });
  }
  const bool narrow = is_narrow(correlation);
  const Tensor filter =
      narrow ? with_written_channels_first(correlation.filter) : pack_filter(correlation.filter);
  const WorkSplit split(correlation, count, kBlockRows);
  split.run([&](int64_t /*part*/, Range pixels, Range panels) {
    if (narrow) return write_narrow_pixels(correlation, patches, data<T>(filter), pixels);
    write_pixels(correlation, patches, data<T>(filter), pixels, panels);
  });
}

}  // namespace

bool is_narrow(const Correlation& correlation) {
  return correlation.channels_written() <= kFewChannels && correlation.groups() == 1 &&
         !correlation.writes_filter &&
         correlation.channels_read() % panel_width(correlation.filter.dtype()) == 0;
}

void correlate_directly(const Correlation& correlation) {
  core::Span::ran_with({"eagre:direct"});
  core::visit_float("convolution", correlation.filter.dtype(), [&]<class T>() { correlate<T>(correlation); });
}

}  // namespace eagre::kernels

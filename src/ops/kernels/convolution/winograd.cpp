// 3x3 convolutions by Winograd's method. A block of tiles is transformed, multiplied and transformed back
// while it is in cache.
#include <algorithm>
#include <atomic>

#include "core/allocator.hpp"
#include "core/parallel.hpp"
#include "ops/kernels/convolution/lattice.hpp"
#include "ops/kernels/convolution/panel_product.hpp"
#include "ops/kernels/convolution/panels.hpp"
#include "ops/kernels/convolution/winograd_transforms.hpp"
#include "ops/kernels/optional_data.hpp"

namespace eagre::kernels {
namespace winograd {
namespace {

using core::ceil_div;
using core::data;

// Each block of tiles reads all the weights, so it holds as many values as they do, within these bounds. Few
// weights leave a block small enough for the second-level cache.
constexpr int64_t kFewestTiles = 4 * kPanelTileRows;
constexpr int64_t kMostTiles = 16 * kPanelTileRows;

int64_t tiles_in_block(Range panels) {
  return std::clamp((panels.end - panels.begin) * panel_width<float>(), kFewestTiles, kMostTiles);
}

// Images covered by tiles that start `kOutputSide` apart.
class Tiling {
 public:
  // The tiles cover `outputs`, and start `top` rows and `left` columns earlier in `images`.
  Tiling(Images images, const Images& outputs, int64_t top, int64_t left)
      : images_(std::move(images)),
        down_(ceil_div(outputs.pixels.sizes[2], kOutputSide)),
        across_(ceil_div(outputs.pixels.sizes[3], kOutputSide)),
        top_(top),
        left_(left) {}

  int64_t count() const { return images_.pixels.sizes[0] * down_ * across_; }
  int64_t channels() const { return images_.pixels.steps[3]; }

  // All channels of `length` tiles, which are listed in `room`.
  Tiles list(Tile* room, int64_t first, int64_t length) const {
    const auto& [sizes, steps] = images_.pixels;
    int64_t sample = first / across_ / down_;
    int64_t down = first / across_ % down_;
    int64_t across = first % across_;
    for (int64_t i = 0; i < length; ++i) {
      const int64_t row = down * kOutputSide - top_;
      const int64_t column = across * kOutputSide - left_;
      room[i] = {sample * steps[0] + row * steps[2] + column * steps[3], inside(row, sizes[2]),
                 inside(column, sizes[3])};
      if (++across < across_) continue;
      across = 0;
      if (++down < down_) continue;
      down = 0;
      ++sample;
    }
    return {data<float>(images_.memory), steps[2], steps[3], channels(), room, length};
  }

 private:
  static uint32_t inside(int64_t start, int64_t size) {
    const auto first_bits = [](int64_t count) {
      return core::first_dims(std::clamp<int64_t>(count, 0, kInputSide));
    };
    return first_bits(size - start) & ~first_bits(-start);
  }

  Images images_;
  int64_t down_;
  int64_t across_;
  int64_t top_;
  int64_t left_;
};

// One thread's memory for a block of tiles, on the way in or out.
class Block {
 public:
  Block(int64_t capacity, int64_t channels)
      : tile_step_(ceil_div(channels, panel_width<float>()) * panel_width<float>()),
        point_step_(point_step_for(capacity * tile_step_)),
        values_(kPoints * point_step_),
        tiles_(capacity),
        offsets_(even_offsets(capacity, tile_step_)) {}

  Spectrum spectrum() const { return {values_.data(), point_step_, tile_step_}; }
  float* point(int64_t index) const { return &values_[index * point_step_]; }
  Tile* tiles() const { return tiles_.data(); }
  const int64_t* tile_offsets() const { return offsets_.data(); }
  void clear() const { std::fill_n(values_.data(), kPoints * point_step_, 0.0F); }

 private:
  int64_t tile_step_;
  int64_t point_step_;
  core::Scratch<float> values_;
  core::Scratch<Tile> tiles_;
  std::vector<int64_t> offsets_;
};

Tiles channels_of_panel(Tiles tiles, int64_t panel) {
  const int64_t first = panel * panel_width<float>();
  tiles.images += first;
  tiles.channels = std::min(panel_width<float>(), tiles.channels - first);
  return tiles;
}

// The transformed weights, or their gradient, as [panels, points, channels read, panel width].
class WeightSpectrum {
 public:
  WeightSpectrum(Range panels, int64_t channels)
      : first_(panels.begin),
        length_(channels * panel_width<float>()),
        values_((panels.end - panels.begin) * kPoints * point_step_for(length_)) {}

  float* at(int64_t panel, int64_t point) const {
    return &values_[((panel - first_) * kPoints + point) * point_step_for(length_)];
  }
  void transform(const Tensor& packed, int64_t panel, bool reversed) const {
    transform_weights(at(panel, 0), data<float>(packed) + panel * kTaps * length_, length_, reversed);
  }
  bool restore(const Tensor& packed, int64_t panel) const {
    return restore_weight_gradients(data<float>(packed) + panel * kTaps * length_, at(panel, 0), length_);
  }

 private:
  int64_t first_;
  int64_t length_;
  core::Scratch<float> values_;
};

bool correlate_tiles(const Tiling& source, const Tiling& result, const WeightSpectrum& weights,
                     const float* bias, Range tiles, Range panels) {
  const int64_t width = panel_width<float>();
  const int64_t capacity = even_block(tiles.end - tiles.begin, tiles_in_block(panels), kPanelTileRows);
  const Block inputs(capacity, source.channels());
  const Block outputs(capacity, width);
  const std::vector<int64_t> channels = even_offsets(source.channels(), 1);
  PanelProduct<float> product{.depth = source.channels(),
                              .columns = width,
                              .row_offsets = inputs.tile_offsets(),
                              .depth_offsets = channels.data(),
                              .result_offsets = outputs.tile_offsets()};
  for (int64_t tile = tiles.begin; tile < tiles.end; tile += capacity) {
    product.rows = std::min(capacity, tiles.end - tile);
    transform_inputs(inputs.spectrum(), source.list(inputs.tiles(), tile, product.rows));
    const Tiles targets = result.list(outputs.tiles(), tile, product.rows);
    for (int64_t panel = panels.begin; panel < panels.end; ++panel) {
      for (int64_t point = 0; point < kPoints; ++point) {
        product.left = inputs.point(point);
        product.panel = weights.at(panel, point);
        product.result = outputs.point(point);
        multiply_panel(product);
      }
      const float* own_bias = bias == nullptr ? nullptr : bias + panel * width;
      if (!restore_outputs(channels_of_panel(targets, panel), outputs.spectrum(), own_bias)) return false;
    }
  }
  return true;
}

bool correlate(const Convolution& convolution, const Tiling& source, const Tiling& result) {
  const Tensor packed = pack_panels(filter_of(convolution));
  const int64_t panel_count = packed.size(1);
  const WeightSpectrum weights({0, panel_count}, source.channels());
  core::parallel_for(panel_count, core::grain_for(kPoints * source.channels() * panel_width<float>()),
                     [&](int64_t begin, int64_t end) {
                       for (int64_t panel = begin; panel < end; ++panel)
                         weights.transform(packed, panel, convolution.pass == ConvolutionPass::InputGradient);
                     });
  std::atomic<bool> is_finite = true;
  const WorkSplit split(convolution.shape.flops(), source.count(), tiles_in_block({0, panel_count}),
                        panel_count);
  split.run([&](int64_t /*part*/, Range tiles, Range panels) {
    if (!correlate_tiles(source, result, weights, data_or_null<float>(convolution.bias), tiles, panels))
      is_finite = false;
  });
  return is_finite;
}

// Sums the products of transformed inputs and output gradients over tiles, and transforms them back once.
bool sum_over_tiles(const Tensor& sums, const Tiling& x, const Tiling& dy, Range tiles, Range panels) {
  const int64_t width = panel_width<float>();
  // The sums are written as well as read, which takes twice the tiles to repay.
  const int64_t capacity = even_block(tiles.end - tiles.begin, 2 * tiles_in_block(panels));
  const Block inputs(capacity, x.channels());
  const Block gradients(capacity, width);
  if (dy.channels() % width != 0) gradients.clear();
  const WeightSpectrum weights(panels, x.channels());
  const std::vector<int64_t> channels = even_offsets(x.channels(), 1);
  const std::vector<int64_t> targets = even_offsets(x.channels(), width);
  PanelProduct<float> product{.rows = x.channels(),
                              .columns = width,
                              .row_offsets = channels.data(),
                              .depth_offsets = inputs.tile_offsets(),
                              .result_offsets = targets.data()};
  bool is_finite = true;
  for (int64_t tile = tiles.begin; tile < tiles.end; tile += capacity) {
    product.depth = std::min(capacity, tiles.end - tile);
    product.accumulates = tile > tiles.begin;
    transform_inputs(inputs.spectrum(), x.list(inputs.tiles(), tile, product.depth));
    const Tiles sources = dy.list(gradients.tiles(), tile, product.depth);
    for (int64_t panel = panels.begin; panel < panels.end; ++panel) {
      transform_output_gradients(gradients.spectrum(), channels_of_panel(sources, panel));
      for (int64_t point = 0; point < kPoints; ++point) {
        product.left = inputs.point(point);
        product.panel = gradients.point(point);
        product.result = weights.at(panel, point);
        multiply_panel(product);
      }
      if (tile + capacity >= tiles.end && !weights.restore(sums, panel)) is_finite = false;
    }
  }
  return is_finite;
}

}  // namespace
}  // namespace winograd

bool winograd_can_compute(const ConvolutionShape& shape) {
  const auto is_plain = [](const ConvolutionAxis& axis) {
    return axis.kernel == winograd::kKernelSide && axis.stride == 1 && axis.dilation == 1;
  };
  return shape.groups == 1 && shape.axes[0].is_trivial() && is_plain(shape.axes[1]) &&
         is_plain(shape.axes[2]);
}

bool convolve_by_winograd(const Convolution& convolution) {
  using winograd::Tiling;
  const Images x = images_of(convolution.x, convolution.shape, &ConvolutionAxis::input);
  const Images y = images_of(convolution.y, convolution.shape, &ConvolutionAxis::output);
  const int64_t top = convolution.shape.axes[1].padding;
  const int64_t left = convolution.shape.axes[2].padding;
  if (convolution.pass == ConvolutionPass::InputGradient) {
    constexpr int64_t kReach = winograd::kKernelSide - 1;
    return winograd::correlate(convolution, Tiling(y, x, kReach - top, kReach - left), Tiling(x, x, 0, 0));
  }
  const Tiling inputs(x, y, top, left);
  const Tiling outputs(y, y, 0, 0);
  if (convolution.pass == ConvolutionPass::Forward) return winograd::correlate(convolution, inputs, outputs);
  std::atomic<bool> is_finite = true;
  sum_weight_gradient(convolution, inputs.count(), [&](const Tensor& sums, Range tiles, Range panels) {
    if (!winograd::sum_over_tiles(sums, inputs, outputs, tiles, panels)) is_finite = false;
  });
  return is_finite;
}

}  // namespace eagre::kernels

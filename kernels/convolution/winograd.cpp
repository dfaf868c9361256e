// Correlations by Winograd's method. A block of tiles is transformed, multiplied at each point, and
// transformed back while it is in cache.
#include <algorithm>
#include <atomic>
#include <optional>

#include "core/memory/allocator.hpp"
#include "core/threads/parallel.hpp"
#include "kernels/convolution/panel_product.hpp"
#include "kernels/convolution/panels.hpp"
#include "kernels/convolution/winograd_scheme.hpp"
#include "kernels/loop/optional_data.hpp"

namespace eagre::kernels {
namespace winograd {
namespace {

using core::ceil_div;
using core::data;

// Each block of tiles reads all the weights, so it holds as many values as they do, within these bounds. Few
// weights leave a block small enough for the second-level cache.
constexpr int64_t kFewestTiles = 2 * kPanelTileRows;
constexpr int64_t kMostTiles = 8 * kPanelTileRows;

// One matrix for each point: the transformed tiles of a block, or the transformed weights of panels.
class Matrices {
 public:
  Matrices(int64_t count, int64_t rows, int64_t row_step)
      : count_(count), row_step_(row_step), step_(odd_lines(rows * row_step)), values_(count * step_) {}

  void clear() const { std::fill_n(values_.data(), count_ * step_, 0.0F); }
  // The matrices from `first` on, from the element at `offset`.
  Spectrum spectrum(int64_t first = 0, int64_t offset = 0) const {
    return {&values_[first * step_ + offset], step_, row_step_};
  }

  // A step of an odd number of cache lines spreads what it steps over across all sets of the cache.
  static int64_t odd_lines(int64_t count) {
    constexpr int64_t kLine = core::kAlignment / sizeof(float);
    return (ceil_div(count, kLine) | 1) * kLine;
  }

 private:
  int64_t count_;
  int64_t row_step_;
  int64_t step_;
  core::Scratch<float> values_;
};

class Winograd {
 public:
  explicit Winograd(const Correlation& correlation)
      : correlation_(correlation),
        scheme_(correlation),
        transforms_(transforms_for(scheme_.kernel_side)),
        read_(correlation.channels_read()),
        depth_(std::ssize(scheme_.pieces) * read_),
        // The last vector of a piece's channels may reach beyond them.
        input_step_(Matrices::odd_lines(depth_ + (read_ % width_ == 0 ? 0 : width_))),
        channels_(even_offsets(depth_, 1)) {}

  bool run() {
    if (correlation_.writes_filter) {
      sum_filter_gradient(
          correlation_, scheme_.tile_count,
          [&](const Tensor& sums, Range tiles, Range panels) { sum_over_tiles(sums, tiles, panels); });
    } else {
      write_result();
    }
    return is_finite_;
  }

 private:
  int64_t tiles_in_block(Range panels) const {
    return std::clamp(panels.count() * width_, kFewestTiles, kMostTiles);
  }

  // With one block of tiles, the weights of a panel are transformed as they are needed, and never all kept.
  void write_result() {
    const Tensor filter = pack_filter(correlation_.filter);
    const Range all{0, filter.size(1)};
    const bool is_one_block = scheme_.tile_count < 2 * tiles_in_block(all);
    std::optional<Matrices> weights;
    if (!is_one_block) {
      weights.emplace(all.count() * scheme_.points, depth_, width_);
      core::parallel_for(all.count(), core::grain_for(scheme_.points * depth_ * width_),
                         [&](int64_t begin, int64_t end) {
                           for (int64_t panel = begin; panel < end; ++panel)
                             transform_weights(*weights, panel, filter, panel);
                         });
    }
    WorkSplit(correlation_, scheme_.tile_count, tiles_in_block(all))
        .run([&](int64_t /*part*/, Range tiles, Range panels) {
          write_tiles(filter, is_one_block ? nullptr : &*weights, tiles, panels);
        });
  }

  void write_tiles(const Tensor& filter, const Matrices* all_weights, Range tiles, Range panels) {
    const bool is_one_block = all_weights == nullptr;
    const int64_t block =
        is_one_block ? tiles.count() : even_block(tiles.count(), tiles_in_block(panels), kPanelTileRows);
    const Matrices inputs(scheme_.points, block, input_step_);
    const Matrices own_weights(scheme_.points, is_one_block ? depth_ : 0, width_);
    const Matrices outputs(scheme_.points, block, width_);
    const core::Scratch<Tile> room(block);
    const std::vector<int64_t> sources = even_offsets(block, input_step_);
    const std::vector<int64_t> targets = even_offsets(block, width_);
    const auto* bias = data_or_null<float>(correlation_.bias);
    PanelProduct<float> product{.depth = depth_,
                                .columns = width_,
                                .row_offsets = sources.data(),
                                .depth_offsets = channels_.data(),
                                .result_offsets = targets.data()};
    for (int64_t tile = tiles.begin; tile < tiles.end; tile += block) {
      product.rows = std::min(block, tiles.end - tile);
      transform_inputs(inputs, room.data(), tile, product.rows);
      const Tiles result = scheme_.result.list(room.data(), tile, product.rows);
      for (int64_t panel = panels.begin; panel < panels.end; ++panel) {
        if (is_one_block) transform_weights(own_weights, 0, filter, panel);
        const Spectrum weights =
            is_one_block ? own_weights.spectrum() : all_weights->spectrum(panel * scheme_.points);
        multiply_points(product, inputs.spectrum(), weights, outputs.spectrum());
        const float* own_bias = bias == nullptr ? nullptr : bias + panel * width_;
        if (!transforms_.to_outputs(channels_of(result, panel), outputs.spectrum(), own_bias))
          is_finite_ = false;
      }
    }
  }

  // The products are summed over the tiles while transformed, and transformed back once.
  void sum_over_tiles(const Tensor& sums, Range tiles, Range panels) {
    // The sums are written as well as read, which takes twice the tiles to repay.
    const int64_t block = even_block(tiles.count(), 2 * tiles_in_block(panels));
    const bool is_one_block = block >= tiles.count();
    const Matrices inputs(scheme_.points, block, input_step_);
    const Matrices gradients(scheme_.points, block, width_);
    const Matrices weights((is_one_block ? 1 : panels.count()) * scheme_.points, depth_, width_);
    // Lanes beyond the last channel are multiplied too, so they must hold numbers.
    if (correlation_.channels_written() % width_ != 0) gradients.clear();
    const core::Scratch<Tile> room(block);
    const std::vector<int64_t> sources = even_offsets(block, input_step_);
    const std::vector<int64_t> targets = even_offsets(depth_, width_);
    PanelProduct<float> product{.rows = depth_,
                                .columns = width_,
                                .row_offsets = channels_.data(),
                                .depth_offsets = sources.data(),
                                .result_offsets = targets.data()};
    for (int64_t tile = tiles.begin; tile < tiles.end; tile += block) {
      product.depth = std::min(block, tiles.end - tile);
      product.accumulates = tile > tiles.begin;
      transform_inputs(inputs, room.data(), tile, product.depth);
      const Tiles dy = scheme_.result.list(room.data(), tile, product.depth);
      for (int64_t panel = panels.begin; panel < panels.end; ++panel) {
        const int64_t slot = is_one_block ? 0 : panel - panels.begin;
        transforms_.from_output_gradients(gradients.spectrum(), channels_of(dy, panel));
        multiply_points(product, inputs.spectrum(), gradients.spectrum(),
                        weights.spectrum(slot * scheme_.points));
        if (tile + block >= tiles.end) restore_weight_gradients(sums, panel, weights, slot);
      }
    }
  }

  void multiply_points(PanelProduct<float>& product, Spectrum left, Spectrum right, Spectrum result) const {
    for (int64_t point = 0; point < scheme_.points; ++point) {
      product.left = left.values + point * left.point_step;
      product.panel = right.values + point * right.point_step;
      product.result = result.values + point * result.point_step;
      multiply_panel(product);
    }
  }

  void transform_inputs(const Matrices& inputs, Tile* room, int64_t first, int64_t count) const {
    for (int64_t i = 0; i < std::ssize(scheme_.pieces); ++i)
      transforms_.from_inputs(inputs.spectrum(0, i * read_),
                              scheme_.pieces[i].source.list(room, first, count));
  }

  void transform_weights(const Matrices& weights, int64_t slot, const Tensor& filter, int64_t panel) const {
    for (int64_t i = 0; i < std::ssize(scheme_.pieces); ++i)
      transforms_.from_weights(weights.spectrum(slot * scheme_.points, i * read_ * width_),
                               weights_of(filter, panel, i));
  }

  void restore_weight_gradients(const Tensor& sums, int64_t panel, const Matrices& weights, int64_t slot) {
    for (int64_t i = 0; i < std::ssize(scheme_.pieces); ++i) {
      const Spectrum spectrum = weights.spectrum(slot * scheme_.points, i * read_ * width_);
      if (!transforms_.to_weight_gradients(weights_of(sums, panel, i), spectrum)) is_finite_ = false;
    }
  }

  // The taps of one piece, within packed panels.
  Weights weights_of(const Tensor& packed, int64_t panel, int64_t piece) const {
    Weights weights{{}, read_ * width_};
    float* start = data<float>(packed) + panel * packed.stride(1);
    for (int row = 0; row < scheme_.kernel_side; ++row) {
      for (int column = 0; column < scheme_.kernel_side; ++column) {
        const int64_t tap = scheme_.pieces[piece].taps[row][column];
        if (tap >= 0) weights.taps[row][column] = start + tap * weights.length;
      }
    }
    return weights;
  }

  Tiles channels_of(Tiles tiles, int64_t panel) const {
    tiles.images += panel * width_;
    tiles.channels = std::min(width_, tiles.channels - panel * width_);
    return tiles;
  }

  const Correlation& correlation_;
  Scheme scheme_;
  Transforms transforms_;
  int64_t width_ = panel_width<float>();
  int64_t read_;
  // The channels of all the pieces, and their offsets within a transformed tile.
  int64_t depth_;
  int64_t input_step_;
  std::vector<int64_t> channels_;
  std::atomic<bool> is_finite_ = true;
};

}  // namespace
}  // namespace winograd

bool correlate_by_winograd(const Correlation& correlation) { return winograd::Winograd(correlation).run(); }

}  // namespace eagre::kernels

#include "kernels/convolution/winograd_scheme.hpp"

#include <algorithm>

#include "core/tensor_impl.hpp"
#include "kernels/convolution/panel_product.hpp"

namespace eagre::kernels {
namespace winograd {
namespace {

using core::ceil_div;

// What transforming one value of the input, the output and the weight costs, in multiply-adds of a product.
constexpr int64_t kInputCost = 13;
constexpr int64_t kOutputCost = 10;
constexpr int64_t kWeightCost = 30;
// The method rounds more, so it has to save a fifth, of a correlation that takes some tens of microseconds.
constexpr double kLeastGain = 1.25;
constexpr int64_t kLeastFlops = 10'000'000;

// Where the pieces start, counted from the lowest position that the kernel reads.
std::vector<int64_t> piece_starts(const ConvolutionAxis& axis, int kernel_side) {
  std::vector<int64_t> starts;
  for (int64_t phase = 0; phase < std::min(axis.stride, axis.kernel); ++phase) {
    for (int64_t start = phase; start < axis.kernel; start += kernel_side * axis.stride)
      starts.push_back(start);
  }
  return starts;
}

int64_t tap_at(const ConvolutionAxis& axis, int64_t position) {
  if (position >= axis.kernel) return -1;
  return axis.dilation > 0 ? position : axis.kernel - 1 - position;
}

int64_t count_points(int kernel_side) { return int64_t{input_side(kernel_side)} * input_side(kernel_side); }

int64_t count_pieces(const ConvolutionAxes& axes, int kernel_side) {
  return axes[0].kernel * std::ssize(piece_starts(axes[1], kernel_side)) *
         std::ssize(piece_starts(axes[2], kernel_side));
}

int64_t count_tiles(const Correlation& correlation) {
  const auto& [batch, depth, height, width] = correlation.result.pixels.sizes;
  return batch * depth * ceil_div(height, kOutputSide) * ceil_div(width, kOutputSide);
}

int best_kernel_side(const ConvolutionAxes& axes) {
  return count_points(2) * count_pieces(axes, 2) < count_points(3) * count_pieces(axes, 3) ? 2 : 3;
}

ConvolutionAxes without_strides(ConvolutionAxes axes) {
  for (ConvolutionAxis& axis : axes) axis.stride = 1;
  return axes;
}

bool is_undilated(const ConvolutionAxis& axis) { return std::abs(axis.dilation) == 1; }

}  // namespace

Tiling::Tiling(const Images& images, const ConvolutionAxes& axes, const std::array<int64_t, 3>& start)
    : images_{core::data<float>(images.memory) + images.origin,
              images.pixels.steps[2] * axes[1].stride,
              images.pixels.steps[3] * axes[2].stride,
              images.memory.size(1),
              nullptr,
              0},
      sample_step_(images.pixels.steps[0]) {
  for (size_t i = 0; i < axes.size(); ++i) {
    const int side = i == 0 ? 1 : input_side(3);
    for (int64_t output = 0; output < axes[i].output; output += i == 0 ? 1 : kOutputSide) {
      const int64_t first = output * axes[i].stride + start[i];
      Line line{first * images.pixels.steps[i + 1], 0};
      for (int bit = 0; bit < side; ++bit) {
        const int64_t position = first + bit * axes[i].stride;
        if (position >= 0 && position < images.pixels.sizes[i + 1]) line.inside |= core::dim_bit(bit);
      }
      lines_[i].push_back(line);
    }
  }
}

Tiles Tiling::list(Tile* room, int64_t first, int64_t count) const {
  const auto& [planes, rows, columns] = lines_;
  int64_t column = first % std::ssize(columns);
  for (int64_t i = 0, strip = first / std::ssize(columns); i < count; ++strip, column = 0) {
    const int64_t slice = strip / std::ssize(rows);
    const Line plane = planes[slice % std::ssize(planes)];
    const Line row = rows[strip % std::ssize(rows)];
    const int64_t offset = slice / std::ssize(planes) * sample_step_ + plane.offset + row.offset;
    for (; column < std::ssize(columns) && i < count; ++column, ++i)
      room[i] = {offset + columns[column].offset, plane.inside * row.inside, columns[column].inside};
  }
  return {images_.images, images_.row_step, images_.column_step, images_.channels, room, count};
}

Scheme::Scheme(const Correlation& correlation)
    : kernel_side(best_kernel_side(correlation.axes)),
      points(count_points(kernel_side)),
      tile_count(count_tiles(correlation)),
      result(correlation.result, without_strides(correlation.axes), {}) {
  const auto& [depth, height, width] = correlation.axes;
  for (int64_t plane = 0; plane < depth.kernel; ++plane) {
    for (const int64_t top : piece_starts(height, kernel_side)) {
      for (const int64_t left : piece_starts(width, kernel_side)) {
        const std::array start{plane * depth.dilation - depth.padding, height.first_read() + top,
                               width.first_read() + left};
        Piece piece{{correlation.source, correlation.axes, start}, {}};
        for (int i = 0; i < kernel_side * kernel_side; ++i) {
          const int64_t row = tap_at(height, top + i / kernel_side * height.stride);
          const int64_t column = tap_at(width, left + i % kernel_side * width.stride);
          piece.taps[i / kernel_side][i % kernel_side] =
              row < 0 || column < 0 ? -1 : (plane * height.kernel + row) * width.kernel + column;
        }
        pieces.push_back(std::move(piece));
      }
    }
  }
}

}  // namespace winograd

bool suits_winograd(const Correlation& correlation) {
  using namespace winograd;
  const ConvolutionAxes& axes = correlation.axes;
  if (correlation.filter.dtype() != kFloat32 || correlation.groups() > 1 || correlation.is_depthwise ||
      is_narrow(correlation) || correlation.flops() < kLeastFlops || !is_undilated(axes[1]) ||
      !is_undilated(axes[2])) {
    return false;
  }
  const auto padded_to = [](int64_t count, int64_t unit) { return ceil_div(count, unit) * unit; };
  const int kernel_side = best_kernel_side(axes);
  const int64_t pieces = count_pieces(axes, kernel_side);
  const int64_t read = correlation.channels_read();
  const int64_t written = padded_to(correlation.channels_written(), panel_width<float>());
  const int64_t weights = pieces * read * written;
  const int64_t for_tile =
      weights + kInputCost * pieces * padded_to(read, panel_width<float>()) + kOutputCost * written;
  const int64_t cost =
      count_points(kernel_side) * (count_tiles(correlation) * for_tile + kWeightCost * weights);
  const int64_t direct_cost = correlation.flops() / 2 / correlation.channels_written() * written;
  return kLeastGain * static_cast<double>(cost) < static_cast<double>(direct_cost);
}

}  // namespace eagre::kernels

#include "ops/kernels/convolution/winograd_transforms.hpp"

#include <array>

#define EAGRE_SIMD_SOURCE "ops/kernels/convolution/winograd_transforms.cpp"
#include "ops/kernels/simd.hpp"
#include "ops/kernels/simd_lanes.hpp"

EAGRE_SIMD_BEGIN(eagre::kernels)

using V = Vec<float>;
template <size_t Length>
using Line = std::array<V, Length>;
using winograd::kInputSide;
using winograd::kKernelSide;
using winograd::kOutputSide;
using winograd::Spectrum;
using winograd::Tile;
using winograd::Tiles;

// The polynomials are evaluated at 0, +-a, +-b and infinity. These points lose less to rounding than the
// usual 1 and 2, and their powers are exact.
constexpr double kA = 0.625;
constexpr double kB = 1.5;
constexpr double kA2 = kA * kA;
constexpr double kB2 = kB * kB;
// The denominators of Lagrange's interpolation, which the weights carry.
constexpr double kOverZero = 1 / (kA2 * kB2);
constexpr double kOverA = 1 / (2 * kA2 * (kA2 - kB2));
constexpr double kOverB = 1 / (2 * kB2 * (kB2 - kA2));

HWY_INLINE V plus(V sum, double factor, V term) { return multiply_add(V::splat(factor), term, sum); }

HWY_INLINE Line<6> input_line(const Line<6>& d) {
  const V even_a = plus(d[4], -kB2, d[2]);
  const V odd_a = plus(d[3], -kB2, d[1]);
  const V even_b = plus(d[4], -kA2, d[2]);
  const V odd_b = plus(d[3], -kA2, d[1]);
  return {plus(even_a, -kA2, plus(d[2], -kB2, d[0])),
          plus(even_a, kA, odd_a),
          plus(even_a, -kA, odd_a),
          plus(even_b, kB, odd_b),
          plus(even_b, -kB, odd_b),
          plus(plus(d[5], -kB2, d[3]), -kA2, odd_a)};
}

HWY_INLINE Line<4> output_line(const Line<6>& m) {
  const V even_a = m[1] + m[2];
  const V odd_a = m[1] - m[2];
  const V even_b = m[3] + m[4];
  const V odd_b = m[3] - m[4];
  return {m[0] + even_a + even_b, plus(odd_a * kA, kB, odd_b), plus(even_a * kA2, kB2, even_b),
          plus(plus(m[5], kA2 * kA, odd_a), kB2 * kB, odd_b)};
}

HWY_INLINE Line<6> output_gradient_line(const Line<4>& y) {
  const V even_a = plus(y[0], kA2, y[2]);
  const V odd_a = plus(y[1], kA2, y[3]);
  const V even_b = plus(y[0], kB2, y[2]);
  const V odd_b = plus(y[1], kB2, y[3]);
  return {y[0],
          plus(even_a, kA, odd_a),
          plus(even_a, -kA, odd_a),
          plus(even_b, kB, odd_b),
          plus(even_b, -kB, odd_b),
          y[3]};
}

HWY_INLINE Line<6> weight_line(const Line<3>& g) {
  const V even_a = plus(g[0], kA2, g[2]) * kOverA;
  const V even_b = plus(g[0], kB2, g[2]) * kOverB;
  return {g[0] * kOverZero,
          plus(even_a, kA * kOverA, g[1]),
          plus(even_a, -kA * kOverA, g[1]),
          plus(even_b, kB * kOverB, g[1]),
          plus(even_b, -kB * kOverB, g[1]),
          g[2]};
}

HWY_INLINE Line<3> weight_gradient_line(const Line<6>& u) {
  const V even_a = (u[1] + u[2]) * kOverA;
  const V even_b = (u[3] + u[4]) * kOverB;
  return {plus(even_a + even_b, kOverZero, u[0]),
          plus((u[1] - u[2]) * (kA * kOverA), kB * kOverB, u[3] - u[4]),
          plus(plus(u[5], kA2, even_a), kB2, even_b)};
}

// Maps the rows and then the columns of the square that `read(row, column)` gives, and calls
// `write(row, column, value)` with the results.
template <size_t From, size_t To, Line<To> (*Map)(const Line<From>&), class Read, class Write>
HWY_INLINE void map_square(const Read& read, const Write& write) {
  std::array<Line<To>, From> rows;
  Line<From> line;
  for (size_t row = 0; row < From; ++row) {
#pragma GCC unroll 6
    for (size_t column = 0; column < From; ++column) line[column] = read(row, column);
    rows[row] = Map(line);
  }
  for (size_t column = 0; column < To; ++column) {
#pragma GCC unroll 6
    for (size_t row = 0; row < From; ++row) line[row] = rows[row][column];
    const Line<To> mapped = Map(line);
#pragma GCC unroll 6
    for (size_t row = 0; row < To; ++row) write(row, column, mapped[row]);
  }
}

HWY_INLINE bool is_inside(Tile tile, int64_t row, int64_t column) {
  return ((tile.rows >> row) & 1U) != 0 && ((tile.columns >> column) & 1U) != 0;
}

HWY_INLINE float* pixel_of(const Tiles& tiles, Tile tile, int64_t row, int64_t column) {
  return tiles.images + (tile.offset + row * tiles.row_step + column * tiles.column_step);
}

HWY_INLINE float* point_of(const Spectrum& spectrum, int64_t tile, int64_t row, int64_t column) {
  return spectrum.values + tile * spectrum.tile_step + (row * kInputSide + column) * spectrum.point_step;
}

template <size_t Side, Line<6> (*Map)(const Line<Side>&)>
HWY_INLINE void transform_tiles(Spectrum spectrum, Tiles tiles) {
  for (int64_t i = 0; i < tiles.count; ++i) {
    const Tile tile = tiles.tiles[i];
    for_each_vector<float>(0, tiles.channels, [=](auto lanes) EAGRE_SIMD_LAMBDA {
      map_square<Side, kInputSide, Map>(
          [=](int64_t row, int64_t column) EAGRE_SIMD_LAMBDA {
            return is_inside(tile, row, column) ? lanes.load(pixel_of(tiles, tile, row, column))
                                                : V::splat(0);
          },
          [=](int64_t row, int64_t column, V value)
              EAGRE_SIMD_LAMBDA { value.store(point_of(spectrum, i, row, column) + lanes.start); });
    });
  }
}

void spread_inputs(Spectrum spectrum, Tiles tiles) {
  transform_tiles<kInputSide, input_line>(spectrum, tiles);
}

void spread_output_gradients(Spectrum spectrum, Tiles tiles) {
  transform_tiles<kOutputSide, output_gradient_line>(spectrum, tiles);
}

// Zero times a number that is not finite is NaN, which then stays in `probe`.
bool gather_outputs(Tiles tiles, Spectrum spectrum, const float* bias) {
  V probe = V::splat(0);
  for (int64_t i = 0; i < tiles.count; ++i) {
    const Tile tile = tiles.tiles[i];
    for_each_vector<float>(0, tiles.channels, [=, &probe](auto lanes) EAGRE_SIMD_LAMBDA {
      const V shift = bias == nullptr ? V::splat(0) : lanes.load(bias);
      V edges = V::splat(0);
      map_square<kInputSide, kOutputSide, output_line>(
          [=](int64_t row, int64_t column)
              EAGRE_SIMD_LAMBDA { return V::load(point_of(spectrum, i, row, column) + lanes.start); },
          [=, &edges](int64_t row, int64_t column, V value) EAGRE_SIMD_LAMBDA {
            // Every point takes part in the first row or in the last.
            if (row == 0 || row == kOutputSide - 1) edges = edges + value;
            if (is_inside(tile, row, column)) lanes.store(pixel_of(tiles, tile, row, column), value + shift);
          });
      probe = plus(probe, 0, lanes.clear_rest(edges));
    });
  }
  return !any_lane(is_nan(probe));
}

void spread_weights(float* spectrum, const float* weights, int64_t length, bool reversed) {
  const Spectrum points{spectrum, winograd::point_step_for(length), 1};
  const float* first = reversed ? weights + (winograd::kTaps - 1) * length : weights;
  const int64_t step = reversed ? -length : length;
  for (int64_t i = 0; i < length; i += V::kLanes) {
    map_square<kKernelSide, kInputSide, weight_line>(
        [=](int64_t row, int64_t column)
            EAGRE_SIMD_LAMBDA { return V::load(first + (row * kKernelSide + column) * step + i); },
        [=](int64_t row, int64_t column, V value)
            EAGRE_SIMD_LAMBDA { value.store(point_of(points, i, row, column)); });
  }
}

bool gather_weight_gradients(float* weights, const float* spectrum, int64_t length) {
  const int64_t step = winograd::point_step_for(length);
  V probe = V::splat(0);
  for (int64_t i = 0; i < length; i += V::kLanes) {
    map_square<kInputSide, kKernelSide, weight_gradient_line>(
        [=](int64_t row, int64_t column)
            EAGRE_SIMD_LAMBDA { return V::load(spectrum + (row * kInputSide + column) * step + i); },
        [=, &probe](int64_t row, int64_t column, V value) EAGRE_SIMD_LAMBDA {
          probe = plus(probe, 0, value);
          value.store(weights + (row * kKernelSide + column) * length + i);
        });
  }
  return !any_lane(is_nan(probe));
}

EAGRE_SIMD_END

#if EAGRE_SIMD_ONCE
namespace eagre::kernels::winograd {

void transform_inputs(const Spectrum& spectrum, const Tiles& tiles) {
  EAGRE_SIMD_BEST(spread_inputs)(spectrum, tiles);
}

bool restore_outputs(const Tiles& tiles, const Spectrum& spectrum, const float* bias) {
  return EAGRE_SIMD_BEST(gather_outputs)(tiles, spectrum, bias);
}

void transform_output_gradients(const Spectrum& spectrum, const Tiles& tiles) {
  EAGRE_SIMD_BEST(spread_output_gradients)(spectrum, tiles);
}

void transform_weights(float* spectrum, const float* weights, int64_t length, bool reversed) {
  EAGRE_SIMD_BEST(spread_weights)(spectrum, weights, length, reversed);
}

bool restore_weight_gradients(float* weights, const float* spectrum, int64_t length) {
  return EAGRE_SIMD_BEST(gather_weight_gradients)(weights, spectrum, length);
}

}  // namespace eagre::kernels::winograd
#endif

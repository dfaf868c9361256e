#include "kernels/convolution/winograd_transforms.hpp"

#define EAGRE_SIMD_SOURCE "kernels/convolution/winograd_transforms.cpp"
#include "kernels/simd/simd.hpp"
#include "kernels/simd/vector_walk.hpp"

EAGRE_SIMD_BEGIN(eagre::kernels)

using V = Vec<float>;
template <size_t Length>
using Line = std::array<V, Length>;
using winograd::kOutputSide;
using winograd::Spectrum;
using winograd::Tile;
using winograd::Tiles;
using winograd::Weights;

// Polynomials are evaluated at a, -a, b, -b, infinity and, for a kernel of 3, zero. These points lose less to
// rounding than the usual 1 and 2, and their powers are exact.
constexpr double kA = 0.625;
constexpr double kB = 1.5;
constexpr double kA2 = kA * kA;
constexpr double kB2 = kB * kB;

HWY_INLINE V plus(V sum, double factor, V term) { return multiply_add(V::splat(factor), term, sum); }

// The maps in one dimension. No local `Line` is const, as GCC would then keep it in memory.
// The weights carry the denominators of Lagrange's interpolation.
template <int KernelSide>
struct LineMaps;

template <>
struct LineMaps<2> {
  static constexpr double kOverA = 1 / (2 * kA * (kA2 - kB2));
  static constexpr double kOverB = 1 / (2 * kB * (kB2 - kA2));

  static HWY_INLINE Line<5> input(const Line<5>& d) {
    const V low_a = plus(d[2], -kB2, d[0]);
    const V high_a = plus(d[3], -kB2, d[1]);
    const V low_b = plus(d[2], -kA2, d[0]);
    const V high_b = plus(d[3], -kA2, d[1]);
    return {plus(high_a, kA, low_a), plus(high_a, -kA, low_a), plus(high_b, kB, low_b),
            plus(high_b, -kB, low_b), plus(plus(d[4], -kB2, d[2]), -kA2, low_a)};
  }
  static HWY_INLINE Line<4> output(const Line<5>& m) {
    const V even_a = m[0] + m[1];
    const V odd_a = m[0] - m[1];
    const V even_b = m[2] + m[3];
    const V odd_b = m[2] - m[3];
    return {even_a + even_b, plus(odd_a * kA, kB, odd_b), plus(even_a * kA2, kB2, even_b),
            plus(plus(m[4], kA2 * kA, odd_a), kB2 * kB, odd_b)};
  }
  static HWY_INLINE Line<5> output_gradient(const Line<4>& y) {
    const V even_a = plus(y[0], kA2, y[2]);
    const V odd_a = plus(y[1], kA2, y[3]);
    const V even_b = plus(y[0], kB2, y[2]);
    const V odd_b = plus(y[1], kB2, y[3]);
    return {plus(even_a, kA, odd_a), plus(even_a, -kA, odd_a), plus(even_b, kB, odd_b),
            plus(even_b, -kB, odd_b), y[3]};
  }
  static HWY_INLINE Line<5> weight(const Line<2>& g) {
    const V high_a = g[1] * (kA * kOverA);
    const V high_b = g[1] * (kB * kOverB);
    return {plus(high_a, kOverA, g[0]), plus(high_a, -kOverA, g[0]), plus(high_b, kOverB, g[0]),
            plus(high_b, -kOverB, g[0]), g[1]};
  }
  static HWY_INLINE Line<2> weight_gradient(const Line<5>& u) {
    return {plus((u[0] - u[1]) * kOverA, kOverB, u[2] - u[3]),
            plus(plus(u[4], kA * kOverA, u[0] + u[1]), kB * kOverB, u[2] + u[3])};
  }
};

// The point zero multiplies the polynomials of the other points by x, which moves their inputs up by one.
template <>
struct LineMaps<3> {
  static constexpr double kOverA = LineMaps<2>::kOverA / kA;
  static constexpr double kOverB = LineMaps<2>::kOverB / kB;
  static constexpr double kOverZero = 1 / (kA2 * kB2);

  static HWY_INLINE Line<6> input(const Line<6>& d) {
    Line<5> v = LineMaps<2>::input({d[1], d[2], d[3], d[4], d[5]});
    return {v[0], v[1], v[2], v[3], v[4], plus(plus(d[4], -kB2, d[2]), -kA2, plus(d[2], -kB2, d[0]))};
  }
  static HWY_INLINE Line<4> output(const Line<6>& m) {
    Line<4> y = LineMaps<2>::output({m[0], m[1], m[2], m[3], m[4]});
    return {y[0] + m[5], y[1], y[2], y[3]};
  }
  static HWY_INLINE Line<6> output_gradient(const Line<4>& y) {
    Line<5> z = LineMaps<2>::output_gradient(y);
    return {z[0], z[1], z[2], z[3], z[4], y[0]};
  }
  static HWY_INLINE Line<6> weight(const Line<3>& g) {
    const V even_a = plus(g[0], kA2, g[2]) * kOverA;
    const V even_b = plus(g[0], kB2, g[2]) * kOverB;
    return {plus(even_a, kA * kOverA, g[1]),
            plus(even_a, -kA * kOverA, g[1]),
            plus(even_b, kB * kOverB, g[1]),
            plus(even_b, -kB * kOverB, g[1]),
            g[2],
            g[0] * kOverZero};
  }
  static HWY_INLINE Line<3> weight_gradient(const Line<6>& u) {
    const V even_a = (u[0] + u[1]) * kOverA;
    const V even_b = (u[2] + u[3]) * kOverB;
    return {plus(even_a + even_b, kOverZero, u[5]),
            plus((u[0] - u[1]) * (kA * kOverA), kB * kOverB, u[2] - u[3]),
            plus(plus(u[4], kA2, even_a), kB2, even_b)};
  }
};

// Maps the rows and then the columns of the square that `read(row, column)` gives, and calls
// `write(row, column, value)` with the results.
template <size_t From, size_t To, Line<To> (*Map)(const Line<From>&), class Read, class Write>
HWY_INLINE void map_square(const Read& read, const Write& write) {
  std::array<Line<To>, From> rows;
  Line<From> line;
  for (size_t row = 0; row < From; ++row) {
#pragma GCC unroll 6
    for (size_t column = 0; column < From; ++column) line[column] = read(row, column);
    Line<To> mapped = Map(line);
#pragma GCC unroll 6
    for (size_t column = 0; column < To; ++column) rows[row][column] = mapped[column];
  }
  for (size_t column = 0; column < To; ++column) {
#pragma GCC unroll 6
    for (size_t row = 0; row < From; ++row) line[row] = rows[row][column];
    Line<To> mapped = Map(line);
#pragma GCC unroll 6
    for (size_t row = 0; row < To; ++row) write(row, column, mapped[row]);
  }
}

template <int KernelSide>
struct SquareMaps {
  using Lines = LineMaps<KernelSide>;
  static constexpr size_t kSide = winograd::input_side(KernelSide);

  static HWY_INLINE bool is_inside(Tile tile, int64_t row, int64_t column) {
    return ((tile.rows >> row) & 1U) != 0 && ((tile.columns >> column) & 1U) != 0;
  }
  static HWY_INLINE float* pixel(const Tiles& tiles, Tile tile, int64_t row, int64_t column) {
    return tiles.images + (tile.offset + row * tiles.row_step + column * tiles.column_step);
  }
  // What reads and writes the points of the vector at `offset`.
  static HWY_INLINE auto reader(Spectrum spectrum, int64_t offset) {
    return [=](int64_t row, int64_t column) EAGRE_SIMD_LAMBDA {
      return V::load(spectrum.values + offset + (row * kSide + column) * spectrum.point_step);
    };
  }
  static HWY_INLINE auto writer(Spectrum spectrum, int64_t offset) {
    return [=](int64_t row, int64_t column, V value) EAGRE_SIMD_LAMBDA {
      value.store(spectrum.values + offset + (row * kSide + column) * spectrum.point_step);
    };
  }

  template <size_t From, Line<kSide> (*Map)(const Line<From>&)>
  static HWY_FLATTEN void from_tiles(Spectrum spectrum, Tiles tiles) {
    for (int64_t i = 0; i < tiles.count; ++i) {
      const Tile tile = tiles.tiles[i];
      for_each_vector<float>(0, tiles.channels, [=](auto lanes) EAGRE_SIMD_LAMBDA {
        const auto read = [=](int64_t row, int64_t column) EAGRE_SIMD_LAMBDA {
          return is_inside(tile, row, column) ? lanes.load(pixel(tiles, tile, row, column)) : V::splat(0);
        };
        map_square<From, kSide, Map>(read, writer(spectrum, i * spectrum.tile_step + lanes.start));
      });
    }
  }

  // Zero times a number that is not finite is NaN, which then stays in `probe`.
  static HWY_FLATTEN bool to_outputs(Tiles tiles, Spectrum spectrum, const float* bias) {
    V probe = V::splat(0);
    for (int64_t i = 0; i < tiles.count; ++i) {
      const Tile tile = tiles.tiles[i];
      for_each_vector<float>(0, tiles.channels, [=, &probe](auto lanes) EAGRE_SIMD_LAMBDA {
        const V shift = bias == nullptr ? V::splat(0) : lanes.load(bias);
        V edges = V::splat(0);
        const auto write = [=, &edges](int64_t row, int64_t column, V value) EAGRE_SIMD_LAMBDA {
          // Every point takes part in the first row or in the last.
          if (row == 0 || row == kOutputSide - 1) edges = edges + value;
          if (is_inside(tile, row, column)) lanes.store(pixel(tiles, tile, row, column), value + shift);
        };
        map_square<kSide, kOutputSide, Lines::output>(reader(spectrum, i * spectrum.tile_step + lanes.start),
                                                      write);
        probe = plus(probe, 0, lanes.clear_rest(edges));
      });
    }
    return !any_lane(is_nan(probe));
  }

  static HWY_FLATTEN void from_weights(Spectrum spectrum, Weights weights) {
    for (int64_t i = 0; i < weights.length; i += V::kLanes) {
      const auto read = [&](int64_t row, int64_t column) EAGRE_SIMD_LAMBDA {
        const float* tap = weights.taps[row][column];
        return tap == nullptr ? V::splat(0) : V::load(tap + i);
      };
      map_square<KernelSide, kSide, Lines::weight>(read, writer(spectrum, i));
    }
  }

  static HWY_FLATTEN bool to_weight_gradients(Weights weights, Spectrum spectrum) {
    V probe = V::splat(0);
    for (int64_t i = 0; i < weights.length; i += V::kLanes) {
      const auto write = [&](int64_t row, int64_t column, V value) EAGRE_SIMD_LAMBDA {
        probe = plus(probe, 0, value);
        if (float* tap = weights.taps[row][column]) value.store(tap + i);
      };
      map_square<kSide, KernelSide, Lines::weight_gradient>(reader(spectrum, i), write);
    }
    return !any_lane(is_nan(probe));
  }

  static winograd::Transforms all() {
    return {from_tiles<kSide, Lines::input>, to_outputs, from_tiles<kOutputSide, Lines::output_gradient>,
            from_weights, to_weight_gradients};
  }
};

winograd::Transforms winograd_transforms(int kernel_side) {
  return kernel_side == 2 ? SquareMaps<2>::all() : SquareMaps<3>::all();
}

EAGRE_SIMD_END

#if EAGRE_SIMD_ONCE
namespace eagre::kernels {

winograd::Transforms winograd::transforms_for(int kernel_side) {
  return EAGRE_SIMD_BEST(winograd_transforms)(kernel_side);
}

}  // namespace eagre::kernels
#endif

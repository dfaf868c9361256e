// A block of points at a time, the pixels around each point and their weights are worked out with vectors,
// and then serve every channel.
#include "kernels/loop/warp.hpp"

#include <algorithm>
#include <vector>

#include "core/dispatch.hpp"
#include "core/tensor_impl.hpp"
#include "core/threads/parallel.hpp"

#define EAGRE_SIMD_SOURCE "kernels/loop/warp.cpp"
#include "kernels/simd/simd.hpp"

EAGRE_SIMD_BEGIN(eagre::kernels)

// Whole vectors at every width, and few enough that the tables of a block stay in the first-level cache.
constexpr int64_t kBlock = 128;

// The weight of each tap, as coefficients of the powers of the point's distance past a pixel.
using Polynomials = std::array<std::array<double, 4>, 4>;

inline Polynomials tap_polynomials(Warp::Filter filter, int64_t order) {
  // The sharpness of Keys' cubic convolution in PyTorch.
  constexpr double kA = -0.75;
  Polynomials taps = {{{1}}};
  if (filter == Warp::Filter::Linear) taps = {{{1, -1}, {0, 1}}};
  if (filter == Warp::Filter::Cubic)
    taps = {{{0, kA, -2 * kA, kA}, {1, 0, -kA - 3, kA + 2}, {0, -kA, 2 * kA + 3, -kA - 2}, {0, 0, kA, -kA}}};
  for (auto& tap : taps) {
    for (int64_t i = 0; i < order; ++i) tap = {tap[1], 2 * tap[2], 3 * tap[3], 0};
  }
  return taps;
}

// A position in pixels, and its derivative by the coordinate.
template <class T>
struct Position {
  Vec<T> pixels, slope;
};

template <class T>
HWY_INLINE Position<T> within_border(Position<T> at, double size, const Warp& warp) {
  if (warp.border == Warp::Border::Zeros) return at;
  const double low = warp.align_corners ? 0 : -0.5, period = 2 * (size - 1 - 2 * low);
  if (warp.border == Warp::Border::Reflect && period > 0) {
    const Vec<T> phase = at.pixels - low - floor((at.pixels - low) / period) * period;
    const Mask<T> is_mirrored = phase > period / 2;
    at = {choose(is_mirrored, period - phase, phase) + low, choose(is_mirrored, -at.slope, at.slope)};
  }
  return {limited(at.pixels, 0, size - 1), choose((at.pixels <= 0) | (at.pixels >= size - 1), 0.0, at.slope)};
}

// The pixels that each point of a block reads, which are its corners, and their weights. A corner outside the
// image has an offset of zero and no weight.
template <class T>
class Stencil {
 public:
  using V = Vec<T>;
  template <class Item>
  using Rows = std::vector<std::array<Item, kBlock>>;

  Stencil(const Tensor& image, const Tensor& grid, const Warp& warp)
      : warp_(warp),
        sizes_(image.sizes().slice(2)),
        rank_(std::ssize(sizes_)),
        taps_(warp.filter == Warp::Filter::Linear  ? 2
              : warp.filter == Warp::Filter::Cubic ? 4
                                                   : 1),
        grid_(core::data<T>(grid)),
        offsets_(taps_ * taps_ * (rank_ == 3 ? taps_ : 1)),
        weights_(offsets_.size()) {}

  int64_t corners() const { return std::ssize(offsets_); }
  const int32_t* offsets(int64_t corner) const { return offsets_[corner].data(); }
  const T* weights(int64_t corner) const { return weights_[corner].data(); }

  // Turns to `count` points from `first` on, counted through the batch. `raised` is a coordinate by which the
  // weights are differentiated once more, or -1.
  void move_to(int64_t first, int64_t count, int64_t raised = -1) {
    offsets_[0].fill(0);
    weights_[0].fill(1);
    int64_t known = 1, stride = 1;
    for (int64_t axis = 0; axis < rank_; ++axis) {
      const int64_t size = sizes_[rank_ - 1 - axis];
      for (int64_t i = 0; i < count; ++i) coordinates_[i] = grid_[(first + i) * rank_ + axis];
      weigh_axis(static_cast<double>(size), warp_.orders[axis] + (axis == raised ? 1 : 0), count);
      // The first tap overwrites the corners so far, and so goes last.
      for (int64_t tap = taps_ - 1; tap >= 0; --tap) {
        for (int64_t corner = 0; corner < known; ++corner)
          extend(corner, tap * known + corner, tap, stride, count);
      }
      known *= taps_;
      stride *= size;
    }
  }

 private:
  void weigh_axis(double size, int64_t order, int64_t count) {
    const Warp warp = warp_;
    const Polynomials polynomials = tap_polynomials(warp.filter, order);
    const double scale = (warp.align_corners ? size - 1 : size) / 2;
    const bool is_cubic = warp.filter == Warp::Filter::Cubic;
    for (int64_t i = 0; i < count; i += V::kLanes) {
      Position<T> at{(V::load(&coordinates_[i]) + 1) * scale - (warp.align_corners ? 0 : 0.5),
                     V::splat(scale)};
      // A cubic filter brings each tap within the border, and the others the point itself.
      if (!is_cubic) at = within_border(at, size, warp);
      const V base = taps_ == 1 ? round(at.pixels) : floor(at.pixels), past = at.pixels - base;
      for (int64_t tap = 0; tap < taps_; ++tap) {
        V pixel = base + static_cast<double>(is_cubic ? tap - 1 : tap);
        if (is_cubic) pixel = within_border<T>({pixel, pixel}, size, warp).pixels;
        const auto& [c0, c1, c2, c3] = polynomials[tap];
        V weight = ((c3 * past + c2) * past + c1) * past + c0;
        for (int64_t times = 0; times < order; ++times) weight = weight * at.slope;
        // NaN keeps its weight, which makes the result NaN too.
        choose((pixel < 0) | (pixel >= size), 0.0, weight).store(&tap_weights_[tap][i]);
        choose((pixel >= 0) & (pixel < size), pixel, 0.0).store(&tap_pixels_[tap][i]);
      }
    }
  }

  void extend(int64_t from, int64_t to, int64_t tap, int64_t stride, int64_t count) {
    const auto step = static_cast<int32_t>(stride);
    const int32_t* const old_offsets = offsets(from);
    const T* const old_weights = weights(from);
    int32_t* const new_offsets = offsets_[to].data();
    T* const new_weights = weights_[to].data();
    for (int64_t i = 0; i < count; ++i)
      new_offsets[i] = old_offsets[i] + static_cast<int32_t>(tap_pixels_[tap][i]) * step;
    for (int64_t i = 0; i < count; ++i) new_weights[i] = old_weights[i] * tap_weights_[tap][i];
  }

  Warp warp_;
  IntArrayRef sizes_;
  int64_t rank_, taps_;
  const T* grid_;
  Rows<int32_t> offsets_;
  Rows<T> weights_;
  std::array<T, kBlock> coordinates_{};
  std::array<std::array<T, kBlock>, 4> tap_pixels_{}, tap_weights_{};
};

// A corner without weight counts for nothing, even if its pixel is not finite.
template <class T>
HWY_INLINE T weighted(T weight, T value) {
  const T product = weight * value;
  return weight == 0 ? T{0} : product;
}

struct Extents {
  Extents(const Tensor& image, const Tensor& values)
      : channels(image.size(1)),
        pixels(core::product(image.sizes().slice(2))),
        points(core::product(values.sizes().slice(2))),
        blocks(core::ceil_div(points, kBlock)) {}

  int64_t channels, pixels, points, blocks;
};

// Calls `body(stencil, sample, first, count)` for each block of points, on several threads.
template <class T, class Body>
void for_each_block(const Tensor& image, const Tensor& grid, const Extents& of, const Warp& warp,
                    const Body& body) {
  // Weighing a point costs about as much as reading four channels there, each of them eight simple elements.
  const int64_t grain = core::grain_for(std::min(of.points, kBlock) * (of.channels + 4) * 8);
  core::parallel_for(image.size(0) * of.blocks, grain, [&](int64_t begin, int64_t end) EAGRE_SIMD_LAMBDA {
    Stencil<T> stencil(image, grid, warp);
    for (int64_t block = begin; block < end; ++block) {
      const int64_t first = block % of.blocks * kBlock;
      body(stencil, block / of.blocks, first, std::min(kBlock, of.points - first));
    }
  });
}

template <class T>
void add_gathered(T* __restrict sums, const T* __restrict plane, const int32_t* __restrict offsets,
                  const T* __restrict factors, int64_t count) {
  for (int64_t i = 0; i < count; ++i) sums[i] += weighted(factors[i], plane[offsets[i]]);
}

template <class T>
void read_points(const Tensor& image, const Tensor& grid, const Tensor& values, const Warp& warp) {
  const Extents of(image, values);
  for_each_block<T>(image, grid, of, warp,
                    [&](Stencil<T>& stencil, int64_t sample, int64_t first, int64_t count) EAGRE_SIMD_LAMBDA {
                      stencil.move_to(sample * of.points + first, count);
                      for (int64_t plane = sample * of.channels; plane < (sample + 1) * of.channels;
                           ++plane) {
                        T* const sums = core::data<T>(values) + plane * of.points + first;
                        const T* const pixels = core::data<T>(image) + plane * of.pixels;
                        std::fill_n(sums, count, T{0});
                        for (int64_t corner = 0; corner < stencil.corners(); ++corner)
                          add_gathered(sums, pixels, stencil.offsets(corner), stencil.weights(corner), count);
                      }
                    });
}

template <class T>
void slope_points(const Tensor& slopes, const Tensor& image, const Tensor& grid, const Tensor& values,
                  const Warp& warp) {
  const Extents of(image, values);
  const int64_t rank = grid.size(-1);
  for_each_block<T>(
      image, grid, of, warp,
      [&](Stencil<T>& stencil, int64_t sample, int64_t first, int64_t count) EAGRE_SIMD_LAMBDA {
        const int64_t start = sample * of.points + first;
        stencil.move_to(start, count, 0);
        typename Stencil<T>::template Rows<T> products(stencil.corners());
        for (int64_t plane = sample * of.channels; plane < (sample + 1) * of.channels; ++plane) {
          for (int64_t corner = 0; corner < stencil.corners(); ++corner) {
            add_gathered(products[corner].data(), core::data<T>(image) + plane * of.pixels,
                         stencil.offsets(corner), core::data<T>(values) + plane * of.points + first, count);
          }
        }
        for (int64_t axis = 0; axis < rank; ++axis) {
          if (axis > 0) stencil.move_to(start, count, axis);
          std::array<T, kBlock> sums{};
          for (int64_t corner = 0; corner < stencil.corners(); ++corner) {
            for (int64_t i = 0; i < count; ++i)
              sums[i] += weighted(stencil.weights(corner)[i], products[corner][i]);
          }
          T* const results = core::data<T>(slopes) + start * rank + axis;
          for (int64_t i = 0; i < count; ++i) results[i * rank] = sums[i];
        }
      });
}

// Fills the planes `[begin, end)`, which belong to one sample.
template <class T>
void spread_planes(Stencil<T>& stencil, T* image, const T* values, const Extents& of, int64_t begin,
                   int64_t end) {
  std::fill(image + begin * of.pixels, image + end * of.pixels, T{0});
  std::array<T, kBlock> terms;
  for (int64_t first = 0; first < of.points; first += kBlock) {
    const int64_t count = std::min(kBlock, of.points - first);
    stencil.move_to(begin / of.channels * of.points + first, count);
    for (int64_t plane = begin; plane < end; ++plane) {
      for (int64_t corner = 0; corner < stencil.corners(); ++corner) {
        const T* const weights = stencil.weights(corner);
        const int32_t* const offsets = stencil.offsets(corner);
        T* const pixels = image + plane * of.pixels;
        for (int64_t i = 0; i < count; ++i)
          terms[i] = weighted(weights[i], values[plane * of.points + first + i]);
        for (int64_t i = 0; i < count; ++i) pixels[offsets[i]] += terms[i];
      }
    }
  }
}

// Each plane belongs to one thread, so its sums have one order.
template <class T>
void spread_points(const Tensor& image, const Tensor& grid, const Tensor& values, const Warp& warp) {
  const Extents of(image, values);
  core::parallel_for(image.size(0) * of.channels, core::grain_for(of.pixels + 16 * of.points),
                     [&](int64_t begin, int64_t end) EAGRE_SIMD_LAMBDA {
                       Stencil<T> stencil(image, grid, warp);
                       while (begin < end) {
                         const int64_t stop = std::min(end, (begin / of.channels + 1) * of.channels);
                         spread_planes(stencil, core::data<T>(image), core::data<T>(values), of, begin, stop);
                         begin = stop;
                       }
                     });
}

EAGRE_SIMD_END

#if EAGRE_SIMD_ONCE
namespace eagre::kernels {

void warp_read(const Tensor& image, const Tensor& grid, const Tensor& values, const Warp& warp) {
  core::visit_float("grid_sample", grid.dtype(), [&]<class T>() {
    EAGRE_SIMD_BEST(read_points<T>)(image, grid, values, warp);
  });
}

void warp_spread(const Tensor& image, const Tensor& grid, const Tensor& values, const Warp& warp) {
  core::visit_float("grid_sample", grid.dtype(), [&]<class T>() {
    EAGRE_SIMD_BEST(spread_points<T>)(image, grid, values, warp);
  });
}

void warp_slopes(const Tensor& slopes, const Tensor& image, const Tensor& grid, const Tensor& values,
                 const Warp& warp) {
  core::visit_float("grid_sample", grid.dtype(), [&]<class T>() {
    EAGRE_SIMD_BEST(slope_points<T>)(slopes, image, grid, values, warp);
  });
}

}  // namespace eagre::kernels
#endif

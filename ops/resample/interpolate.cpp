// Resizing. Nearest modes gather in one pass; linear and cubic ones blend one dimension at a time.
#include <algorithm>
#include <cmath>

#include "core/dispatch.hpp"
#include "eagre/ops.hpp"
#include "kernels/loop/blend.hpp"
#include "ops/apply.hpp"
#include "ops/batching.hpp"
#include "ops/layout.hpp"
#include "ops/precision.hpp"
#include "ops/resample/grid.hpp"
#include "ops/shape/shape.hpp"
#include "ops/spatial.hpp"

namespace eagre {
namespace ops {
namespace {

using core::Shape;

constexpr std::string_view kOp = "interpolate";

// Attributes: the dimension, and whether this is the transpose. Inputs: x, the sources and weights of
// `kernels::Taps`, and the shape of the result.
struct Blend final : Primitive {
  constexpr Blend() : Primitive("interpolate", {.layout = Layout::LikeAllImages}) {}

  void infer(const Call& call, Outputs outputs) const override {
    outputs[0] = core::placeholder(core::ints_of(call.inputs[3]), call.inputs[0].dtype(), name());
  }
  void compute(const Call& call, Outputs outputs) const override {
    const bool is_transpose = call.attributes[1] != 0;
    const bool keeps_layout = !core::impl(call.inputs[0]).contiguous && is_channels_last(call.inputs[0]);
    const Tensor x = keeps_layout ? call.inputs[0] : row_major(call.inputs[0]);
    const IntArrayRef original = (is_transpose ? outputs[0] : x).sizes();
    kernels::Lanes lanes = kernels::Lanes::along(original, call.attributes[0]);
    if (keeps_layout) {
      allocate_channels_last(outputs[0]);
      lanes = {lanes.outer / original[1], lanes.length, lanes.inner * original[1]};
    } else {
      core::allocate(outputs[0]);
    }
    (is_transpose ? kernels::unblend : kernels::blend)(outputs[0], x, lanes,
                                                       {call.inputs[1], call.inputs[2]});
  }
  void gradient(const Backward& backward) const override {
    backward.set(0, apply<Blend>({backward.attributes[0], 1 - backward.attributes[1]}, backward.dy(),
                                 backward.inputs[1], backward.inputs[2], shape_of(backward.inputs[0])));
  }
  bool batch(Batching& batching) const override {
    const ir::Inputs inputs = batching.call.inputs;
    core::Shape sizes(core::ints_of(inputs[3]));
    sizes[0] *= batching.size;
    return batching.repeat({batching.merged(0), inputs[1], inputs[2], core::ints(sizes)});
  }
};

// The resizing of one dimension.
struct Stretch {
  // The distance in the input between neighbours in the output.
  template <class T>
  T step() const {
    return factor > 0 ? static_cast<T>(1 / factor) : static_cast<T>(from) / static_cast<T>(to);
  }
  // Then it changes nothing, whatever factor rounded to that size.
  bool keeps_size() const { return from == to; }

  int64_t from, to;
  double factor;  // As the user gave it, or 0.
};

// PyTorch finds nearest sources in float32 whatever the dtype, and its rounding decides near ties.
Tensor nearest_sources(Stretch stretch, bool is_exact) {
  Tensor sources = core::new_tensor(stretch.to, kInt64);
  const auto step = stretch.step<float>();
  for (int64_t i = 0; i < stretch.to; ++i) {
    const auto source = static_cast<int64_t>((static_cast<float>(i) + (is_exact ? 0.5F : 0)) * step);
    core::data<int64_t>(sources)[i] = stretch.keeps_size() ? i : std::min(source, stretch.from - 1);
  }
  return sources;
}

// Keys' cubic convolution kernel, by default with PyTorch's sharpness.
template <class T>
T cubic_weight(T distance, T a = -0.75) {
  if (distance <= 1) return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
  return a * (((distance - 5) * distance + 8) * distance - 4);
}

template <class T>
void fill_taps(kernels::Taps taps, Stretch stretch, bool align_corners) {
  const int64_t count = taps.sources.size(1);
  const T corner_step =
      static_cast<T>(stretch.from - 1) / static_cast<T>(std::max<int64_t>(stretch.to - 1, 1));
  for (int64_t i = 0; i < stretch.to; ++i) {
    T position = align_corners ? corner_step * static_cast<T>(i)
                               : stretch.step<T>() * (static_cast<T>(i) + T{0.5}) - T{0.5};
    if (count == 2) position = std::max<T>(position, 0);
    const int64_t first = static_cast<int64_t>(std::floor(position)) - (count / 2 - 1);
    for (int64_t tap = 0; tap < count; ++tap) {
      const T distance = std::abs(position - static_cast<T>(first + tap));
      core::data<int64_t>(taps.sources)[i * count + tap] =
          std::clamp<int64_t>(first + tap, 0, stretch.from - 1);
      core::data<T>(taps.weights)[i * count + tap] = count == 2 ? 1 - distance : cubic_weight(distance);
    }
  }
}

// How a mode that blends weighs the neighbours of a position.
struct Filter {
  // An antialiasing filter covers all that a pixel of a smaller result stands for.
  double widening(Stretch stretch) const { return antialias ? std::max(stretch.step<double>(), 1.0) : 1; }

  int64_t width;  // 2 if linear, 4 if cubic.
  bool align_corners, antialias;
};

// Taps beyond the ends get no weight, and the others are scaled to add up to one.
template <class T>
void fill_antialiased_taps(kernels::Taps taps, Stretch stretch, Filter filter) {
  constexpr double kPillowSharpness = -0.5;
  const int64_t count = taps.sources.size(1);
  const double widening = filter.widening(stretch), reach = static_cast<double>(filter.width) / 2;
  for (int64_t i = 0; i < stretch.to; ++i) {
    const double centre = stretch.step<double>() * (static_cast<double>(i) + 0.5) - 0.5;
    const auto first = static_cast<int64_t>(std::floor(centre - reach * widening)) + 1;
    T* const weights = core::data<T>(taps.weights) + i * count;
    T total = 0;
    for (int64_t tap = 0; tap < count; ++tap) {
      const int64_t source = std::clamp<int64_t>(first + tap, 0, stretch.from - 1);
      const double distance = std::abs(centre - static_cast<double>(source)) / widening;
      const double weight = filter.width == 2 ? 1 - distance : cubic_weight(distance, kPillowSharpness);
      core::data<int64_t>(taps.sources)[i * count + tap] = source;
      weights[tap] = source == first + tap && distance < reach ? static_cast<T>(weight) : 0;
      total += weights[tap];
    }
    for (int64_t tap = 0; tap < count; ++tap) weights[tap] /= total;
  }
}

Tensor blend_along(const Tensor& x, int64_t dim, Stretch stretch, Filter filter) {
  const auto tap_count =
      static_cast<int64_t>(std::ceil(static_cast<double>(filter.width) * filter.widening(stretch)));
  const Tensor sources = core::new_tensor({stretch.to, tap_count}, kInt64);
  const Tensor weights = core::new_tensor({stretch.to, tap_count}, x.dtype());
  core::visit_float(kOp, x.dtype(), [&]<class T>() {
    if (filter.antialias) return fill_antialiased_taps<T>({sources, weights}, stretch, filter);
    fill_taps<T>({sources, weights}, stretch, filter.align_corners);
  });
  Shape sizes = x.sizes();
  sizes[dim] = stretch.to;
  return apply<Blend>({dim, 0}, x, sources, weights, core::ints(sizes));
}

// Bytes are images, which are rounded and kept in range.
Tensor blend_all(const Tensor& input, ArrayRef<Stretch> stretches, Filter filter) {
  if (std::ranges::all_of(stretches, &Stretch::keeps_size)) return clone(input);
  const bool is_image = input.dtype() == kUInt8;
  Tensor result = is_image ? to(input, kFloat32) : widened(input);
  for (int64_t i = std::ssize(stretches) - 1; i >= 0; --i) {
    if (!stretches[i].keeps_size()) result = blend_along(result, kFirstSpatialDim + i, stretches[i], filter);
  }
  return is_image ? to(clamp(round(result), 0, UINT8_MAX), kUInt8) : to(result, input.dtype());
}

Tensor average_areas(const Tensor& input, ArrayRef<Stretch> stretches) {
  Shape sizes;
  for (const Stretch& stretch : stretches) sizes.push_back(stretch.to);
  if (sizes.size() == 1) return adaptive_avg_pool1d(input, sizes);
  return sizes.size() == 2 ? adaptive_avg_pool2d(input, sizes) : adaptive_avg_pool3d(input, sizes);
}

// One size or factor may stand for all the dimensions.
std::vector<Stretch> stretches_of(const Tensor& input, IntArrayRef size, ArrayRef<double> factors) {
  const int64_t count = input.dim() - kFirstSpatialDim;
  if (count < 1 || count > 3)
    fail(kOp, "expected [batch, channels] and 1 to 3 more dimensions, got shape ", input.sizes());
  const int64_t given = std::ssize(size) + std::ssize(factors);
  if (size.empty() == factors.empty() || (given != 1 && given != count)) {
    fail(kOp, "expected either sizes or scale factors for the last ", count, " dimensions of ", input.sizes(),
         ", got ", size.size(), " sizes and ", factors.size(), " factors");
  }
  std::vector<Stretch> stretches;
  for (int64_t i = 0; i < count; ++i) {
    const int64_t from = input.sizes()[kFirstSpatialDim + i];
    const double factor = factors.empty() ? 0 : factors[i % given];
    const double to =
        factors.empty() ? static_cast<double>(size[i % given]) : static_cast<double>(from) * factor;
    if (from == 0 || !(to >= 1 && to < 0x1p53))
      fail(kOp, "cannot resize dimension ", kFirstSpatialDim + i, " of ", input.sizes(), " to ", to);
    stretches.push_back({from, static_cast<int64_t>(to), factor});
  }
  return stretches;
}

// The number of taps of a mode that blends, after checking that it suits the rank.
int64_t tap_count_of(std::string_view mode, const Tensor& input) {
  const int64_t rank = mode == "linear"                          ? 3
                       : mode == "bilinear" || mode == "bicubic" ? 4
                       : mode == "trilinear"                     ? 5
                                                                 : 0;
  if (rank == 0) {
    fail(kOp, R"(mode must be "nearest", "nearest-exact", "linear", "bilinear", "bicubic", "trilinear" or )",
         R"("area", got ")", mode, "\"");
  }
  if (input.dim() != rank)
    fail(kOp, "mode \"", mode, "\" needs ", rank, " dimensions, got shape ", input.sizes());
  return mode == "bicubic" ? 4 : 2;
}

}  // namespace
}  // namespace ops

Tensor interpolate(const Tensor& input, IntArrayRef size, ArrayRef<double> scale_factor,
                   std::string_view mode, std::optional<bool> align_corners) {
  return interpolate(input, size, scale_factor, mode, align_corners, /*antialias=*/false);
}

Tensor interpolate(const Tensor& input, IntArrayRef size, ArrayRef<double> scale_factor,
                   std::string_view mode, std::optional<bool> align_corners, bool antialias) {
  const std::vector<ops::Stretch> stretches = ops::stretches_of(input, size, scale_factor);
  if (antialias && align_corners.value_or(false)) fail(ops::kOp, "antialias does not go with align_corners");
  if (mode != "nearest" && mode != "nearest-exact" && mode != "area") {
    return ops::blend_all(input, stretches,
                          {ops::tap_count_of(mode, input), align_corners.value_or(false), antialias});
  }
  if (antialias) fail(ops::kOp, "mode \"", mode, "\" takes no antialias");
  if (align_corners) fail(ops::kOp, "mode \"", mode, "\" takes no align_corners");
  if (mode == "area") return ops::average_areas(input, stretches);
  core::SmallVector<Tensor, 3> sources;
  for (const ops::Stretch& stretch : stretches)
    sources.push_back(ops::nearest_sources(stretch, mode == "nearest-exact"));
  return ops::read_grid(input, sources);
}

}  // namespace eagre

// Warping. Reading at a grid is linear in the image, and its derivatives by a coordinate are readings with
// other weights, so three primitives are each other's gradients to every order.
//
// Their attributes are a `kernels::Warp`: the filter, the border, the alignment, and an order for each axis.
#include <algorithm>

#include "core/dispatch.hpp"
#include "eagre/ops.hpp"
#include "kernels/loop/warp.hpp"
#include "ops/apply.hpp"
#include "ops/batching.hpp"
#include "ops/indexing/read.hpp"
#include "ops/layout.hpp"
#include "ops/precision.hpp"
#include "ops/shape/shape.hpp"
#include "ops/spatial.hpp"

namespace eagre {
namespace ops {
namespace {

using core::Shape;
using kernels::Warp;

constexpr std::string_view kOp = "grid_sample";
constexpr size_t kFirstOrder = 3;
// In the orders of `Warp::Filter` and `Warp::Border`.
constexpr std::array<std::string_view, 3> kFilters = {"bilinear", "nearest", "bicubic"};
constexpr std::array<std::string_view, 3> kBorders = {"zeros", "border", "reflection"};

Warp warp_of(IntArrayRef attributes) {
  return {static_cast<Warp::Filter>(attributes[0]),
          static_cast<Warp::Border>(attributes[1]),
          attributes[2] != 0,
          {attributes[kFirstOrder], attributes[kFirstOrder + 1], attributes[kFirstOrder + 2]}};
}

// Inputs: the image and the grid.
struct ReadAtGrid final : Primitive {
  constexpr ReadAtGrid() : Primitive(kOp) {}

  void infer(const Call& call, Outputs outputs) const override {
    const Tensor& image = call.inputs[0];
    Shape sizes{image.size(0), image.size(1)};
    sizes.append(call.inputs[1].sizes().slice(1, image.dim() - kFirstSpatialDim));
    outputs[0] = core::placeholder(sizes, image.dtype(), name());
  }
  void compute(const Call& call, Outputs outputs) const override {
    core::allocate(outputs[0]);
    kernels::warp_read(row_major(call.inputs[0]), row_major(call.inputs[1]), outputs[0],
                       warp_of(call.attributes));
  }
  void gradient(const Backward& backward) const override;
  bool batch(Batching& batching) const override { return batching.over_merged_dim(); }
};

// Inputs: the values, the grid, and the shape of the image.
struct SpreadFromGrid final : Primitive {
  constexpr SpreadFromGrid() : Primitive("grid_sample_gradient") {}

  void infer(const Call& call, Outputs outputs) const override {
    // Under `vmap`, the batch is larger than the shape says.
    Shape sizes(core::ints_of(call.inputs[2]));
    sizes[0] = call.inputs[0].size(0);
    outputs[0] = core::placeholder(sizes, call.inputs[0].dtype(), name());
  }
  void compute(const Call& call, Outputs outputs) const override {
    core::allocate(outputs[0]);
    kernels::warp_spread(outputs[0], row_major(call.inputs[1]), row_major(call.inputs[0]),
                         warp_of(call.attributes));
  }
  void gradient(const Backward& backward) const override;
  bool batch(Batching& batching) const override { return batching.over_merged_dim(); }
};

// Inputs: the grid, the image and the values.
struct GridSlopes final : Primitive {
  constexpr GridSlopes() : Primitive("grid_sample_grid_gradient") {}

  void compute(const Call& call, Outputs outputs) const override {
    core::allocate(outputs[0]);
    kernels::warp_slopes(outputs[0], row_major(call.inputs[1]), row_major(call.inputs[0]),
                         row_major(call.inputs[2]), warp_of(call.attributes));
  }
  void gradient(const Backward& backward) const override {
    const Tensor &grid = backward.inputs[0], &image = backward.inputs[1], &values = backward.inputs[2];
    const int64_t rank = image.dim() - kFirstSpatialDim;
    const auto add_to = [&](size_t input, const Tensor& term) {
      const Tensor& sum = backward.input_gradients[input];
      backward.set(input, sum.defined() ? sum + term : term);
    };
    for (int64_t axis = 0; axis < rank; ++axis) {
      ir::Attributes raised(backward.attributes);
      ++raised[kFirstOrder + axis];
      const Tensor along = unsqueeze(
          read({Indexer::Index, core::dim_bit(rank + 1)}, backward.dy(), core::constant(axis, kInt64)), 1);
      if (backward.wants(0)) add_to(0, apply<GridSlopes>(raised, grid, image, values * along));
      if (backward.wants(1)) add_to(1, apply<SpreadFromGrid>(raised, values * along, grid, shape_of(image)));
      if (backward.wants(2)) add_to(2, apply<ReadAtGrid>(raised, image, grid) * along);
    }
  }
  bool batch(Batching& batching) const override { return batching.over_merged_dim(); }
};

void ReadAtGrid::gradient(const Backward& backward) const {
  const Tensor &image = backward.inputs[0], &grid = backward.inputs[1];
  if (backward.wants(0))
    backward.set(0, apply<SpreadFromGrid>(backward.attributes, backward.dy(), grid, shape_of(image)));
  if (backward.wants(1)) backward.set(1, apply<GridSlopes>(backward.attributes, grid, image, backward.dy()));
}

void SpreadFromGrid::gradient(const Backward& backward) const {
  const Tensor &values = backward.inputs[0], &grid = backward.inputs[1];
  if (backward.wants(0)) backward.set(0, apply<ReadAtGrid>(backward.attributes, backward.dy(), grid));
  if (backward.wants(1)) backward.set(1, apply<GridSlopes>(backward.attributes, grid, backward.dy(), values));
}

int64_t number_of(std::string_view name, std::string_view given,
                  const std::array<std::string_view, 3>& known) {
  const int64_t number = std::ranges::find(known, given) - known.begin();
  if (number < std::ssize(known)) return number;
  fail(kOp, name, " must be \"", known[0], "\", \"", known[1], "\" or \"", known[2], "\", got \"", given,
       "\"");
}

void check_operands(const Tensor& input, const Tensor& grid) {
  const int64_t rank = input.dim() - kFirstSpatialDim;
  if ((rank != 2 && rank != 3) || grid.dim() != input.dim() || grid.size(0) != input.size(0) ||
      grid.size(-1) != rank) {
    fail(kOp,
         "expected shapes [batch, channels, height, width] and [batch, rows, columns, 2], or their like ",
         "with a depth and 3, got ", input.sizes(), " and ", grid.sizes());
  }
  if (input.dtype() != grid.dtype())
    fail(kOp, "expected an input and a grid of one dtype, got ", input.dtype(), " and ", grid.dtype());
  if (input.dtype() != kFloat32 && input.dtype() != kFloat64) core::fail_dtype(kOp, input.dtype());
  const int64_t pixels = core::product(input.sizes().slice(kFirstSpatialDim));
  if (pixels == 0 || pixels > INT32_MAX)
    fail(kOp, "expected from 1 to ", INT32_MAX, " pixels in a channel, got shape ", input.sizes());
}

// The coordinates of the centres of `count` pixels.
Tensor pixel_centres(int64_t count, bool align_corners, Dtype dtype) {
  const int64_t span = std::max<int64_t>(align_corners ? count - 1 : count, 1);
  return arange(1 - count, count, 2, dtype) / span;
}

}  // namespace
}  // namespace ops

Tensor grid_sampler(const Tensor& input, const Tensor& grid, int64_t interpolation_mode, int64_t padding_mode,
                    bool align_corners) {
  if (auto wide = ops::in_float32(grid_sampler, input, grid, interpolation_mode, padding_mode, align_corners))
    return *wide;
  if (std::min(interpolation_mode, padding_mode) < 0 || std::max(interpolation_mode, padding_mode) > 2)
    fail(ops::kOp, "expected modes from 0 to 2, got ", interpolation_mode, " and ", padding_mode);
  ops::check_operands(input, grid);
  if (ops::kFilters[interpolation_mode] == "bicubic" && input.dim() != 4)
    fail(ops::kOp, R"(mode "bicubic" needs 4 dimensions, got shape )", input.sizes());
  return ops::apply<ops::ReadAtGrid>({interpolation_mode, padding_mode, align_corners, 0, 0, 0}, input, grid);
}

Tensor grid_sample(const Tensor& input, const Tensor& grid, std::string_view mode,
                   std::string_view padding_mode, bool align_corners) {
  return grid_sampler(input, grid, ops::number_of("mode", mode, ops::kFilters),
                      ops::number_of("padding_mode", padding_mode, ops::kBorders), align_corners);
}

Tensor affine_grid(const Tensor& theta, IntArrayRef size, bool align_corners) {
  if (auto wide = ops::through_float32(affine_grid, theta, size, align_corners)) return *wide;
  const int64_t rank = std::ssize(size) - ops::kFirstSpatialDim;
  if ((rank != 2 && rank != 3) || theta.sizes() != IntArrayRef{size[0], rank, rank + 1} ||
      std::ranges::min(size.slice(1)) < 1) {
    fail("affine_grid",
         "expected a theta of shape [batch, 2, 3] and 4 positive sizes, or [batch, 3, 4] and 5, ", "got ",
         theta.sizes(), " and ", size);
  }
  if (!theta.is_floating_point()) core::fail_dtype("affine_grid", theta.dtype());
  // Each axis, from the outermost, adds a dimension along which the points move by its column of `theta`.
  Tensor points = select(theta, 2, rank);
  for (int64_t axis = rank - 1; axis >= 0; --axis) {
    const Tensor centres = ops::pixel_centres(size[size.size() - 1 - axis], align_corners, theta.dtype());
    const Tensor steps = unsqueeze(select(theta, 2, axis), 2) * centres;
    points = unsqueeze(points, -1) + ops::insert_dims(steps, core::first_dims(rank - 1 - axis) << 2U);
  }
  return contiguous(movedim(points, 1, -1));
}

}  // namespace eagre

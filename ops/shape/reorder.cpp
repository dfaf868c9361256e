// Copies that put the same elements in another order.
#include "eagre/ops.hpp"
#include "kernels/loop/copy.hpp"
#include "ops/apply.hpp"
#include "ops/batching.hpp"
#include "ops/layout.hpp"

namespace eagre {
namespace ops {
namespace {

// Attributes: the set of dimensions to reverse.
struct Flip final : Primitive {
  constexpr Flip() : Primitive("flip", {.layout = Layout::LikeInputs}) {}

  void compute(const Call& call, Outputs outputs) const override {
    const Tensor& x = call.inputs[0];
    allocate_like(outputs[0], layout_model(call.inputs, outputs[0]));
    if (x.numel() == 0) return;
    core::Shape strides = x.strides();
    int64_t last = 0;
    for (int64_t dim = 0; dim < x.dim(); ++dim) {
      if (!core::contains(call.attributes[0], dim)) continue;
      last += (x.sizes()[dim] - 1) * strides[dim];
      strides[dim] = -strides[dim];
    }
    kernels::copy(outputs[0], core::alias(x, x.sizes(), strides, last));
  }
  void gradient(const Backward& backward) const override {
    backward.set(0, apply<Flip>(backward.attributes, backward.dy()));
  }
  bool batch(Batching& batching) const override {
    return batching.over_leading_dim(batching.shifted_sets(1));
  }
};

Tensor roll_along(const Tensor& x, int64_t shift, int64_t dim) {
  const int64_t size = x.sizes()[dim];
  const int64_t wrapped = size == 0 ? 0 : (shift % size + size) % size;
  const std::vector<Tensor> pieces = split_with_sizes(x, {size - wrapped, wrapped}, dim);
  return cat({pieces[1], pieces[0]}, dim);
}

// `x` with its last three dimensions split into `blocks`, which are put in `order` and merged into `sizes`.
Tensor regroup(const Tensor& x, IntArrayRef blocks, IntArrayRef order, IntArrayRef sizes) {
  core::Shape result = x.sizes().slice(0, x.dim() - 3);
  core::Shape split{core::product(result)};
  split.append(blocks);
  result.append(sizes);
  const Tensor permuted = permute(reshape(x, split), order);
  return reshape(permuted.is_contiguous() ? clone(permuted) : contiguous(permuted), result);
}

// The last three sizes, after checking them and the factor.
std::array<int64_t, 3> image_sizes(std::string_view op, const Tensor& x, int64_t factor) {
  if (x.dim() < 3) fail(op, "expected [..., channels, height, width], got shape ", x.sizes());
  if (factor <= 0 || factor > INT32_MAX)
    fail(op, "the factor must be from 1 to ", INT32_MAX, ", got ", factor);
  return {x.size(-3), x.size(-2), x.size(-1)};
}

}  // namespace
}  // namespace ops

Tensor flip(const Tensor& self, IntArrayRef dims) {
  return ops::apply<ops::Flip>(int64_t{dims.empty() ? 0 : core::dim_set("flip", dims, self.dim())}, self);
}

Tensor rot90(const Tensor& self, int64_t k, IntArrayRef dims) {
  if (dims.size() != 2 || self.dim() < 2)
    fail("rot90", "expected two dimensions of ", self.sizes(), ", got ", dims);
  core::dim_set("rot90", dims, self.dim());
  const int64_t turns = (k % 4 + 4) % 4;
  if (turns % 2 == 0) return turns == 0 ? clone(self) : flip(self, dims);
  return transpose(flip(self, dims[turns == 1 ? 1 : 0]), dims[0], dims[1]);
}

Tensor roll(const Tensor& self, IntArrayRef shifts, IntArrayRef dims) {
  if (shifts.size() != std::max<size_t>(dims.size(), 1))
    fail("roll", "expected one shift for each of dimensions ", dims, ", or one for none, got ", shifts);
  if (dims.empty()) return reshape(ops::roll_along(flatten(self), shifts[0], 0), self.sizes());
  if (self.dim() == 0) fail("roll", "a 0-d tensor has no dimension ", dims[0]);
  Tensor result = self;
  for (size_t i = 0; i < dims.size(); ++i)
    result = ops::roll_along(result, shifts[i], core::wrap_dim("roll", dims[i], self.dim()));
  return result;
}

Tensor pixel_shuffle(const Tensor& self, int64_t upscale_factor) {
  const int64_t factor = upscale_factor;
  const auto [planes, height, width] = ops::image_sizes("pixel_shuffle", self, factor);
  if (planes % (factor * factor) != 0)
    fail("pixel_shuffle", "the ", planes, " channels are not a multiple of ", factor, " squared");
  const int64_t channels = planes / (factor * factor);
  return ops::regroup(self, {channels, factor, factor, height, width}, {0, 1, 4, 2, 5, 3},
                      {channels, height * factor, width * factor});
}

Tensor pixel_unshuffle(const Tensor& self, int64_t downscale_factor) {
  const int64_t factor = downscale_factor;
  const auto [channels, height, width] = ops::image_sizes("pixel_unshuffle", self, factor);
  if (height % factor != 0 || width % factor != 0)
    fail("pixel_unshuffle", "height ", height, " and width ", width, " are not both multiples of ", factor);
  return ops::regroup(self, {channels, height / factor, factor, width / factor, factor}, {0, 1, 3, 5, 2, 4},
                      {channels * factor * factor, height / factor, width / factor});
}

Tensor Tensor::flip(IntArrayRef dims) const { return eagre::flip(*this, dims); }
Tensor Tensor::roll(IntArrayRef shifts, IntArrayRef dims) const { return eagre::roll(*this, shifts, dims); }

Tensor Tensor::rot90(int64_t k, IntArrayRef dims) const { return eagre::rot90(*this, k, dims); }

}  // namespace eagre

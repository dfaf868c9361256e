// Views that reorder dimensions.
#include <numeric>

#include "eagre/ops.hpp"
#include "ops/apply.hpp"
#include "ops/batching.hpp"
#include "ops/shape/shape.hpp"

namespace eagre {
namespace ops {
namespace {

using core::Shape;

Shape permuted(IntArrayRef values, IntArrayRef order) {
  Shape result;
  for (const int64_t dim : order) result.push_back(values[dim]);
  return result;
}

Shape identity_order(int64_t rank) {
  Shape order(static_cast<size_t>(rank));
  std::iota(order.begin(), order.end(), 0);
  return order;
}

// Attributes: for each dimension of the result, the dimension of the input that it is.
struct Permute final : Primitive {
  constexpr Permute() : Primitive("permute", {.view = true}) {}

  void infer(const Call& call, Outputs outputs) const override {
    outputs[0] = core::placeholder(permuted(call.inputs[0].sizes(), call.attributes), call.inputs[0].dtype());
  }
  void compute(const Call& call, Outputs outputs) const override {
    core::share_memory(outputs[0], call.inputs[0], permuted(call.inputs[0].strides(), call.attributes));
  }
  void gradient(const Backward& backward) const override {
    Shape inverse(backward.attributes.size());
    for (int64_t dim = 0; dim < std::ssize(inverse); ++dim) inverse[backward.attributes[dim]] = dim;
    backward.set(0, apply<Permute>(inverse, backward.dy()));
  }
  bool batch(Batching& batching) const override {
    ir::Attributes order = batching.shifted_dims(batching.call.attributes.size());
    order.insert_at(0, 0);
    return batching.over_leading_dim(order);
  }
};

Shape distinct_dims(std::string_view op, IntArrayRef dims, int64_t rank) {
  core::dim_set(op, dims, rank);
  Shape wrapped;
  for (const int64_t dim : dims) wrapped.push_back(core::wrap_dim(op, dim, rank));
  return wrapped;
}

}  // namespace

const Primitive& permute_primitive() { return kPrimitive<Permute>; }

}  // namespace ops

Tensor permute(const Tensor& self, IntArrayRef dims) {
  if (std::ssize(dims) != self.dim())
    fail("permute", "expected an order of ", self.dim(), " dimensions, got ", dims);
  return ops::apply<ops::Permute>(ops::distinct_dims("permute", dims, self.dim()), self);
}

Tensor transpose(const Tensor& self, int64_t dim0, int64_t dim1) {
  dim0 = core::wrap_dim("transpose", dim0, self.dim());
  dim1 = core::wrap_dim("transpose", dim1, self.dim());
  core::Shape order = ops::identity_order(self.dim());
  if (dim0 != dim1) std::swap(order[dim0], order[dim1]);
  return ops::apply<ops::Permute>(order, self);
}

Tensor t(const Tensor& self) {
  if (self.dim() > 2) fail("t", "expected at most 2 dimensions, got ", self.dim(), "; use transpose");
  return transpose(self, 0, -1);
}

Tensor movedim(const Tensor& self, IntArrayRef source, IntArrayRef destination) {
  if (source.size() != destination.size())
    fail("movedim", "cannot move dimensions ", source, " to ", destination, ": their counts differ");
  const core::Shape from = ops::distinct_dims("movedim", source, self.dim());
  const core::Shape to = ops::distinct_dims("movedim", destination, self.dim());
  core::Shape order(static_cast<size_t>(self.dim()), -1);
  core::DimSet moved = 0;
  for (size_t i = 0; i < from.size() && self.dim() > 0; ++i) {
    order[to[i]] = from[i];
    moved |= core::dim_bit(from[i]);
  }
  int64_t next = 0;
  for (int64_t& dim : order) {
    if (dim != -1) continue;
    while (core::contains(moved, next)) ++next;
    dim = next++;
  }
  return ops::apply<ops::Permute>(order, self);
}

Tensor Tensor::transpose(int64_t dim0, int64_t dim1) const { return eagre::transpose(*this, dim0, dim1); }
Tensor Tensor::t() const { return eagre::t(*this); }
Tensor Tensor::permute(IntArrayRef dims) const { return eagre::permute(*this, dims); }
Tensor Tensor::movedim(IntArrayRef source, IntArrayRef destination) const {
  return eagre::movedim(*this, source, destination);
}
Tensor Tensor::swapaxes(int64_t axis0, int64_t axis1) const { return eagre::swapaxes(*this, axis0, axis1); }
Tensor Tensor::mT() const {
  if (dim() < 2) fail("mT", "expected a matrix or a batch of matrices, got ", dim(), " dimensions");
  return transpose(-2, -1);
}

}  // namespace eagre

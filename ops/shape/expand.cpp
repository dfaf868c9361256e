// Views that repeat elements.
#include "eagre/ops.hpp"
#include "kernels/loop/strided_loop.hpp"
#include "ops/apply.hpp"
#include "ops/batching.hpp"
#include "ops/reduction/sum.hpp"
#include "ops/shape/shape.hpp"

namespace eagre {
namespace ops {
namespace {

// Inputs: x, and the new sizes.
struct Expand final : Primitive {
  constexpr Expand() : Primitive("expand", {.broadcasts = true, .view = true}) {}

  void infer(const Call& call, Outputs outputs) const override {
    const Tensor& x = call.inputs[0];
    const IntArrayRef sizes = core::ints_of(call.inputs[1]);
    if (!core::broadcasts_to(x.sizes(), sizes)) fail(name(), "cannot expand ", x.sizes(), " to ", sizes);
    outputs[0] = core::placeholder(sizes, x.dtype(), name());
  }
  void compute(const Call& call, Outputs outputs) const override {
    core::share_memory(outputs[0], call.inputs[0],
                       kernels::broadcast_strides(call.inputs[0], outputs[0].dim()));
  }
  void gradient(const Backward& backward) const override {
    backward.set(0, unbroadcast(backward.dy(), backward.broadcast_dims[0], backward.inputs[0].dim()));
  }
  bool batch(Batching& batching) const override {
    return batching.repeat({batching.aligned(0), batching.result_shape()});
  }
};

}  // namespace

const Primitive& expand_primitive() { return kPrimitive<Expand>; }

Tensor expand_to(const Tensor& x, const Tensor& shape) { return apply<Expand>({}, x, shape); }

Tensor spread(const Tensor& reduced, core::DimSet dropped, const Tensor& shape) {
  // Broadcasting restores leading dimensions by itself.
  const bool only_leading = (dropped & (dropped + 1)) == 0;
  return expand_to(only_leading ? reduced : insert_dims(reduced, dropped), shape);
}

}  // namespace ops

Tensor expand(const Tensor& self, IntArrayRef size) {
  core::Shape sizes(size);
  const int64_t added = std::ssize(size) - self.dim();
  for (int64_t dim = 0; added >= 0 && dim < self.dim(); ++dim) {
    if (sizes[added + dim] == -1) sizes[added + dim] = self.sizes()[dim];
  }
  return ops::expand_to(self, core::ints(sizes));
}

std::vector<Tensor> broadcast_tensors(TensorList tensors) {
  core::Shape sizes;
  for (const Tensor& tensor : tensors)
    sizes = core::broadcast_shapes("broadcast_tensors", sizes, tensor.sizes());
  std::vector<Tensor> results;
  for (const Tensor& tensor : tensors)
    results.push_back(tensor.sizes() == sizes ? tensor : expand(tensor, sizes));
  return results;
}

std::vector<Tensor> meshgrid(TensorList tensors, std::string_view indexing) {
  if (indexing != "ij" && indexing != "xy")
    fail("meshgrid", "indexing must be \"ij\" or \"xy\", got \"", indexing, "\"");
  if (tensors.empty()) fail("meshgrid", "expected at least one tensor");
  std::vector<Tensor> axes;
  for (size_t i = 0; i < tensors.size(); ++i) {
    if (tensors[i].dim() > 1) fail("meshgrid", "expected 0-d or 1-d tensors, got shape ", tensors[i].sizes());
    if (tensors[i].dtype() != tensors[0].dtype())
      fail("meshgrid", "expected one dtype, got ", tensors[0].dtype(), " and ", tensors[i].dtype());
    core::Shape sizes(tensors.size(), 1);
    sizes[indexing == "xy" && i < 2 && tensors.size() > 1 ? 1 - i : i] = tensors[i].numel();
    axes.push_back(reshape(tensors[i], sizes));
  }
  return broadcast_tensors(axes);
}

Tensor Tensor::expand(IntArrayRef size) const { return eagre::expand(*this, size); }
Tensor Tensor::broadcast_to(IntArrayRef size) const { return eagre::broadcast_to(*this, size); }
Tensor Tensor::expand_as(const Tensor& other) const { return expand(other.sizes()); }

}  // namespace eagre

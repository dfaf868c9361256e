// Views that give the same elements, in the same order, other sizes.
#include <optional>

#include "eagre/ops.hpp"
#include "ops/apply.hpp"
#include "ops/batching.hpp"
#include "ops/layout.hpp"
#include "ops/shape/shape.hpp"
#include "ops/shape/strided.hpp"
#include "ops/traced.hpp"

namespace eagre {
namespace ops {
namespace {

using core::impl;
using core::Shape;

Shape resolve_sizes(std::string_view op, const Tensor& x, IntArrayRef wanted) {
  Shape sizes(wanted);
  int64_t* free_size = nullptr;
  for (int64_t& size : sizes) {
    if (size != -1) continue;
    if (free_size != nullptr) fail(op, "only one size may be -1, got ", wanted);
    free_size = &size;
    size = 1;
  }
  const int64_t count = core::checked_product(op, sizes);
  const int64_t numel = impl(x).numel;
  if (free_size == nullptr ? count != numel : count == 0 || numel % count != 0) {
    fail(op, "cannot arrange the ", numel, " elements of ", impl(x).sizes, " as ", wanted);
  }
  if (free_size != nullptr) *free_size = numel / count;
  return sizes;
}

// Each new dimension must lie within one evenly strided run of the old ones.
std::optional<Shape> view_strides(const core::TensorImpl& source, IntArrayRef sizes) {
  Shape strides = core::contiguous_strides(sizes);
  if (source.contiguous) return strides;
  size_t unread = source.sizes.size();
  int64_t run_left = 1;
  int64_t stride = 1;
  for (size_t dim = sizes.size(); dim-- > 0;) {
    while (run_left % sizes[dim] != 0) {
      const size_t next = --unread;
      if (source.sizes[next] == 1) continue;
      if (run_left == 1) stride = source.strides[next];
      if (source.strides[next] != stride * run_left) return std::nullopt;
      run_left *= source.sizes[next];
    }
    strides[dim] = stride;
    stride *= sizes[dim];
    run_left /= sizes[dim];
  }
  return strides;
}

// Inputs: x, and the new sizes.
struct Reshape final : Primitive {
  constexpr Reshape() : Primitive("reshape", {.view = true}) {}

  void infer(const Call& call, Outputs outputs) const override {
    outputs[0] = core::placeholder(resolve_sizes(name(), call.inputs[0], core::ints_of(call.inputs[1])),
                                   call.inputs[0].dtype());
  }
  void compute(const Call& call, Outputs outputs) const override {
    const IntArrayRef sizes = impl(outputs[0]).sizes;
    if (const auto strides = view_strides(impl(call.inputs[0]), sizes))
      return core::share_memory(outputs[0], call.inputs[0], *strides);
    core::share_memory(outputs[0], row_major(call.inputs[0]), core::contiguous_strides(sizes));
  }
  void gradient(const Backward& backward) const override {
    backward.set(0, reshape_to(backward.dy(), shape_of(backward.inputs[0])));
  }
  bool batch(Batching& batching) const override {
    // Results are given their shapes.
    return batching.finish(batching.input(0));
  }
};

Shape with_ones(IntArrayRef values, core::DimSet dims) {
  Shape result(values);
  for (int64_t dim = 0; (uint64_t{dims} >> dim) != 0; ++dim) {
    if (core::contains(dims, dim)) result.insert_at(dim, 1);
  }
  return result;
}

Shape without(IntArrayRef values, core::DimSet dims) {
  Shape result;
  for (int64_t dim = 0; dim < std::ssize(values); ++dim) {
    if (!core::contains(dims, dim)) result.push_back(values[dim]);
  }
  return result;
}

// Attributes: the set of new dimensions.
struct Unsqueeze final : Primitive {
  constexpr Unsqueeze() : Primitive("unsqueeze", {.view = true}) {}

  void infer(const Call& call, Outputs outputs) const override {
    outputs[0] = core::placeholder(with_ones(impl(call.inputs[0]).sizes, call.attributes[0]),
                                   call.inputs[0].dtype(), name());
  }
  void compute(const Call& call, Outputs outputs) const override {
    const Shape& sizes = impl(outputs[0]).sizes;
    Shape strides = with_ones(impl(call.inputs[0]).strides, call.attributes[0]);
    for (int64_t dim = std::ssize(sizes) - 2; dim >= 0; --dim) {
      if (core::contains(call.attributes[0], dim)) strides[dim] = strides[dim + 1] * sizes[dim + 1];
    }
    core::share_memory(outputs[0], call.inputs[0], strides);
  }
  void gradient(const Backward& backward) const override {
    backward.set(0, remove_dims(backward.dy(), backward.attributes[0]));
  }
  bool batch(Batching& batching) const override {
    return batching.over_leading_dim(batching.shifted_sets(1));
  }
};

// Attributes: the set of dimensions to remove, each of size 1.
struct Squeeze final : Primitive {
  constexpr Squeeze() : Primitive("squeeze", {.view = true}) {}

  void infer(const Call& call, Outputs outputs) const override {
    outputs[0] =
        core::placeholder(without(impl(call.inputs[0]).sizes, call.attributes[0]), call.inputs[0].dtype());
  }
  void compute(const Call& call, Outputs outputs) const override {
    core::share_memory(outputs[0], call.inputs[0], without(impl(call.inputs[0]).strides, call.attributes[0]));
  }
  void gradient(const Backward& backward) const override {
    backward.set(0, insert_dims(backward.dy(), backward.attributes[0]));
  }
  bool batch(Batching& batching) const override {
    return batching.over_leading_dim(batching.shifted_sets(1));
  }
};

struct ShapeOf final : Primitive {
  constexpr ShapeOf() : Primitive("shape_of", {.rule = Rule::None}) {}

  void infer(const Call& call, Outputs outputs) const override {
    outputs[0] = core::ints(impl(call.inputs[0]).sizes);
  }
  void compute(const Call& /*call*/, Outputs /*outputs*/) const override {}
};

}  // namespace

const Primitive& shape_of_primitive() { return kPrimitive<ShapeOf>; }
const Primitive& reshape_primitive() { return kPrimitive<Reshape>; }

bool is_viewable(const Tensor& x, IntArrayRef sizes) { return view_strides(impl(x), sizes).has_value(); }

Tensor shape_of(const Tensor& x) {
  return core::thread_state().interpreter != nullptr ? apply<ShapeOf>({}, x) : core::ints(impl(x).sizes);
}

Tensor reshape_to(const Tensor& x, const Tensor& shape) { return apply<Reshape>({}, x, shape); }
Tensor insert_dims(const Tensor& x, core::DimSet dims) {
  return dims == 0 ? x : apply<Unsqueeze>(int64_t{dims}, x);
}
Tensor remove_dims(const Tensor& x, core::DimSet dims) {
  return dims == 0 ? x : apply<Squeeze>(int64_t{dims}, x);
}

}  // namespace ops

Tensor reshape(const Tensor& self, IntArrayRef shape) { return ops::reshape_to(self, core::ints(shape)); }

Tensor view(const Tensor& self, IntArrayRef size) {
  const core::TensorImpl& header = core::impl(self);
  const core::Shape sizes = ops::resolve_sizes("view", self, size);
  if (!header.contiguous && !ops::is_viewable(self, sizes)) {
    fail("view", "cannot view shape ", header.sizes, " with strides ", ops::shown_strides(self), " as ", size,
         " without a copy; use reshape");
  }
  return reshape(self, sizes);
}

Tensor flatten(const Tensor& self, int64_t start_dim, int64_t end_dim) {
  const int64_t first = core::wrap_dim("flatten", start_dim, self.dim());
  const int64_t last = core::wrap_dim("flatten", end_dim, self.dim());
  if (first > last) fail("flatten", "start_dim ", start_dim, " comes after end_dim ", end_dim);
  if (self.dim() == 0) return reshape(self, 1);
  if (first == last) return self;
  core::Shape sizes(self.sizes().slice(0, first));
  sizes.push_back(core::product(self.sizes().slice(first, last - first + 1)));
  sizes.append(self.sizes().slice(last + 1));
  return reshape(self, sizes);
}

Tensor unflatten(const Tensor& self, int64_t dim, IntArrayRef sizes) {
  if (self.dim() == 0 || sizes.empty())
    fail("unflatten", "cannot split a dimension of ", self.sizes(), " into ", sizes);
  dim = core::wrap_dim("unflatten", dim, self.dim());
  core::Shape result(self.sizes().slice(0, dim));
  result.append(ops::resolve_sizes("unflatten", core::placeholder(self.size(dim), self.dtype()), sizes));
  result.append(self.sizes().slice(dim + 1));
  return reshape(self, result);
}

Tensor squeeze(const Tensor& self) {
  int64_t dims = 0;
  for (int64_t dim = 0; dim < self.dim(); ++dim) dims |= self.sizes()[dim] == 1 ? core::dim_bit(dim) : 0;
  return ops::apply<ops::Squeeze>(dims, self);
}

Tensor squeeze(const Tensor& self, IntArrayRef dim) {
  int64_t dims = dim.empty() ? 0 : core::dim_set("squeeze", dim, self.dim());
  for (int64_t d = 0; d < self.dim(); ++d) dims &= self.sizes()[d] == 1 ? -1 : ~int64_t{core::dim_bit(d)};
  return ops::apply<ops::Squeeze>(dims, self);
}

Tensor unsqueeze(const Tensor& self, int64_t dim) {
  if (self.dim() == core::kMaxRank) fail("unsqueeze", "a tensor has at most ", core::kMaxRank, " dimensions");
  return ops::insert_dims(self, core::dim_bit(core::wrap_dim("unsqueeze", dim, self.dim() + 1)));
}

Tensor Tensor::view(IntArrayRef size) const { return eagre::view(*this, size); }
Tensor Tensor::reshape(IntArrayRef shape) const { return eagre::reshape(*this, shape); }
Tensor Tensor::flatten(int64_t start_dim, int64_t end_dim) const {
  return eagre::flatten(*this, start_dim, end_dim);
}
Tensor Tensor::unflatten(int64_t dim, IntArrayRef sizes) const { return eagre::unflatten(*this, dim, sizes); }
Tensor Tensor::squeeze() const { return eagre::squeeze(*this); }
Tensor Tensor::squeeze(IntArrayRef dim) const { return eagre::squeeze(*this, dim); }
Tensor Tensor::unsqueeze(int64_t dim) const { return eagre::unsqueeze(*this, dim); }
Tensor Tensor::view_as(const Tensor& other) const { return view(other.sizes()); }
Tensor Tensor::reshape_as(const Tensor& other) const { return reshape(other.sizes()); }

}  // namespace eagre

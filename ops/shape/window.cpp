// Views of part of a tensor. Each is given by what it does to sizes, strides and offset, and its gradient is
// added into the same part of a sum, never made as a dense tensor of its own.
#include "ops/shape/window.hpp"

#include <algorithm>

#include "eagre/ops.hpp"
#include "kernels/loop/copy.hpp"
#include "ops/apply.hpp"
#include "ops/batching.hpp"
#include "ops/shape/shape.hpp"

namespace eagre {
namespace ops {
namespace {

using core::impl;

struct Geometry {
  void remove(int64_t dim) {
    sizes.erase_at(dim);
    strides.erase_at(dim);
  }
  void append(int64_t size, int64_t stride) {
    sizes.push_back(size);
    strides.push_back(stride);
  }

  core::Shape sizes, strides;
  int64_t offset = 0;
};

// Attributes are dimensions. Bounds are bound at run time, and were checked by the public function.
struct SliceShape {
  static constexpr std::string_view kName = "slice", kGradientName = "slice_gradient";
  static void narrow(Geometry& view, IntArrayRef dims, IntArrayRef bounds) {
    const auto [start, length, step] = std::tie(bounds[0], bounds[1], bounds[2]);
    view.offset += length == 0 ? 0 : start * view.strides[dims[0]];
    view.sizes[dims[0]] = length;
    view.strides[dims[0]] *= length > 1 ? step : 1;
  }
};

struct SelectShape {
  static constexpr std::string_view kName = "select", kGradientName = "select_gradient";
  static void narrow(Geometry& view, IntArrayRef dims, IntArrayRef index) {
    view.offset += index[0] * view.strides[dims[0]];
    view.remove(dims[0]);
  }
};

struct DiagonalShape {
  static constexpr std::string_view kName = "diagonal", kGradientName = "diagonal_gradient";
  static void narrow(Geometry& view, IntArrayRef dims, IntArrayRef shift) {
    const int64_t row = std::max<int64_t>(-shift[0], 0);
    const int64_t column = std::max<int64_t>(shift[0], 0);
    const int64_t length =
        std::max<int64_t>(std::min(view.sizes[dims[0]] - row, view.sizes[dims[1]] - column), 0);
    if (length > 0) view.offset += row * view.strides[dims[0]] + column * view.strides[dims[1]];
    view.append(length, view.strides[dims[0]] + view.strides[dims[1]]);
    view.remove(std::max(dims[0], dims[1]));
    view.remove(std::min(dims[0], dims[1]));
  }
};

struct UnfoldShape {
  static constexpr std::string_view kName = "unfold", kGradientName = "unfold_gradient";
  static void narrow(Geometry& view, IntArrayRef dims, IntArrayRef bounds) {
    const auto [size, step] = std::tie(bounds[0], bounds[1]);
    view.append(size, view.strides[dims[0]]);
    view.sizes[dims[0]] = (view.sizes[dims[0]] - size) / step + 1;
    view.strides[dims[0]] *= view.sizes[dims[0]] > 1 ? step : 1;
  }
};

template <class Kind>
Geometry window_of(const Tensor& whole, IntArrayRef dims, const Tensor& bounds) {
  const core::TensorImpl& header = impl(whole);
  Geometry view{header.sizes, header.storage ? header.strides : core::Shape(header.sizes.size(), 0)};
  Kind::narrow(view, dims, core::ints_of(bounds));
  if (header.numel == 0) view.offset = 0;
  return view;
}

template <class Kind>
struct WindowGradient;

// Inputs: x, and the bounds.
template <class Kind>
struct Window final : Primitive {
  constexpr Window() : Primitive(Kind::kName, {.view = true}) {}

  void infer(const Call& call, Outputs outputs) const override {
    outputs[0] = core::placeholder(window_of<Kind>(call.inputs[0], call.attributes, call.inputs[1]).sizes,
                                   call.inputs[0].dtype(), name());
  }
  void compute(const Call& call, Outputs outputs) const override {
    const Geometry view = window_of<Kind>(call.inputs[0], call.attributes, call.inputs[1]);
    core::share_memory(outputs[0], call.inputs[0], view.strides, view.offset);
  }
  void gradient(const Backward& backward) const override {
    backward.set(0, apply<WindowGradient<Kind>>(backward.attributes, backward.dy(), backward.inputs[1],
                                                shape_of(backward.inputs[0])));
  }
  bool batch(Batching& batching) const override {
    return batching.over_leading_dim(batching.shifted_dims(batching.call.attributes.size()));
  }
};

// Inputs: the window's values, the bounds, and the shape of the whole.
template <class Kind>
struct WindowGradient final : Primitive {
  constexpr WindowGradient()
      : Primitive(Kind::kGradientName, {.accumulates = true, .layout = Layout::RowMajor}) {}

  void infer(const Call& call, Outputs outputs) const override {
    outputs[0] = core::placeholder(core::ints_of(call.inputs[2]), call.inputs[0].dtype());
  }
  void compute(const Call& call, Outputs outputs) const override {
    core::allocate(outputs[0]);
    kernels::clear(outputs[0]);
    accumulate(call, outputs[0]);
  }
  void accumulate(const Call& call, const Tensor& sum) const override {
    const Geometry view = window_of<Kind>(sum, call.attributes, call.inputs[1]);
    kernels::add_into(core::alias(sum, view.sizes, view.strides, view.offset), call.inputs[0]);
  }
  void gradient(const Backward& backward) const override {
    backward.set(0, apply<Window<Kind>>(backward.attributes, backward.dy(), backward.inputs[1]));
  }
  bool batch(Batching& batching) const override {
    return batching.repeat(batching.shifted_dims(batching.call.attributes.size()),
                           {batching.input(0), batching.input(1), batching.result_shape()});
  }
};

int64_t existing_dim(std::string_view op, const Tensor& self, int64_t dim) {
  if (self.dim() == 0) fail(op, "cannot be applied to a 0-d tensor");
  return core::wrap_dim(op, dim, self.dim());
}

}  // namespace

Tensor select_unchecked(const Tensor& x, int64_t dim, int64_t index) {
  return apply<Window<SelectShape>>(dim, x, core::ints(index));
}

Tensor overlap_add(const Tensor& frames, int64_t step) {
  core::Shape sizes = frames.sizes().slice(0, frames.dim() - 1);
  sizes.back() = (sizes.back() - 1) * step + frames.size(-1);
  return apply<WindowGradient<UnfoldShape>>(frames.dim() - 2, frames, core::ints({frames.size(-1), step}),
                                            core::ints(sizes));
}

}  // namespace ops

Tensor slice(const Tensor& self, int64_t dim, std::optional<int64_t> start, std::optional<int64_t> end,
             int64_t step) {
  dim = ops::existing_dim("slice", self, dim);
  if (step <= 0) fail("slice", "the step must be positive, got ", step);
  const int64_t size = self.sizes()[dim];
  const auto clip = [size](int64_t bound) {
    return std::clamp<int64_t>(bound < 0 ? bound + size : bound, 0, size);
  };
  const int64_t first = clip(start.value_or(0));
  const int64_t extent = clip(end.value_or(size)) - first;
  return ops::apply<ops::Window<ops::SliceShape>>(
      dim, self, core::ints({first, extent <= 0 ? 0 : (extent - 1) / step + 1, step}));
}

Tensor narrow(const Tensor& self, int64_t dim, int64_t start, int64_t length) {
  const int64_t size = self.sizes()[ops::existing_dim("narrow", self, dim)];
  const int64_t first = start < 0 ? start + size : start;
  if (first < 0 || length < 0 || length > size - first) {
    fail("narrow", "cannot take ", length, " elements from position ", start, " of a dimension of size ",
         size);
  }
  return slice(self, dim, first, first + length);
}

Tensor select(const Tensor& self, int64_t dim, int64_t index) {
  dim = ops::existing_dim("select", self, dim);
  const int64_t size = self.sizes()[dim];
  if (index < -size || index >= size)
    fail("select", "index ", index, " is out of range for dimension ", dim, " of ", self.sizes());
  return ops::select_unchecked(self, dim, index < 0 ? index + size : index);
}

Tensor Tensor::operator[](int64_t index) const { return eagre::select(*this, 0, index); }

Tensor diagonal(const Tensor& self, int64_t offset, int64_t dim1, int64_t dim2) {
  dim1 = ops::existing_dim("diagonal", self, dim1);
  dim2 = ops::existing_dim("diagonal", self, dim2);
  if (dim1 == dim2) fail("diagonal", "expected two different dimensions, got ", dim1, " twice");
  return ops::apply<ops::Window<ops::DiagonalShape>>({dim1, dim2}, self,
                                                     core::ints(std::max(offset, -INT64_MAX)));
}

Tensor unfold(const Tensor& self, int64_t dimension, int64_t size, int64_t step) {
  const int64_t dim = core::wrap_dim("unfold", dimension, self.dim());
  const int64_t available = self.dim() == 0 ? 1 : self.sizes()[dim];
  if (size < 0 || size > available || step <= 0) {
    fail("unfold", "cannot take windows of size ", size, " with step ", step, " from a dimension of size ",
         available);
  }
  if (self.dim() == 0) return slice(unsqueeze(self, 0), 0, 0, size);
  return ops::apply<ops::Window<ops::UnfoldShape>>(dim, self, core::ints({size, step}));
}

Tensor Tensor::slice(int64_t dim, std::optional<int64_t> start, std::optional<int64_t> end,
                     int64_t step) const {
  return eagre::slice(*this, dim, start, end, step);
}
Tensor Tensor::narrow(int64_t dim, int64_t start, int64_t length) const {
  return eagre::narrow(*this, dim, start, length);
}
Tensor Tensor::select(int64_t dim, int64_t index) const { return eagre::select(*this, dim, index); }
Tensor Tensor::diagonal(int64_t offset, int64_t dim1, int64_t dim2) const {
  return eagre::diagonal(*this, offset, dim1, dim2);
}
Tensor Tensor::unfold(int64_t dimension, int64_t size, int64_t step) const {
  return eagre::unfold(*this, dimension, size, step);
}

}  // namespace eagre

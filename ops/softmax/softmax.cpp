#include "ops/softmax/softmax.hpp"

#include "core/dispatch.hpp"
#include "eagre/ops.hpp"
#include "kernels/loop/copy.hpp"
#include "kernels/product/conversion.hpp"
#include "kernels/reduce/softmax.hpp"
#include "ops/apply.hpp"
#include "ops/batching.hpp"
#include "ops/layout.hpp"
#include "ops/precision.hpp"
#include "ops/reduction/sum.hpp"

namespace eagre {
namespace ops {
namespace {

using core::impl;

Tensor sum_along(const Tensor& x, int64_t dim) {
  return sum_dims(x, x.dim() == 0 ? 0 : core::dim_bit(dim), 0);
}

Tensor laid_out_as(const Tensor& tensor, const Tensor& result) {
  if (impl(result).contiguous) return row_major(tensor);
  if (impl(tensor).strides == impl(result).strides) return tensor;
  Tensor copy = core::placeholder_like(tensor);
  core::allocate(copy, impl(result).strides);
  kernels::copy(copy, tensor);
  return copy;
}

kernels::SoftmaxShape shape_around(const Tensor& dense, int64_t dim) {
  const core::TensorImpl& header = impl(dense);
  if (header.numel <= 1) return {header.numel, 1, 1};
  return {header.numel / (header.sizes[dim] * header.strides[dim]), header.sizes[dim], header.strides[dim]};
}

bool batch_along_dim(Batching& batching) {
  return batching.call.inputs[0].dim() > 0 && batching.over_leading_dim(batching.shifted_dims(1));
}

// Inputs: dy and y. Attributes: those of `Softmax`.
struct SoftmaxGradient final : Primitive {
  constexpr SoftmaxGradient() : Primitive("softmax_gradient", {.layout = Layout::RowMajor}) {}

  void infer(const Call& call, Outputs outputs) const override {
    outputs[0] = core::placeholder_like(call.inputs[1]);
  }

  void compute(const Call& call, Outputs outputs) const override {
    const Tensor& dx = outputs[0];
    allocate_like(dx, lent_model(call.inputs[1]));
    if (is_half(dx.dtype()))
      return kernels::convert(
          dx, apply<SoftmaxGradient>(call.attributes, widened(call.inputs[0]), widened(call.inputs[1])));
    const Tensor dy = laid_out_as(call.inputs[0], dx);
    const Tensor y = laid_out_as(call.inputs[1], dx);
    core::visit_float(name(), impl(dx).dtype, [&]<class T>() {
      kernels::softmax_gradient(core::data<T>(dx), core::data<T>(dy), core::data<T>(y),
                                shape_around(dx, call.attributes[0]), call.attributes[1] != 0);
    });
  }

  void gradient(const Backward& backward) const override {
    const int64_t dim = backward.attributes[0];
    const Tensor& d = backward.dy();
    const Tensor& dy = backward.inputs[0];
    const Tensor& y = backward.inputs[1];
    if (backward.attributes[1] != 0) {
      const Tensor weighted = d * exp(y);
      if (backward.wants(0)) backward.set(0, d - sum_along(weighted, dim));
      if (backward.wants(1)) backward.set(1, weighted * -sum_along(dy, dim));
    } else {
      if (backward.wants(0)) backward.set(0, softmax_gradient(d, y, dim));
      if (backward.wants(1)) backward.set(1, softmax_second_gradient(d, dy, y, dim));
    }
  }

  bool batch(Batching& batching) const override { return batch_along_dim(batching); }
};

// Attributes: the dimension, and whether the result is the logarithm.
struct Softmax final : Primitive {
  constexpr Softmax() : Primitive("softmax", {.layout = Layout::RowMajor}) {}

  void compute(const Call& call, Outputs outputs) const override {
    const Tensor& y = outputs[0];
    allocate_like(y, lent_model(call.inputs[0]));
    // Widening here rather than in the public op leaves a 16-bit result to be saved.
    if (is_half(y.dtype()))
      return kernels::convert(y, apply<Softmax>(call.attributes, widened(call.inputs[0])));
    const Tensor x = laid_out_as(call.inputs[0], y);
    core::visit_float(name(), impl(y).dtype, [&]<class T>() {
      kernels::softmax(core::data<T>(y), core::data<T>(x), shape_around(y, call.attributes[0]),
                       call.attributes[1] != 0);
    });
  }

  void gradient(const Backward& backward) const override {
    backward.set(0, apply<SoftmaxGradient>(backward.attributes, backward.dy(), backward.y()));
  }

  bool batch(Batching& batching) const override { return batch_along_dim(batching); }
};

// Long distributions, too few of them side by side to fill a vector: they are faster transposed.
bool has_narrow_columns(const Tensor& x, int64_t dim) {
  constexpr int64_t kLanes = 8;
  if (dim >= x.dim() - 1 || x.size(dim) < kLanes) return false;
  const int64_t inner = core::product(x.sizes().slice(dim + 1));
  return inner > 1 && inner < kLanes;
}

Tensor normalize_along(std::string_view op, const Tensor& x, int64_t dim, std::optional<Dtype> dtype,
                       bool is_log) {
  check_softmax_dtype(op, dtype.value_or(x.dtype()));
  dim = core::wrap_dim(op, dim, x.dim());
  const Tensor scores = dtype ? to(x, *dtype) : x;
  if (!has_narrow_columns(scores, dim)) return apply<Softmax>({dim, int64_t{is_log}}, scores);
  return contiguous(
      transpose(apply<Softmax>({x.dim() - 1, int64_t{is_log}}, transpose(scores, dim, -1)), dim, -1));
}

}  // namespace

Tensor softmax_gradient(const Tensor& dy, const Tensor& y, int64_t dim) {
  return apply<SoftmaxGradient>({dim, 0}, dy, y);
}

Tensor softmax_second_gradient(const Tensor& d, const Tensor& dy, const Tensor& y, int64_t dim) {
  return d * (dy - sum_along(dy * y, dim)) - dy * sum_along(d * y, dim);
}

void check_softmax_dtype(std::string_view op, Dtype dtype) {
  if (!is_floating_point(dtype)) core::fail_dtype(op, dtype);
}

}  // namespace ops

Tensor softmax(const Tensor& self, int64_t dim, std::optional<Dtype> dtype) {
  return ops::normalize_along("softmax", self, dim, dtype, false);
}

Tensor log_softmax(const Tensor& self, int64_t dim, std::optional<Dtype> dtype) {
  return ops::normalize_along("log_softmax", self, dim, dtype, true);
}

Tensor Tensor::softmax(int64_t dim, std::optional<Dtype> dtype) const {
  return eagre::softmax(*this, dim, dtype);
}
Tensor Tensor::log_softmax(int64_t dim, std::optional<Dtype> dtype) const {
  return eagre::log_softmax(*this, dim, dtype);
}

}  // namespace eagre

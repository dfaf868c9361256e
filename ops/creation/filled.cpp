// Blank tensors, and those that hold one value.
#include "eagre/ops.hpp"
#include "kernels/loop/copy.hpp"
#include "ops/apply.hpp"
#include "ops/fill_value.hpp"
#include "ops/options.hpp"
#include "ops/shape/shape.hpp"

namespace eagre {
namespace ops {
namespace {

// Inputs: the sizes, and a 0-d value. A further shape tells `vmap` whose samples the result belongs with.
struct Full final : Primitive {
  constexpr Full() : Primitive("full", {.rule = Rule::None}) {}

  void infer(const Call& call, Outputs outputs) const override {
    outputs[0] = core::placeholder(core::ints_of(call.inputs[0]), call.inputs[1].dtype(), name());
  }
  void compute(const Call& call, Outputs outputs) const override {
    core::allocate(outputs[0]);
    kernels::copy(outputs[0], call.inputs[1]);
  }
};

}  // namespace

Tensor full_of(const Tensor& shape, Scalar value, Dtype dtype) {
  return apply<Full>({}, shape, checked_constant("full", value, dtype));
}

}  // namespace ops

Tensor empty(IntArrayRef size, TensorOptions options) {
  return ops::with_options(core::new_tensor(size, options.dtype()), options);
}

Tensor empty_strided(IntArrayRef size, IntArrayRef stride, TensorOptions options) {
  core::checked_span("empty_strided", size, stride);
  Tensor tensor = core::placeholder(size, options.dtype());
  core::allocate(tensor, stride);
  return ops::with_options(std::move(tensor), options);
}

Tensor full(IntArrayRef size, Scalar fill_value, TensorOptions options) {
  const Dtype dtype = options.dtype_or(fill_value.is_floating_point() ? kFloat32
                                       : fill_value.is_complex()      ? kComplex64
                                                                      : fill_value.dtype());
  return ops::with_options(ops::full_of(core::ints(size), fill_value, dtype), options);
}

Tensor full_like(const Tensor& self, Scalar fill_value, TensorOptions options) {
  return ops::with_options(ops::full_of(ops::shape_of(self), fill_value, options.dtype_or(self.dtype())),
                           options);
}

Tensor zeros(IntArrayRef size, TensorOptions options) { return full(size, 0.0, options); }
Tensor ones(IntArrayRef size, TensorOptions options) { return full(size, 1.0, options); }
Tensor zeros_like(const Tensor& self, TensorOptions options) { return full_like(self, 0, options); }
Tensor ones_like(const Tensor& self, TensorOptions options) { return full_like(self, 1, options); }
Tensor empty_like(const Tensor& self, TensorOptions options) { return self.new_empty(self.sizes(), options); }

Tensor Tensor::new_empty(IntArrayRef size, TensorOptions options) const {
  if (!core::has_data(*this)) return new_zeros(size, options);
  return empty(size, options.dtype(options.dtype_or(dtype())));
}

Tensor Tensor::new_full(IntArrayRef size, Scalar fill_value, TensorOptions options) const {
  options = options.dtype(options.dtype_or(dtype()));
  if (core::has_data(*this)) return full(size, fill_value, options);
  const Tensor value = ops::checked_constant("full", fill_value, options.dtype());
  return ops::with_options(ops::apply<ops::Full>({}, core::ints(size), value, ops::shape_of(*this)), options);
}

Tensor scalar_tensor(Scalar value, TensorOptions options) {
  return ops::with_options(ops::checked_constant("scalar_tensor", value, options.dtype()), options);
}

Tensor Tensor::new_zeros(IntArrayRef size, TensorOptions options) const { return new_full(size, 0, options); }
Tensor Tensor::new_ones(IntArrayRef size, TensorOptions options) const { return new_full(size, 1, options); }

}  // namespace eagre

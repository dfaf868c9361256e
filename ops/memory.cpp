// Tensors and memory: blank and filled tensors, copies, detached aliases, and the way in from and out to C++
// data.
#include "ops/memory.hpp"

#include "core/memory/pin.hpp"
#include "eagre/ops.hpp"
#include "kernels/loop/copy.hpp"
#include "kernels/loop/packings.hpp"
#include "ops/apply.hpp"
#include "ops/batching.hpp"
#include "ops/fill_value.hpp"
#include "ops/layout.hpp"
#include "ops/options.hpp"
#include "ops/shape/shape.hpp"
#include "ops/traced.hpp"
#include "ops/watcher.hpp"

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

template <Layout Order>
struct Clone final : Primitive {
  constexpr Clone() : Primitive(Order == Layout::RowMajor ? "contiguous" : "clone", {.layout = Order}) {}

  void compute(const Call& call, Outputs outputs) const override {
    allocate_like(outputs[0], Order == Layout::RowMajor ? nullptr : layout_model(call.inputs, outputs[0]));
    kernels::copy(outputs[0], call.inputs[0]);
  }
  void gradient(const Backward& backward) const override { backward.set(0, backward.dy()); }
  bool batch(Batching& batching) const override { return batching.over_leading_dim(); }
};

struct Detach final : Primitive {
  constexpr Detach() : Primitive("stop_gradient", {.rule = Rule::None, .view = true}) {}

  void compute(const Call& call, Outputs outputs) const override {
    core::share_memory(outputs[0], call.inputs[0], call.inputs[0].strides());
  }
  bool batch(Batching& batching) const override { return batching.over_leading_dim(); }
};

void require_values(std::string_view op, const Tensor& tensor) {
  if (is_traced(tensor)) {
    fail(op,
         "the value of a traced tensor is not known yet in jit, and differs between samples in vmap; use "
         "where, or branch and loop on it with cond, switch_layer, while_loop or scan");
  }
  tell_of_read(tensor, Reading::Raw);
}

}  // namespace

const Primitive& stop_gradient_primitive() { return kPrimitive<Detach>; }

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
  const Dtype dtype = options.dtype_or(fill_value.is_floating_point() ? kFloat32 : fill_value.dtype());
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

Tensor from_blob(void* data, IntArrayRef sizes, IntArrayRef strides, Deleter deleter, TensorOptions options) {
  const size_t width = element_size(options.dtype());
  const size_t bytes = static_cast<size_t>(core::checked_span("from_blob", sizes, strides)) * width;
  if (data == nullptr && bytes > 0) fail("from_blob", "the pointer is null");
  if (reinterpret_cast<uintptr_t>(data) % width != 0)
    fail("from_blob", "the pointer is not aligned for ", options.dtype());
  const Tensor memory = core::placeholder({}, options.dtype());
  core::impl(memory).storage =
      core::Storage::borrow(data, bytes, deleter ? std::shared_ptr<void>(data, std::move(deleter)) : nullptr);
  core::impl(memory).data = static_cast<std::byte*>(data);
  return ops::with_options(core::alias(memory, sizes, strides), options);
}

Tensor from_blob(void* data, IntArrayRef sizes, Deleter deleter, TensorOptions options) {
  core::checked_product("from_blob", sizes);
  return from_blob(data, sizes, core::contiguous_strides(sizes), std::move(deleter), options);
}

Tensor from_blob(void* data, IntArrayRef sizes, IntArrayRef strides, TensorOptions options) {
  return from_blob(data, sizes, strides, Deleter(), options);
}

Tensor from_blob(void* data, IntArrayRef sizes, TensorOptions options) {
  return from_blob(data, sizes, Deleter(), options);
}

Tensor clone(const Tensor& self) { return ops::apply<ops::Clone<ir::Layout::LikeInputs>>({}, self); }
Tensor contiguous(const Tensor& self) {
  return self.is_contiguous() ? self : ops::apply<ops::Clone<ir::Layout::RowMajor>>({}, self);
}
Tensor Tensor::detach() const { return ops::apply<ops::Detach>({}, *this); }

Scalar Tensor::item() const {
  ops::require_values("item", *this);
  if (numel() != 1) fail("item", "expected a tensor of one element, got shape ", sizes());
  if (!impl_->is_concealed) return core::read_element(impl_->data, impl_->dtype);
  return eagre::clone(core::alias(*this)).item();
}

void* Tensor::transient_data() const {
  if (!core::has_data(*this)) ops::require_values("data_ptr", *this);
  core::Pin::leave(*impl_->storage);
  return impl_->data_as<void>();
}

void* Tensor::data_ptr() const {
  void* const address = transient_data();
  bool is_lent = false;
  ops::Watcher::tell_all([&](ops::Watcher& watcher) {
    watcher.before_read(*this, ops::Reading::Raw);
    is_lent = is_lent || watcher.lends(*this);
  });
  is_lent ? kernels::never_pack(*impl_->storage) : impl_->storage->expose();
  return address;
}

void* Tensor::checked_data(Dtype expected) const {
  if (dtype() != expected)
    fail("data_ptr", "the tensor holds ", dtype(), ", not ", expected, "; convert it with to()");
  return data_ptr();
}

void Tensor::export_to(void* destination, Dtype dtype) const {
  ops::require_values("to_vector", *this);
  kernels::copy_unrevealed(from_blob(destination, sizes(), dtype), eagre::to(core::alias(*this), dtype));
}

Tensor Tensor::clone() const { return eagre::clone(*this); }
Tensor Tensor::contiguous() const { return eagre::contiguous(*this); }
Tensor Tensor::new_zeros(IntArrayRef size, TensorOptions options) const { return new_full(size, 0, options); }
Tensor Tensor::new_ones(IntArrayRef size, TensorOptions options) const { return new_full(size, 1, options); }

}  // namespace eagre

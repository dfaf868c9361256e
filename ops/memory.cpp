// Tensors and memory: copies, detached aliases, and the way in from and out to C++ data.
#include "ops/memory.hpp"

#include <algorithm>

#include "core/memory/pin.hpp"
#include "eagre/ops.hpp"
#include "kernels/loop/copy.hpp"
#include "kernels/loop/packings.hpp"
#include "ops/apply.hpp"
#include "ops/batching.hpp"
#include "ops/layout.hpp"
#include "ops/options.hpp"
#include "ops/traced.hpp"
#include "ops/watcher.hpp"

namespace eagre {
namespace ops {
namespace {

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

void note_raw_read(const Tensor& tensor) {
  if (ir::Interpreter* interpreter = core::thread_state().interpreter) interpreter->note_raw_read(tensor);
}

void require_values(std::string_view op, const Tensor& tensor) {
  if (is_traced(tensor)) {
    fail(op,
         "the value of a traced tensor is not known yet in jit, and differs between samples in vmap; use "
         "where, or branch and loop on it with cond, switch_layer, while_loop or scan");
  }
  note_raw_read(tensor);
  tell_of_read(tensor, Reading::Raw);
}

}  // namespace

const Primitive& stop_gradient_primitive() { return kPrimitive<Detach>; }

}  // namespace ops

Tensor from_blob(void* data, IntArrayRef sizes, IntArrayRef strides, Deleter deleter, TensorOptions options) {
  const size_t width = element_size(options.dtype());
  const size_t bytes = static_cast<size_t>(core::checked_span("from_blob", sizes, strides)) * width;
  if (data == nullptr && bytes > 0) fail("from_blob", "the pointer is null");
  if (reinterpret_cast<uintptr_t>(data) % std::min(width, alignof(uint64_t)) != 0)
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
  ops::note_raw_read(*this);
  core::Pin::leave(*impl_->storage);
  return impl_->data_as<void>();
}

void* Tensor::data_ptr() const {
  void* const address = transient_data();
  if (const ir::Interpreter* trace = core::thread_state().trace) trace->before_raw_access(*this);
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

}  // namespace eagre

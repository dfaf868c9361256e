#include "core/tensor_impl.hpp"

#include <algorithm>

#include "core/complex.hpp"
#include "core/failure.hpp"
#include "core/memory/allocator.hpp"

namespace eagre {

void Tensor::retain() const noexcept { impl_->retain(); }

[[gnu::flatten]] void Tensor::release() noexcept {
  if (!impl_->release()) return;
  impl_->~TensorImpl();
  core::free_block(impl_, sizeof(core::TensorImpl));
}

namespace core {
namespace {

void set_storage(TensorImpl& header, Ref<Storage> storage, std::byte* first) {
  header.storage = std::move(storage);
  header.data = first;
}

void share_storage(TensorImpl& header, const TensorImpl& source, int64_t byte_offset = 0) {
  set_storage(header, source.storage, source.data + byte_offset);
  header.is_concealed = source.is_concealed;
}

void set_new_storage(TensorImpl& header, int64_t elements) {
  header.storage = Storage::allocate(static_cast<size_t>(elements) * element_size(header.dtype));
  header.data = header.storage->data();
}

void set_strides(TensorImpl& header, IntArrayRef strides) {
  header.strides.assign(strides);
  header.contiguous = is_contiguous(header.sizes, strides);
}

}  // namespace

template <class... Arguments>
Tensor TensorImpl::make(Arguments&&... arguments) {
  Tensor tensor;
  tensor.impl_ = new (allocate_block(sizeof(TensorImpl))) TensorImpl(std::forward<Arguments>(arguments)...);
  return tensor;
}

void TensorImpl::reveal() const {
  if (storage->hidden_order) storage->hidden_order->reveal(*storage);
}

void fail_undefined() {
  fail("Tensor", "the tensor is undefined: it was default-constructed, moved from, or is an absent gradient");
}

Tensor placeholder(IntArrayRef sizes, Dtype dtype, std::string_view op) {
  Tensor tensor = TensorImpl::make(ValueKind::Array, dtype);
  impl(tensor).numel = checked_product(op, sizes);
  impl(tensor).sizes.append(sizes);
  return tensor;
}

Tensor placeholder_like(const Tensor& tensor) { return placeholder_like(tensor, impl(tensor).dtype); }

Tensor placeholder_like(const Tensor& tensor, Dtype dtype) { return TensorImpl::make(impl(tensor), dtype); }

void allocate(const Tensor& tensor) {
  TensorImpl& header = impl(tensor);
  int64_t* const strides = header.strides.overwrite(header.sizes.size());
  int64_t stride = 1;
  for (size_t d = header.sizes.size(); d-- > 0; stride *= std::max<int64_t>(header.sizes[d], 1))
    strides[d] = stride;
  set_new_storage(header, header.numel);
}

void allocate(const Tensor& tensor, IntArrayRef strides) {
  TensorImpl& header = impl(tensor);
  set_strides(header, strides);
  set_new_storage(header, span_of(header.sizes, strides));
}

void share_memory(const Tensor& tensor, const Tensor& source, IntArrayRef strides, int64_t offset) {
  const TensorImpl& from = impl(source);
  set_strides(impl(tensor), strides);
  share_storage(impl(tensor), from, offset * static_cast<int64_t>(element_size(from.dtype)));
}

Tensor new_tensor(IntArrayRef sizes, Dtype dtype) {
  Tensor tensor = placeholder(sizes, dtype);
  allocate(tensor);
  return tensor;
}

Tensor tensor_on(Storage& storage, IntArrayRef sizes, Dtype dtype) {
  Tensor tensor = placeholder(sizes, dtype);
  set_strides(impl(tensor), contiguous_strides(sizes));
  set_storage(impl(tensor), Ref<Storage>::share(&storage), storage.data());
  return tensor;
}

Tensor alias(const Tensor& tensor) { return TensorImpl::make(impl(tensor), impl(tensor).storage); }

Tensor alias_of_result(const Tensor& result) {
  const TensorImpl& header = impl(result);
  if (!header.has_one_owner() || !header.storage->has_one_owner()) return alias(result);
  header.storage->retain_privately();
  return TensorImpl::make(header, Ref<Storage>::adopt(header.storage.get()));
}

Tensor alias(const Tensor& tensor, IntArrayRef sizes, IntArrayRef strides, int64_t offset) {
  Tensor result = placeholder(sizes, impl(tensor).dtype);
  share_memory(result, tensor, strides, offset);
  return result;
}

void adopt_memory(const Tensor& tensor, const Tensor& source) {
  TensorImpl& header = impl(tensor);
  const TensorImpl& from = impl(source);
  header.derivation = {};
  header.dtype = from.dtype;
  header.numel = from.numel;
  header.sizes = from.sizes;
  header.strides = from.strides;
  header.contiguous = from.contiguous;
  share_storage(header, from);
}

Tensor constant(Scalar value, Dtype dtype) {
  Tensor tensor = TensorImpl::make(ValueKind::Array, dtype);
  impl(tensor).numel = 1;
  set_new_storage(impl(tensor), 1);
  write_element(impl(tensor).data, dtype, value);
  return tensor;
}

Scalar read_element(const std::byte* address, Dtype dtype) {
  if (is_complex(dtype))
    return visit_complex(dtype, [&]<class T>() -> Scalar { return *reinterpret_cast<const T*>(address); });
  return visit_any(dtype, [&]<class T>() -> Scalar {
    using Plain = std::conditional_t<std::is_arithmetic_v<T>, T, float>;
    return convert<Plain>(*reinterpret_cast<const T*>(address));
  });
}

Tensor ints(IntArrayRef values) {
  Tensor value = TensorImpl::make(ValueKind::Ints, kInt64);
  impl(value).sizes.append(values);
  return value;
}

Tensor box(std::shared_ptr<void> object) {
  Tensor value = TensorImpl::make(ValueKind::Box, kUInt8);
  auto* address = static_cast<std::byte*>(object.get());
  set_storage(impl(value), Storage::borrow(address, 0, std::move(object)), address);
  return value;
}

}  // namespace core
}  // namespace eagre

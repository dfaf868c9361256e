#include "kernels/product/conversion.hpp"

#include "core/span.hpp"
#include "core/tensor_impl.hpp"
#include "kernels/fused/tile_program.hpp"
#include "kernels/loop/packings.hpp"
#include "kernels/simd/half_runs.hpp"

namespace eagre::kernels {
namespace {

using core::impl;

core::Shape dense_strides(const core::TensorImpl& model) {
  return model.contiguous
             ? core::contiguous_strides(model.sizes)
             : core::strides_in_order(model.sizes, core::memory_order(model.sizes, model.strides));
}

// A matrix and its transpose have the same key, and no other kind of packing has a negative number first.
core::SmallVector<int64_t, 12> key_of(const Tensor& weight, Dtype dtype) {
  const core::TensorImpl& header = impl(weight);
  core::SmallVector<int64_t, 12> key{-static_cast<int64_t>(dtype), weight.storage_offset()};
  for (const int64_t dim : core::memory_order(header.sizes, header.strides)) {
    if (header.sizes[dim] != 1) key.append({header.sizes[dim], header.strides[dim]});
  }
  return key;
}

}  // namespace

void convert(const Tensor& destination, const Tensor& source) {
  const Tensor* const input = &source;
  run_element_kernel(conversion_loop(source.dtype(), destination.dtype()), {&input, 1}, destination);
}

Tensor memory_like(const Tensor& model, Dtype dtype) {
  Tensor result = core::placeholder_like(model, dtype);
  core::allocate(result, dense_strides(impl(model)));
  return result;
}

Tensor wide_copy(const Tensor& source) {
  if (!source.defined()) return source;
  Tensor result = memory_like(source, kFloat32);
  convert(result, source);
  return result;
}

Tensor rounded_weight(const Tensor& weight, Dtype dtype) {
  if (!weight.defined() || weight.dtype() == dtype) return weight;
  const core::TensorImpl& header = impl(weight);
  const auto tensor_in = [&](core::Storage& copy) {
    return core::alias(core::tensor_on(copy, header.numel, dtype), header.sizes, dense_strides(header));
  };
  const auto pack = [&](core::Storage& copy) {
    const core::Span span([&](core::Activity& activity) {
      activity.name = "(round weight)";
      activity.bytes = static_cast<int64_t>(weight.nbytes() + copy.bytes());
    });
    convert(tensor_in(copy), weight);
  };
  // Elements in a hidden order may move, which no version tells of.
  core::Storage* const memory = header.storage->hidden_order ? nullptr : header.storage.get();
  const int64_t bytes = header.numel * static_cast<int64_t>(element_size(dtype));
  return tensor_in(*lasting_packing({memory, key_of(weight, dtype), bytes, pack}));
}

}  // namespace eagre::kernels

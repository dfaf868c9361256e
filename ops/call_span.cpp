#include "ops/call_span.hpp"

#include "core/tensor_impl.hpp"
#include "ops/shape/shape.hpp"

namespace eagre::ops {

int64_t bytes_touched(const Tensor& value) {
  const core::TensorImpl* header = core::TensorImpl::of(value);
  if (header == nullptr || header->kind != core::ValueKind::Array || header->numel == 0) return 0;
  int64_t elements = header->numel;
  for (size_t dim = 0; header->storage && dim < header->sizes.size(); ++dim) {
    if (header->strides[dim] == 0) elements /= header->sizes[dim];
  }
  return elements * value.element_size();
}

int64_t bytes_touched(ir::Inputs values) {
  int64_t bytes = 0;
  for (size_t i = 0; i < values.size(); ++i) bytes += bytes_touched(values[i]);
  return bytes;
}

void describe_call(const ir::Call& call, ir::Outputs outputs, core::Activity& activity) {
  activity.name = call.primitive.name();
  activity.flops = call.primitive.flops(call);
  if (call.primitive.traits().view || &call.primitive == &shape_of_primitive()) return;
  activity.bytes = bytes_touched(call.inputs);
  for (const Tensor& output : outputs) activity.bytes += bytes_touched(output);
}

void describe_write(std::string_view op, ir::Inputs sources, const Tensor& target, core::Activity& activity) {
  activity.name = op;
  activity.bytes = bytes_touched(sources) + bytes_touched(target);
}

}  // namespace eagre::ops

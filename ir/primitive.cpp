#include "ir/primitive.hpp"

#include "core/failure.hpp"
#include "core/tensor_impl.hpp"

namespace eagre::ir {

std::vector<Tensor> Inputs::vec() const {
  std::vector<Tensor> tensors(count_);
  for (size_t i = 0; i < count_; ++i) tensors[i] = *items_[i];
  return tensors;
}

void Primitive::infer(const Call& call, Outputs outputs) const {
  outputs[0] = core::placeholder_like(call.inputs[0]);
}

void Primitive::gradient(const Backward& /*backward*/) const {
  fail(name(),
       "a gradient is needed here, but this op has no gradient rule; detach its result or its inputs");
}

bool Primitive::batch(Batching& /*batching*/) const { return false; }

int64_t Primitive::flops(const Call& /*call*/) const { return 0; }

void Primitive::accumulate(const Call& /*call*/, const Tensor& /*sum*/) const {
  fail(name(), "this op cannot add its result to a sum in place");
}

ElementKernel Primitive::element_kernel(Dtype /*input*/, IntArrayRef /*attributes*/) const { return nullptr; }

}  // namespace eagre::ir

#include "engine/record/gradient_sum.hpp"

#include "core/tensor_impl.hpp"
#include "eagre/ops.hpp"

namespace eagre::engine {

Tensor add_gradients(Tensor a, Tensor b) {
  if (!a.defined() || !b.defined()) return a.defined() ? std::move(a) : std::move(b);
  return std::move(a) + std::move(b);
}

Tensor as_private(Tensor gradient) {
  const core::TensorImpl& header = core::impl(gradient);
  const bool is_private = header.storage && !header.history && core::is_sole_owner(gradient) &&
                          header.storage->bytes() == gradient.nbytes() &&
                          (header.contiguous || core::is_dense(header.sizes, header.strides));
  return is_private ? std::move(gradient) : clone(gradient);
}

}  // namespace eagre::engine

#include "engine/custom/custom_rule.hpp"

#include "core/failure.hpp"
#include "core/tensor_impl.hpp"
#include "eagre/ops/creation.hpp"

namespace eagre::engine {

using core::impl;

// NOLINTNEXTLINE(performance-unnecessary-value-param): only a handle that is given up can be the sole one.
Tensor unshared(std::string_view op, Tensor result) {
  if (!result.defined()) fail(op, "forward returned an undefined tensor");
  const bool is_fresh = core::has_data(result) && core::is_sole_owner(result) && !result.requires_grad();
  if (!is_fresh) return clone(result);
  // A kernel that filled it through its address has given the tensor up.
  impl(result).storage->is_exposed = false;
  impl(result).storage->forget_derived();
  return core::alias(result);
}

void set_checked(std::string_view op, const ir::Backward& backward, TensorList inputs,
                 std::vector<Tensor> gradients) {
  if (gradients.size() != inputs.size())
    fail(op, "the gradient rule returned ", gradients.size(), " gradients for ", inputs.size(), " inputs");
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!backward.wants(i) || !gradients[i].defined()) continue;
    const core::TensorImpl& gradient = impl(gradients[i]);
    if (gradient.dtype != impl(inputs[i]).dtype || !(gradient.sizes == impl(inputs[i]).sizes)) {
      fail(op, "the gradient rule returned ", gradient.dtype, gradient.sizes, " for input ", i, ", which is ",
           impl(inputs[i]).dtype, impl(inputs[i]).sizes);
    }
    backward.set(i, std::move(gradients[i]));
  }
}

}  // namespace eagre::engine

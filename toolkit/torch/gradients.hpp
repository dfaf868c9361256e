#pragma once

#include "eagre/jit.hpp"
#include "eagre/ops/creation.hpp"
#include "eagre_torch/check.hpp"

namespace torch::detail {

/// What `zero_grad` does to one parameter.
inline void clear_gradient(const Tensor& parameter, bool set_to_none) {
  if (eagre::is_tracing()) fail("zero_grad", "it would run only while it is traced; call it outside jit");
  Tensor& gradient = parameter.mutable_grad();
  if (gradient.defined()) gradient = set_to_none ? Tensor() : eagre::zeros_like(gradient);
}

}  // namespace torch::detail

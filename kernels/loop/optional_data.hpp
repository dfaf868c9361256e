#pragma once

#include "core/tensor_impl.hpp"

namespace eagre::kernels {

/// The first element of an optional operand, such as a bias, or null if it was left out.
template <class T>
const T* data_or_null(const Tensor& tensor) {
  return tensor.defined() ? core::data<T>(tensor) : nullptr;
}

}  // namespace eagre::kernels

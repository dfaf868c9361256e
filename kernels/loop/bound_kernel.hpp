// Kernels whose sizes, strides and loops are settled, and that lack only addresses.
#pragma once

#include <cstddef>
#include <functional>

#include "eagre/tensor.hpp"

namespace eagre::core {
class Storage;
}

namespace eagre::kernels {

/// `addresses` has the first element of each input and then of each result. If the second input lies in a
/// storage that outlasts the call, that is `weight`, where a product may keep a packed copy.
using BoundKernel = std::function<void(std::byte* const* addresses, core::Storage* weight)>;

/// Copies from and to tensors with the strides of these, which have one dtype. `source` is broadcast.
BoundKernel bind_copy(const Tensor& source, const Tensor& destination);

}  // namespace eagre::kernels

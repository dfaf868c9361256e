#pragma once

#include <iosfwd>
#include <string>

#include "eagre/tensor.hpp"

namespace eagre {

/// The text that PyTorch prints, such as `tensor([1.5000, 2.0000])`. Large tensors are abbreviated.
std::string to_string(const Tensor& tensor);
std::ostream& operator<<(std::ostream& stream, const Tensor& tensor);

}  // namespace eagre

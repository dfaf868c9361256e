// Saved values in memory that the program can write without a version to show it: that of `from_blob`, and
// any whose address has been handed out.
#pragma once

#include <memory>

#include "eagre/tensor.hpp"

namespace eagre::engine {

/// What an exposed tensor holds now. Records share one copy for as long as that stays the same, so a matrix
/// that each step of a loop reads is copied once.
std::shared_ptr<const Tensor> copy_of_exposed(const Tensor& tensor);

/// What a value held when it was saved, if its memory has been exposed only since.
Tensor before_exposure(const Tensor& saved);

}  // namespace eagre::engine

// The IDX format, in which MNIST and its relatives are published.
#pragma once

#include <string>

#include "eagre/tensor.hpp"

namespace eagre::io {

/// Reads an IDX file, plain or gzipped. Signed 8-bit and 16-bit elements become int32.
Tensor read_idx(const std::string& path);

}  // namespace eagre::io

// NumPy's .npy and .npz formats.
#pragma once

#include <string>

#include "eagre/io/tensor_map.hpp"

namespace eagre::io {

/// Reads what `numpy.save` wrote, as a row-major tensor. An integer type that Eagre lacks becomes int32 or
/// int64.
Tensor read_npy(const std::string& path);
/// Reads what `numpy.savez` or `numpy.savez_compressed` wrote.
TensorMap read_npz(const std::string& path);

/// Writes for `numpy.load`, which has no bfloat16. If a write fails, the previous file stays whole.
void write_npy(const std::string& path, const Tensor& tensor);
void write_npz(const std::string& path, const TensorMap& tensors);

}  // namespace eagre::io

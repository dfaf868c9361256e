// The safetensors format, in which weights move to and from Python.
#pragma once

#include <map>
#include <string>

#include "eagre/io/tensor_map.hpp"

namespace eagre::io {

/// Named tensors, and notes about them.
struct TensorFile {
  TensorMap tensors;
  std::map<std::string, std::string> metadata = {};
};

/// Reads every tensor into memory of its own. An integer type that Eagre lacks becomes int32 or int64.
TensorFile read_safetensors(const std::string& path);

/// Writes tensors of any layout. If the write fails or is cut short, the previous file stays whole.
void write_safetensors(const std::string& path, const TensorFile& file);

}  // namespace eagre::io

// What the readers of files with several tensors return.
#pragma once

#include <map>
#include <string>

#include "eagre/tensor.hpp"

namespace eagre::io {

/// Tensors by name, and the names of a file's other members, such as arrays of text or of 8-bit floats.
struct TensorMap : std::map<std::string, Tensor> {
  using map::map;
  TensorMap(map tensors) : map(std::move(tensors)) {}

  /// Throws an `Error` that says why, if the member is unreadable or absent.
  const Tensor& at(const std::string& name) const;
  Tensor& at(const std::string& name);

  /// Why each member that no tensor can hold was left out. Writers refuse a map until this is cleared.
  std::map<std::string, std::string> unreadable;
};

}  // namespace eagre::io

// Whether two listings compute the same.
#pragma once

#include <optional>
#include <string>

#include "eagre/listing.hpp"

#pragma GCC visibility push(hidden)
namespace eagre::onnx {

/// Equal only for tensors with the same dtype, shape and elements.
std::string key_of(const Tensor& tensor);

/// Nothing, if the outputs are certainly equal for all inputs. Otherwise, where `actual` first departs.
std::optional<std::string> difference(const eagre::detail::Listing& expected,
                                      const eagre::detail::Listing& actual);

}  // namespace eagre::onnx
#pragma GCC visibility pop

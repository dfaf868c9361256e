// Tensors as cases describe them: building an input, and comparing a result.
#pragma once

#include <optional>
#include <string>

#include "conformance/value.hpp"
#include "eagre/tensor.hpp"

namespace conformance {

eagre::Dtype parse_dtype(const Value& name);

/// A leaf with the described values and layout. The gaps of a layout hold a value that spoils any result.
eagre::Tensor build_input(const Value& description);

/// How `actual` first differs from `expected`, if it does.
std::optional<std::string> first_mismatch(const eagre::Tensor& actual, const Value& expected,
                                          const Value& tolerance);

}  // namespace conformance

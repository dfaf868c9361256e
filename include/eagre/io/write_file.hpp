// Atomic writing, for the components that are libraries of their own.
#pragma once

#include <string>
#include <string_view>

#include "eagre/tensor/array_ref.hpp"

namespace eagre::detail {

/// Writes `pieces` to a file that takes the place of `path` only once it is whole. Errors name `op`.
void write_file(std::string_view op, const std::string& path, ArrayRef<std::string_view> pieces);

}  // namespace eagre::detail

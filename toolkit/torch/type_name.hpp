#pragma once

#include <string>
#include <typeinfo>

namespace torch::detail {

/// The name of a type as C++ spells it.
std::string name_of(const std::type_info& type);

}  // namespace torch::detail

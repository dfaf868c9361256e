#pragma once

#include "toolkit/distributed/failure.hpp"

#pragma GCC visibility push(hidden)
namespace eagre::onnx {

using distributed::text;

inline constexpr std::string_view kOp = "onnx::save";

template <class... Parts>
[[noreturn, gnu::cold]] void refuse(const Parts&... parts) {
  distributed::refuse(kOp, parts...);
}

/// What follows a message about an op in `cell`.
inline std::string in_cell(const std::string& cell) { return cell.empty() ? "" : " (in " + cell + ")"; }

}  // namespace eagre::onnx
#pragma GCC visibility pop

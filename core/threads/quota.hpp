// The share of the processor that Linux's control groups, and so containers, allow this process.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace eagre::core {

/// The tightest quota in cores, rounded up, if there is one. `/proc` and `/sys` are read below `root`.
std::optional<int64_t> quota_cores(const std::string& root = "");

}  // namespace eagre::core

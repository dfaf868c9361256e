#pragma once

#include <optional>
#include <string>

#include "conformance/value.hpp"

namespace conformance {

/// Runs a case several times, so that the later runs go through cached plans.
/// Returns one line on the first thing that went wrong, or nothing if the case passes.
std::optional<std::string> replay(const Value& test_case);

}  // namespace conformance

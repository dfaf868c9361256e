#pragma once

#include <optional>
#include <string>

#include "conformance/value.hpp"

namespace conformance {

/// Runs a case several times, so that the later runs go through cached plans.
/// Returns one line on the first thing that went wrong, or nothing if the case passes.
std::optional<std::string> replay(const Value& test_case);

/// Whether a case only computes values and gradients, with shapes that do not depend on values.
bool can_jit(const Value& test_case);

/// As `replay`, with all of the steps in one jitted function. If the gradients are those of inputs, it is
/// then run again with the ops jitted and the gradients taken outside.
std::optional<std::string> replay_jitted(const Value& test_case);

}  // namespace conformance

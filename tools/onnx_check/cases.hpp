#pragma once

#include "pytorch_check/cases.hpp"

namespace pytorch_check {

/// Functions for the ops and the control flow that no module uses. They have no twins, and `call` is a title.
std::vector<Case> export_cases();

}  // namespace pytorch_check

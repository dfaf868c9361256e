// The independent branches of a plan whose sizes are known, as the tasks that may run them side by side.
#pragma once

#include "engine/plan/plan.hpp"

namespace eagre::engine {

/// Sorts the steps of `plan`, and the nodes that they were made from, into strands, unless they do better in
/// a row.
void divide_into_strands(Plan& plan, std::vector<const ir::Node*>& sources);

}  // namespace eagre::engine

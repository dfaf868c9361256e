// The independent branches of a plan whose sizes are known, as the tasks that may run them side by side.
#pragma once

#include "engine/plan/plan.hpp"

namespace eagre::engine {

/// Divides the steps of `plan`, which were made from `sources`. Empty if they do better in a row.
std::vector<Strand> find_strands(const Plan& plan, ArrayRef<const ir::Node*> sources);

}  // namespace eagre::engine

// The segments that were compiled last, from which `explain` tells why another one has no plan.
#pragma once

#include <string>

#include "engine/backward/segment.hpp"

namespace eagre::engine {

/// Why the cache has no plan for `segment`, in a clause. If it `was_compiled` since, why it had none then.
std::string reason_for_miss(const Segment& segment, bool was_compiled);

}  // namespace eagre::engine

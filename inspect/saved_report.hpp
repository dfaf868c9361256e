#pragma once

#include <string>

#include "engine/backward/schedule.hpp"

namespace eagre::engine {

/// The part of `explain` that lists the saved tensors, the largest first.
std::string saved_report(const Schedule& schedule);

}  // namespace eagre::engine

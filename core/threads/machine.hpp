// What this process may use of the machine. Thresholds and work splits derive from these.
#pragma once

#include <cstdint>

namespace eagre::core {

/// The cores that CPU affinity and the container's quota allow.
int available_cores();

/// The sizes of one core's data caches, in bytes.
int64_t level1_cache_bytes();
int64_t level2_cache_bytes();

}  // namespace eagre::core

#include "core/threads/machine.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>

#include "core/threads/quota.hpp"

namespace eagre::core {
namespace {

int64_t reported_or(int name, int64_t typical) {
  const int64_t bytes = sysconf(name);
  return bytes > 0 ? bytes : typical;
}

}  // namespace

int available_cores() {
  cpu_set_t allowed;
  const int64_t cores = sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ? CPU_COUNT(&allowed)
                                                                             : sysconf(_SC_NPROCESSORS_ONLN);
  return static_cast<int>(std::max<int64_t>(1, std::min(cores, quota_cores().value_or(cores))));
}

int64_t level1_cache_bytes() {
  static const int64_t bytes = reported_or(_SC_LEVEL1_DCACHE_SIZE, int64_t{32} << 10U);
  return bytes;
}

int64_t level2_cache_bytes() {
  static const int64_t bytes = reported_or(_SC_LEVEL2_CACHE_SIZE, int64_t{512} << 10U);
  return bytes;
}

}  // namespace eagre::core

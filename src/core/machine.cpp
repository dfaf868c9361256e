#include "core/machine.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <fstream>
#include <string>

#include "core/shape.hpp"

namespace eagre::core {
namespace {

int64_t cores_of_quota(int64_t quota, int64_t period) {
  return quota > 0 && period > 0 ? ceil_div(quota, period) : INT_MAX;
}

// Version 2 of cgroups: the tightest limit from this process's group up to the root. "max" reads as no quota.
int64_t unified_quota() {
  std::ifstream groups("/proc/self/cgroup");
  std::string group;
  for (std::string line; std::getline(groups, line);) {
    if (line.starts_with("0::")) group = line.substr(3);
  }
  int64_t cores = INT_MAX;
  while (true) {
    int64_t quota = 0;
    int64_t period = 0;
    std::ifstream("/sys/fs/cgroup" + group + "/cpu.max") >> quota >> period;
    cores = std::min(cores, cores_of_quota(quota, period));
    const size_t slash = group.rfind('/');
    if (slash == std::string::npos) return cores;
    group.resize(slash);
  }
}

int64_t legacy_quota() {
  int64_t quota = 0;
  int64_t period = 0;
  std::ifstream("/sys/fs/cgroup/cpu/cpu.cfs_quota_us") >> quota;
  std::ifstream("/sys/fs/cgroup/cpu/cpu.cfs_period_us") >> period;
  return cores_of_quota(quota, period);
}

int64_t reported_or(int name, int64_t typical) {
  const int64_t bytes = sysconf(name);
  return bytes > 0 ? bytes : typical;
}

}  // namespace

int available_cores() {
  cpu_set_t allowed;
  const int64_t cores = sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ? CPU_COUNT(&allowed)
                                                                             : sysconf(_SC_NPROCESSORS_ONLN);
  return static_cast<int>(std::max<int64_t>(1, std::min({cores, unified_quota(), legacy_quota()})));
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

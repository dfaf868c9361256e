#include "core/threads/quota.hpp"

#include <fstream>

#include "core/shape.hpp"

namespace eagre::core {
namespace {

// The microseconds that a group may run for in each period. No quota is written "max" or -1.
struct Quota {
  int64_t time = 0;
  int64_t period = 0;
};

Quota version1_quota(const std::string& folder) {
  Quota quota;
  std::ifstream(folder + "/cpu.cfs_quota_us") >> quota.time;
  std::ifstream(folder + "/cpu.cfs_period_us") >> quota.period;
  return quota;
}

Quota version2_quota(const std::string& folder) {
  Quota quota;
  std::ifstream(folder + "/cpu.max") >> quota.time >> quota.period;
  return quota;
}

}  // namespace

std::optional<int64_t> quota_cores(const std::string& root) {
  std::optional<int64_t> tightest;
  // A group is bound by every group above it. In a container the top one may be all that is mounted.
  const auto climb = [&](const std::string& mount, std::string group, Quota (*read)(const std::string&)) {
    while (true) {
      if (const Quota quota = read(mount + group); quota.time > 0 && quota.period > 0) {
        const int64_t cores = ceil_div(quota.time, quota.period);
        if (!tightest || cores < *tightest) tightest = cores;
      }
      const size_t slash = group.rfind('/');
      if (slash == std::string::npos) return;
      group.resize(slash);
    }
  };

  // A line is "number:controllers:group". Version 2 names no controllers.
  std::ifstream lines(root + "/proc/self/cgroup");
  std::string controllers;
  std::string group;
  while (std::getline(lines, group, ':') && std::getline(lines, controllers, ':') &&
         std::getline(lines, group)) {
    if (controllers.empty()) {
      climb(root + "/sys/fs/cgroup", group, version2_quota);
    } else if (("," + controllers + ",").find(",cpu,") != std::string::npos) {
      climb(root + "/sys/fs/cgroup/cpu", group, version1_quota);
    }
  }
  return tightest;
}

}  // namespace eagre::core

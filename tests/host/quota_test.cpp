#include "core/threads/quota.hpp"

#include <filesystem>
#include <map>
#include <string>

#include "support/catch.hpp"
#include "support/files.hpp"

namespace {

// The quota of a process in `groups`, given the files below /sys/fs/cgroup; 0 for none.
int64_t quota_with(const std::string& groups, const std::map<std::string, std::string>& files) {
  const testing::TemporaryFolder root;
  const auto write = [&](const std::string& name, const std::string& text) {
    std::filesystem::create_directories(std::filesystem::path(root / name).parent_path());
    root.write(name, text);
  };
  write("proc/self/cgroup", groups);
  for (const auto& [name, text] : files) write("sys/fs/cgroup/" + name, text);
  return eagre::core::quota_cores(root / "").value_or(0);
}

}  // namespace

TEST_CASE("a version 2 quota is the tightest of the group and those above it, rounded up") {
  CHECK(quota_with("0::/\n", {{"cpu.max", "150000 100000\n"}}) == 2);
  CHECK(quota_with("0::/\n", {{"cpu.max", "1000 100000\n"}}) == 1);
  CHECK(quota_with("0::/pod/job\n", {{"cpu.max", "max 100000\n"},
                                     {"pod/cpu.max", "300000 100000\n"},
                                     {"pod/job/cpu.max", "800000 100000\n"},
                                     {"other/cpu.max", "100000 100000\n"}}) == 3);
}

TEST_CASE("a version 1 quota is found on a host, and in a container that mounts only its own group") {
  const std::string groups = "5:cpuset:/other\n4:cpu,cpuacct:/job\n0::/\n";
  for (const std::string folder : {"cpu/job/", "cpu/"}) {
    CHECK(quota_with(groups, {{folder + "cpu.cfs_quota_us", "200000\n"},
                              {folder + "cpu.cfs_period_us", "50000\n"},
                              {"cpu/other/cpu.cfs_quota_us", "50000\n"},
                              {"cpu/other/cpu.cfs_period_us", "50000\n"}}) == 4);
  }
}

TEST_CASE("unlimited, missing and unreadable quotas do not count") {
  CHECK(quota_with("0::/\n", {{"cpu.max", "max 100000\n"}}) == 0);
  CHECK(quota_with("0::/\n", {{"cpu.max", "100000 0\n"}}) == 0);
  CHECK(quota_with("1:cpu:/\n", {{"cpu/cpu.cfs_quota_us", "-1\n"}, {"cpu/cpu.cfs_period_us", "100000\n"}}) ==
        0);
  CHECK(quota_with("0::/job\n", {}) == 0);
  CHECK(quota_with("nonsense", {}) == 0);
}

// The limits of control groups, read from trees that are laid out as the kernel's are.

#include <catch2/catch.hpp>
#include <map>

#include <triode/support/files.hpp>

#include "../../backends/runtime/cgroups.hpp"

namespace {

using triode::runtime::ControlGroups;

/// The processors and the bytes.
std::pair<double, double> limits_in(const std::map<std::string, std::string>& files) {
  const triode::TemporaryFolder root;
  for (const auto& [path, text] : files) {
    std::filesystem::create_directories(std::filesystem::path(root.path() + path).parent_path());
    triode::write_file(root.path() + path, text);
  }
  const ControlGroups groups(root.path());
  return {groups.processors(), groups.memory()};
}

constexpr auto unified_mount = "30 23 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw\n";

TEST_CASE("a job's step is bound by the groups above it") {
  CHECK(limits_in({{"/proc/self/mountinfo", unified_mount},
                   {"/proc/self/cgroup", "0::/job_7/step_0\n"},
                   {"/sys/fs/cgroup/job_7/cpu.max", "250000 100000\n"},
                   {"/sys/fs/cgroup/job_7/memory.max", "4096\n"},
                   {"/sys/fs/cgroup/job_7/step_0/cpu.max", "max 100000\n"},
                   {"/sys/fs/cgroup/job_7/step_0/memory.max", "max\n"},
                   {"/sys/fs/cgroup/job_8/memory.max", "1\n"}}) == std::pair(2.5, 4096.0));
}

TEST_CASE("a container of version 1 sees only its own group") {
  CHECK(limits_in(
            {{"/proc/self/mountinfo",
              "1 0 0:1 /docker/c /sys/fs/cgroup/cpu,cpuacct ro - cgroup cgroup rw,cpu,cpuacct\n"
              "2 0 0:2 /docker/c /sys/fs/cgroup/memory ro - cgroup cgroup rw,memory\n"},
             {"/proc/self/cgroup", "5:cpuset:/\n4:cpu,cpuacct:/docker/c\n3:memory:/docker/c\n"},
             {"/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000\n"},
             {"/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n"},
             {"/sys/fs/cgroup/memory/memory.limit_in_bytes", "8192\n"}}) == std::pair(0.5, 8192.0));
}

TEST_CASE("without limits, or without control groups, nothing is bound") {
  const std::pair<double, double> unbound(INFINITY, INFINITY);
  CHECK(limits_in({}) == unbound);
  CHECK(limits_in({{"/proc/self/mountinfo", "1 0 0:1 / /c rw - cgroup cgroup rw,cpu\n"},
                   {"/proc/self/cgroup", "1:cpu:/\n"},
                   {"/c/cpu.cfs_quota_us", "-1\n"},
                   {"/c/cpu.cfs_period_us", "100000\n"}}) == unbound);
}

}  // namespace

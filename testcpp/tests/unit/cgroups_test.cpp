#include <gemmlab/cpus.h>
#include <gtest/gtest.h>

#include "scratch.h"

namespace gemmlab {
namespace {

// One folder stands both for where the groups are mounted and for /proc/self.
int quota_in(const Scratch& folder) { return cpu_quota(folder.path.c_str(), folder.path.c_str()); }

TEST(Cgroups, TheTightestQuotaAroundTheProcessBinds) {
  const Scratch folder;
  folder.write("cgroup", "0::/slurm/job:7/task\n");
  folder.write("slurm/job:7/task/cpu.max", "max 100000\n");
  folder.write("slurm/job_8/cpu.max", "100000 100000\n");
  EXPECT_EQ(quota_in(folder), kMaxThreads);
  folder.write("cpu.max", "800000 100000\n");
  EXPECT_EQ(quota_in(folder), 8);
  folder.write("slurm/job:7/cpu.max", "250000 100000\n");
  EXPECT_EQ(quota_in(folder), 3);
  folder.write("slurm/job:7/task/cpu.max", "400000 100000\n");
  EXPECT_EQ(quota_in(folder), 3);
  folder.write("slurm/job:7/task/cpu.max", "50000 100000\n");
  EXPECT_EQ(quota_in(folder), 1);
}

TEST(Cgroups, Version1HasAGroupForEachController) {
  const Scratch folder;
  folder.write("cgroup", "5:cpuset:/other\n4:cpuacct,cpu:/user/job\n1:name=systemd:/other\n0::/\n");
  for (const auto& [group, quota] : {std::pair("cpu", "-1"), {"cpu/other", "100"}, {"cpu/user/job", "200"}}) {
    folder.write(group + std::string("/cpu.cfs_quota_us"), quota);
    folder.write(group + std::string("/cpu.cfs_period_us"), "100");
  }
  EXPECT_EQ(quota_in(folder), 2);
}

// Without a namespace, a container is told its group's name on the host, and has that group as its root.
TEST(Cgroups, AGroupThatIsNotMountedLeavesTheRootsQuota) {
  const Scratch folder;
  folder.write("cpu.max", "200000 100000\n");
  for (const std::string& text :
       {std::string("0::/docker/4f2a"), {}, {"0::"}, "0::/" + std::string(5000, 'x')}) {
    folder.write("cgroup", text);
    EXPECT_EQ(quota_in(folder), 2) << text;
  }
}

}  // namespace
}  // namespace gemmlab

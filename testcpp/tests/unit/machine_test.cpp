#include <gemmlab/caches.h>
#include <gemmlab/cpus.h>
#include <gtest/gtest.h>

#include "scratch.h"

namespace gemmlab {
namespace {

TEST(Machine, ReadsTheDataCachesAndKeepsDefaultsForTheRest) {
  const Scratch folder;
  int index = 0;
  for (const auto& [level, type, size] : {std::tuple("1\n", "Data\n", "48K\n"),
                                          {"1\n", "Instruction\n", "64K\n"},
                                          {"2\n", "Unified\n", "2048K\n"}}) {
    const std::string entry = "index" + std::to_string(index++);
    folder.write(entry + "/level", level);
    folder.write(entry + "/type", type);
    folder.write(entry + "/size", size);
  }
  folder.write("index0/ways_of_associativity", "12\n");
  const Caches caches = read_caches(folder.path.c_str());
  EXPECT_EQ(caches.l1, 48 << 10);
  EXPECT_EQ(caches.l2, 2 << 20);
  EXPECT_EQ(caches.l1_ways, 12);
  EXPECT_EQ(caches.l2_ways, Caches().l2_ways);
  EXPECT_EQ(caches.l3, Caches().l3);
}

TEST(Machine, ReadsBothKindsOfCpuQuota) {
  const Scratch v2, v1;
  v2.write("cpu.max", "max 100000\n");
  EXPECT_EQ(cpu_quota(v2.path.c_str()), kMaxThreads);
  v2.write("cpu.max", "250000 100000\n");
  EXPECT_EQ(cpu_quota(v2.path.c_str()), 3);

  v1.write("cpu/cpu.cfs_period_us", "100000\n");
  v1.write("cpu/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(cpu_quota(v1.path.c_str()), kMaxThreads);
  v1.write("cpu/cpu.cfs_quota_us", "50000\n");
  EXPECT_EQ(cpu_quota(v1.path.c_str()), 1);
}

#ifdef __linux__
TEST(Machine, HonoursTheAffinityMask) {
  int cpus = 0;
  std::thread([&] {
    cpu_set_t one{};
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    cpus = usable_cpus();
  }).join();
  EXPECT_EQ(cpus, 1);
}
#endif

}  // namespace
}  // namespace gemmlab

// Which processor this is, and how many threads can really run at once. The library and ./test_gemm must
// agree.
#pragma once

#include <gemmlab/system_file.h>
#include <sched.h>
#include <sys/utsname.h>

#include <algorithm>
#include <fstream>
#include <string>
#include <thread>

namespace gemmlab {

constexpr int kMaxThreads = 1024;

// The CPUs that a container's quota pays for, under either version of Linux's control groups.
inline int cpu_quota(const char* cgroup = "/sys/fs/cgroup") {
  const SystemFile version_2(cgroup, "cpu.max");
  long quota = version_2.number(), period = version_2.number(1);
  if (quota == 0) {
    quota = SystemFile(cgroup, "cpu/cpu.cfs_quota_us").number();
    period = SystemFile(cgroup, "cpu/cpu.cfs_period_us").number();
  }
  if (quota <= 0 || period <= 0) return kMaxThreads;
  return static_cast<int>(std::min<long>((quota + period - 1) / period, kMaxThreads));
}

inline std::string processor_name() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    if (line.rfind("model name", 0) == 0) return line.substr(std::min(line.find(':') + 2, line.size()));
  }
  utsname system{};
  uname(&system);
  return system.machine;
}

inline int usable_cpus() {
  int cpus = static_cast<int>(std::thread::hardware_concurrency());
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) cpus = CPU_COUNT(&allowed);
#endif
  return std::clamp(cpus, 1, cpu_quota());
}

}  // namespace gemmlab

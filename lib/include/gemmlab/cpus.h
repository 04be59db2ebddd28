// Which processor this is, and how many threads can really run at once. The library and ./test_gemm must
// agree.
#pragma once

#include <sched.h>
#include <sys/utsname.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <string>
#include <thread>

namespace gemmlab {

constexpr int kMaxThreads = 1024;

// The CPUs that a container's quota pays for, under either version of Linux's control groups.
inline int cpu_quota(const std::string& cgroup = "/sys/fs/cgroup") {
  double quota = 0, period = 0;
  if (!(std::ifstream(cgroup + "/cpu.max") >> quota >> period)) {
    std::ifstream(cgroup + "/cpu/cpu.cfs_quota_us") >> quota;
    std::ifstream(cgroup + "/cpu/cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? static_cast<int>(std::ceil(quota / period)) : kMaxThreads;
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
  return std::clamp(std::min(cpus, cpu_quota()), 1, kMaxThreads);
}

}  // namespace gemmlab

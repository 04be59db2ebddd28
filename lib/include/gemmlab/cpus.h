// Which processor this is, and how many threads can really run at once. The library and ./test_gemm must
// agree.
#pragma once

#include <gemmlab/cgroups.h>
#include <sched.h>
#include <sys/utsname.h>

#include <algorithm>
#include <fstream>
#include <string>
#include <thread>

#ifdef __APPLE__
#include <sys/sysctl.h>
#endif

namespace gemmlab {

constexpr int kMaxThreads = 1024;

// The CPUs that the tightest quota pays for.
inline int cpu_quota(const char* mount = Cgroups().mount, const char* process = Cgroups().process) {
  const Cgroups cgroups{mount, process};
  long cpus = kMaxThreads;
  const auto obey = [&](long quota, long period) {
    if (quota > 0 && period > 0) cpus = std::min(cpus, (quota + period - 1) / period);
  };
  cgroups.for_each("", [&](const char* group) {
    const SystemFile limit(group, "cpu.max");
    obey(limit.number(), limit.number(1));
  });
  cgroups.for_each("cpu", [&](const char* group) {
    obey(SystemFile(group, "cpu.cfs_quota_us").number(), SystemFile(group, "cpu.cfs_period_us").number());
  });
  return static_cast<int>(cpus);
}

inline std::string processor_name() {
#ifdef __APPLE__
  char brand[128] = "";
  std::size_t size = sizeof brand - 1;
  if (sysctlbyname("machdep.cpu.brand_string", brand, &size, nullptr, 0) == 0) return brand;
#endif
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

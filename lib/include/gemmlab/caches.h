// The data caches of one core. The library and ./test_gemm must agree on them.
#pragma once

#include <gemmlab/system_file.h>

#include <cstdio>

#ifdef __APPLE__
#include <sys/sysctl.h>
#endif

namespace gemmlab {

// The defaults are modest ones, for a system that does not tell.
struct Caches {
  long l1 = 32 << 10, l2 = 512 << 10, l3 = 8 << 20;  // in bytes
  long l1_ways = 8, l2_ways = 8;
};

// `folder` is laid out as Linux's /sys/devices/system/cpu/cpu0/cache.
inline Caches read_caches(const char* folder) {
  Caches caches;
  for (int index = 0;; ++index) {
    const auto file = [&](const char* property) {
      char name[64];
      std::snprintf(name, sizeof name, "index%d/%s", index, property);
      return SystemFile(folder, name);
    };
    const long level = file("level").number();
    if (level == 0) return caches;
    const long kibibytes = file("size").number(), ways = file("ways_of_associativity").number();
    if (file("type").starts_with("Instruction") || kibibytes <= 0 || level > 3) continue;
    (level == 1 ? caches.l1 : level == 2 ? caches.l2 : caches.l3) = kibibytes << 10;
    if (level < 3 && ways > 0) (level == 1 ? caches.l1_ways : caches.l2_ways) = ways;
  }
}

inline Caches this_cores_caches() {
#ifdef __APPLE__
  Caches caches;
  std::size_t size = sizeof(long);
  sysctlbyname("hw.l1dcachesize", &caches.l1, &size, nullptr, 0);
  sysctlbyname("hw.l2cachesize", &caches.l2, &size, nullptr, 0);
  return caches;
#else
  // sysconf will not do: it knows no cache on Arm, and on AMD it adds up the L3s of the whole package.
  return read_caches("/sys/devices/system/cpu/cpu0/cache");
#endif
}

}  // namespace gemmlab

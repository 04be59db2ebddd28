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
    if (file("type").text().starts_with("Instruction") || kibibytes <= 0 || level > 3) continue;
    (level == 1 ? caches.l1 : level == 2 ? caches.l2 : caches.l3) = kibibytes << 10;
    if (level < 3 && ways > 0) (level == 1 ? caches.l1_ways : caches.l2_ways) = ways;
  }
}

inline Caches this_cores_caches() {
#ifdef __APPLE__
  const auto setting = [](const char* name, long otherwise) {
    long value = 0;
    std::size_t size = sizeof value;
    return sysctlbyname(name, &value, &size, nullptr, 0) == 0 && value > 0 ? value : otherwise;
  };
  // Level 0 is the performance cores. The plain names, which older systems have alone, give the slow cores'.
  Caches caches;
  caches.l1 = setting("hw.perflevel0.l1dcachesize", setting("hw.l1dcachesize", caches.l1));
  caches.l2 = setting("hw.perflevel0.l2cachesize", setting("hw.l2cachesize", caches.l2));
#ifdef __aarch64__
  // Several cores share an L2, and there is no L3. So a core's share stands for its L2, and the whole for L3.
  caches.l3 = caches.l2;
  caches.l2 /= setting("hw.perflevel0.cpusperl2", 4);
#else
  caches.l3 = setting("hw.l3cachesize", caches.l3);
#endif
  return caches;
#else
  // sysconf will not do: it knows no cache on Arm, and on AMD it adds up the L3s of the whole package.
  return read_caches("/sys/devices/system/cpu/cpu0/cache");
#endif
}

}  // namespace gemmlab

// The data caches of one core, in bytes.
#pragma once

#include <unistd.h>

namespace lab {

// The defaults are modest ones, for a system that does not tell.
struct Caches {
  long l1 = 32 << 10, l2 = 512 << 10, l3 = 8 << 20;
  long l1_ways = 8, l2_ways = 8;
};

inline Caches this_cores_caches() {
#ifdef _SC_LEVEL1_DCACHE_SIZE
  const Caches told{sysconf(_SC_LEVEL1_DCACHE_SIZE), sysconf(_SC_LEVEL2_CACHE_SIZE),
                    sysconf(_SC_LEVEL3_CACHE_SIZE), sysconf(_SC_LEVEL1_DCACHE_ASSOC),
                    sysconf(_SC_LEVEL2_CACHE_ASSOC)};
  if (told.l1 > 0 && told.l2 > 0 && told.l1_ways > 0 && told.l2_ways > 0) return told;
#endif
  return {};
}

}  // namespace lab

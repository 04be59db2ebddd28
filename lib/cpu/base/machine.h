// What the library learns about the machine, once.
#pragma once

#include <gemmlab/matrix.h>

#include <algorithm>

namespace gemmlab {

// In bytes. The defaults are modest ones, for a system that does not tell.
struct Caches {
  Index l1 = Index{32} << 10, l2 = Index{512} << 10, l3 = Index{8} << 20;

  // More data than this comes from memory, or from an L3 that many cores share and that is hardly faster.
  static constexpr Index kMostNear = Index{16} << 20;
  Index near() const { return std::min(l3 / 2, kMostNear); }
};

const Caches& machine_caches();

// `folder` is laid out as Linux's /sys/devices/system/cpu/cpu0/cache.
Caches read_caches(const char* folder);

}  // namespace gemmlab

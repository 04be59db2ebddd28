#include "machine.h"

#include <gemmlab/system_file.h>

#include <cstdio>

#include "once.h"

#ifdef __APPLE__
#include <sys/sysctl.h>
#endif

namespace gemmlab {
namespace {

Caches find_caches() {
#ifdef __APPLE__
  Caches caches;
  std::size_t size = sizeof(Index);
  sysctlbyname("hw.l1dcachesize", &caches.l1, &size, nullptr, 0);
  sysctlbyname("hw.l2cachesize", &caches.l2, &size, nullptr, 0);
  return caches;
#else
  // Not sysconf: it knows no cache on Arm, and on AMD it adds up the L3s of the whole package.
  return read_caches("/sys/devices/system/cpu/cpu0/cache");
#endif
}

}  // namespace

Caches read_caches(const char* folder) {
  Caches caches;
  for (int index = 0;; ++index) {
    const auto file = [&](const char* property) {
      char name[64];
      std::snprintf(name, sizeof name, "index%d/%s", index, property);
      return SystemFile(folder, name);
    };
    const Index level = file("level").number(), kibibytes = file("size").number();
    if (level == 0) return caches;
    if (file("type").starts_with("Instruction") || kibibytes <= 0 || level > 3) continue;
    (level == 1 ? caches.l1 : level == 2 ? caches.l2 : caches.l3) = kibibytes << 10;
  }
}

const Caches& machine_caches() {
  static constinit Once<Caches> caches;
  return caches.get(find_caches);
}

}  // namespace gemmlab

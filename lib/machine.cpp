#include "machine.h"

#include <gemmlab/cpus.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "affinity.h"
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

int default_threads() {
  for (const char* name : {"GEMMLAB_NUM_THREADS", "OMP_NUM_THREADS"}) {
    const char* text = std::getenv(name);
    const long count = text ? std::strtol(text, nullptr, 10) : 0;
    if (count > 0) return static_cast<int>(std::min<long>(count, kMaxThreads));
  }
  return std::clamp(ProcessCpus().count(), 1, cpu_quota());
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

const Machine& this_machine() {
  static constinit Once<Machine> machine;
  return machine.get([] { return Machine{find_caches(), default_threads()}; });
}

int allowed_threads(int asked) { return asked > 0 ? std::min(asked, kMaxThreads) : this_machine().threads; }

}  // namespace gemmlab

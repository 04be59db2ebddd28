#include "machine.h"

#include <gemmlab/cpus.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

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
  return usable_cpus();
}

}  // namespace

Caches read_caches(const std::string& folder) {
  Caches caches;
  for (int index = 0;; ++index) {
    const std::string entry = folder + "/index" + std::to_string(index);
    int level = 0;
    std::string type;
    Index kibibytes = 0;
    if (!(std::ifstream(entry + "/level") >> level)) return caches;
    std::ifstream(entry + "/type") >> type;
    std::ifstream(entry + "/size") >> kibibytes;
    if (type == "Instruction" || kibibytes <= 0 || level > 3) continue;
    (level == 1 ? caches.l1 : level == 2 ? caches.l2 : caches.l3) = kibibytes << 10;
  }
}

const Machine& this_machine() {
  static const Machine machine{find_caches(), default_threads()};
  return machine;
}

int allowed_threads(int asked) { return asked > 0 ? std::min(asked, kMaxThreads) : this_machine().threads; }

}  // namespace gemmlab

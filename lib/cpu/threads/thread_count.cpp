#include "thread_count.h"

#include <gemmlab/cpus.h>

#include <algorithm>
#include <cstdlib>

#include "affinity.h"
#include "lib/cpu/base/once.h"

namespace gemmlab {
namespace {

int default_threads() {
  for (const char* name : {"GEMMLAB_NUM_THREADS", "OMP_NUM_THREADS"}) {
    const char* text = std::getenv(name);
    const long count = text ? std::strtol(text, nullptr, 10) : 0;
    if (count > 0) return static_cast<int>(std::min<long>(count, kMaxThreads));
  }
  return std::clamp(ProcessCpus().count(), 1, cpu_quota());
}

}  // namespace

int allowed_threads(int asked) {
  static constinit Once<int> by_default;
  return asked > 0 ? std::min(asked, kMaxThreads) : by_default.get(default_threads);
}

}  // namespace gemmlab

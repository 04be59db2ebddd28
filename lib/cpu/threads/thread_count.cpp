#include "thread_count.h"

#include <gemmlab/blas.h>
#include <gemmlab/cpus.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>

#include "affinity.h"
#include "lib/cpu/base/once.h"

namespace gemmlab {
namespace {

constinit std::atomic<int> set_by_program = 0;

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
  if (asked < 1) asked = set_by_program.load(std::memory_order_relaxed);
  return asked > 0 ? std::min(asked, kMaxThreads) : by_default.get(default_threads);
}

}  // namespace gemmlab

void gemmlab_set_num_threads(int count) { gemmlab::set_by_program = count; }
int gemmlab_get_num_threads() { return gemmlab::allowed_threads(0); }

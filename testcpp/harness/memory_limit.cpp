#include "memory_limit.h"

#include <unistd.h>

#include <fstream>

#include "reference.h"
#include "testcpp/plugin/text.h"

namespace lab {
namespace {

double memory_bytes() {
  double bytes = double(sysconf(_SC_PHYS_PAGES)) * double(sysconf(_SC_PAGESIZE));
  for (const char* file : {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (double limit = 0; std::ifstream(file) >> limit) bytes = std::min(bytes, limit);
  }
  return bytes;
}

}  // namespace

void require_memory_for(const Problem& problem) {
  const double needed = Reference::bytes_to_check(problem), available = 0.9 * memory_bytes();
  if (needed <= available) return;
  throw UsageError(format("size %s needs %.4g GB of memory, and this machine can spare %.1f GB",
                          problem.shape_text().c_str(), needed / 1e9, available / 1e9));
}

}  // namespace lab

#include "memory_limit.h"

#include <gemmlab/cgroups.h>
#include <unistd.h>

#include "reference.h"
#include "testcpp/plugin/text.h"

namespace lab {
namespace {

double memory_bytes() {
  double bytes = double(sysconf(_SC_PHYS_PAGES)) * double(sysconf(_SC_PAGESIZE));
  const auto obey = [&](const char* controller, const char* file) {
    gemmlab::Cgroups().for_each(controller, [&](const char* group) {
      if (const long limit = gemmlab::SystemFile(group, file).number(); limit > 0)
        bytes = std::min(bytes, double(limit));
    });
  };
  obey("", "memory.max");
  obey("memory", "memory.limit_in_bytes");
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

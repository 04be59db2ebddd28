// The grader's wrapper around make and ./test_gemm. See docs/confinement.md.
//
//   confine [OPTION VALUE]... -- COMMAND...
//
//   --addresses, --data, --file-size BYTES    limits, which hold for each process
//   --cpu-time SECONDS, --processes NUMBER
//   --calls safe                              no network, no leaving its process group, no chmod and the like
//   --read PATH, --write PATH                 if this Linux has Landlock, it can open nothing else
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <string_view>
#include <vector>

#include "require.h"

#ifdef __linux__
#include "restrictions.h"
#endif

namespace {

using lab::require;

constexpr struct {
  std::string_view option;
  int resource;
} kLimits[] = {{"--addresses", RLIMIT_AS},
               {"--data", RLIMIT_DATA},
               {"--file-size", RLIMIT_FSIZE},
               {"--cpu-time", RLIMIT_CPU},
               {"--processes", RLIMIT_NPROC}};

// A stricter limit of the system's stands. Autolab allows 100 processes.
void lower_limit(int resource, rlim_t most) {
  rlimit limit{};
  require(getrlimit(resource, &limit) == 0, "getrlimit");
  limit.rlim_cur = limit.rlim_max = std::min(most, limit.rlim_max);
  require(setrlimit(resource, &limit) == 0, "setrlimit");
}

}  // namespace

int main(int argc, char** argv) {
#ifdef __linux__
  std::vector<lab::Allowed> allowed;
#endif
  int at = 1;
  for (; at + 1 < argc && argv[at] != std::string_view("--"); at += 2) {
    const std::string_view option = argv[at];
    const char* value = argv[at + 1];
    const auto* limit = std::find_if(std::begin(kLimits), std::end(kLimits),
                                     [&](const auto& each) { return each.option == option; });
    if (limit != std::end(kLimits)) {
      lower_limit(limit->resource, std::strtoull(value, nullptr, 10));
#ifdef __linux__
    } else if (option == "--calls") {
      lab::restrict_calls();
    } else if (option == "--read" || option == "--write") {
      allowed.push_back({value, option == "--write"});
#endif
    } else {
      errno = EINVAL;
      require(false, argv[at]);
    }
  }
  errno = EINVAL;
  require(at + 1 < argc, "confine [OPTION VALUE]... -- COMMAND...");
  lower_limit(RLIMIT_CORE, 0);
#ifdef __linux__
  lab::restrict_files(allowed);
#endif
  execvp(argv[at + 1], argv + at + 1);
  require(false, argv[at + 1]);
}

// The kernel's side of a Worker: it loads the kernel, and answers calls until the harness goes away.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "arena.h"
#include "lockdown.h"

namespace lab {

// Plain bytes, since a host is sent them.
struct ServeTerms {
  int threads = 1;
  bool guarded = false, poison_gaps = true;
  std::optional<Lockdown> lockdown = {};
  RegionSizes arena_bytes = {};
  const char* arena_start = nullptr;  // in the harness, whose addresses the calls hold
};

// noexcept: an exception from a kernel must end this process, not unwind into its copy of the harness.
[[noreturn]] void serve(int socket, const std::vector<std::string>& candidates, Arena& arena,
                        const ServeTerms& terms) noexcept;

}  // namespace lab

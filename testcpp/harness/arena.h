// The memory that the harness shares with the kernels' processes: a region each for A, B and C.
#pragma once

#include <array>
#include <cstddef>

#include "problem.h"

namespace lab {

using RegionSizes = std::array<std::size_t, 3>;

// The call for a problem, with its operands' shapes and sizes but no addresses yet.
Call describe_call(const Problem& problem);

class Arena {
 public:
  // Must exist before the processes that share it are forked.
  explicit Arena(const RegionSizes& operand_bytes);
  ~Arena();
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;

  // Gives the problem's operands their addresses. It writes nothing.
  Call place(const Problem& problem) const;

  // In a kernel's process: A and B become read-only, and every page that holds no operand becomes a guard.
  void confine_to(const Call& call);
  void release();

  // The whole pages that confine_to() leaves open for an operand.
  struct Pages {
    char *begin = nullptr, *end = nullptr;
    bool operator==(const Pages&) const = default;
  };
  static Pages pages_of(const Operand& operand);

 private:
  char* memory_;
  std::size_t bytes_ = 0;
  std::array<Pages, 3> regions_, open_;
};

}  // namespace lab

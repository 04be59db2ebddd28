// The memory that the harness shares with the kernels' processes: a region each for A, B and C.
#pragma once

#include <array>
#include <cstddef>
#include <functional>

#include "problem.h"

namespace lab {

using RegionSizes = std::array<std::size_t, 3>;

// The call for a problem, with its operands' shapes and sizes but no addresses yet.
Call describe_call(const Problem& problem);

class Arena {
 public:
  // Wide enough that a stray access a few columns away still lands in it.
  static constexpr std::size_t kGuardBytes = std::size_t{16} << 20;

  // Must exist before the processes that share it are forked.
  explicit Arena(const RegionSizes& operand_bytes);
  ~Arena();
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;

  bool holds(const RegionSizes& operand_bytes) const;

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

  // Calls `visit(begin, end)` for each stretch of those pages that holds no entry.
  static void for_each_gap(const Call& call, const Operand& operand,
                           const std::function<void(char*, char*)>& visit);

 private:
  void unpoison() const;

  char* memory_;
  std::size_t bytes_ = 0;
  std::array<Pages, 3> regions_, open_;
};

}  // namespace lab

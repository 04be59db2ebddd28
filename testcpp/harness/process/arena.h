// The memory that the harness shares with the kernels' processes: a region each for A, B and C.
#pragma once

#include <array>
#include <cstddef>
#include <functional>

#include "testcpp/harness/problem/problem.h"

namespace lab {

using RegionSizes = std::array<std::size_t, 3>;

// The call for a problem, with its operands' shapes and sizes but no addresses yet.
Call describe_call(const Problem& problem);

class Arena {
 public:
  // Wide enough that a stray access a few columns away still lands in it.
  static constexpr std::size_t kGuardBytes = std::size_t{16} << 20;

  // Must exist before the processes that share it are forked. If it lies in a `file`, which it takes over,
  // another program can share it too.
  explicit Arena(const RegionSizes& operand_bytes, int file = -1);
  ~Arena();
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;

  static int new_memory_file();
  int file() const { return file_; }
  const RegionSizes& operand_bytes() const { return operand_bytes_; }
  char* start() const { return memory_; }
  std::size_t bytes() const { return bytes_; }  // with the guards

  bool holds(const RegionSizes& operand_bytes) const;

  // Gives the problem's operands their addresses. It writes nothing.
  Call place(const Problem& problem) const;

  // In a kernel's process: A and B become read-only, and every page that holds no operand becomes a guard.
  // With `poison_gaps`, the address sanitizer also reports an access between two entries.
  void confine_to(const Call& call, bool poison_gaps = true);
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

  RegionSizes operand_bytes_;
  int file_;
  bool poisoned_ = false;
  char* memory_;
  std::size_t bytes_ = 0;
  std::array<Pages, 3> regions_, open_;
};

}  // namespace lab

// The memory through which a traced kernel's threads hand their accesses to the harness, as they happen.
#pragma once

#include <atomic>
#include <cstdint>

namespace lab {

// In the environment of the kernel's process: the address of the Logs, which it inherits.
constexpr char kLogsVariable[] = "GEMMLAB_LOGS";

// A site is twice an instruction's number. One is added for all its records but the first: the other lanes
// of a gather, or the source of a copy.
constexpr std::uint32_t kFurtherRecord = 1;

struct Record {
  std::uintptr_t address;
  std::uint32_t site;
  std::uint32_t extent;  // the mask of a masked access, or the bytes of a copy
};

// One thread's ring of records.
struct Log {
  static constexpr std::uint64_t kRecords = 1 << 16;
  enum State { kFree, kInUse, kEnded };

  alignas(128) std::atomic<std::uint64_t> written;
  alignas(128) std::atomic<std::uint64_t> read;
  std::atomic<State> state;
  alignas(128) Record records[kRecords];
};

struct Logs {
  static constexpr int kMostThreads = 128;  // at once

  std::atomic<int> used;  // no log from here on has ever been in use
  Log logs[kMostThreads];
};

}  // namespace lab

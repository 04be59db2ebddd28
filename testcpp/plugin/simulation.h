// What the CUDA simulator tells the harness: the bug that it caught, or what it counted. All are plain bytes.
#pragma once

#include <array>
#include <cstdint>

namespace lab {

// The machine's name in a simulated run.
constexpr char kSimulatedGpu[] = "simulated GPU";

// An instruction's distance from the start of its plug-in. 0 stands for none.
using CodeOffset = std::uint64_t;

struct GpuBug {
  enum Kind {
    kNone,
    kReadTooEarly,   // no barrier between filling memory and another thread's reading it
    kWriteTooEarly,  // no barrier between reading it and another thread's filling it again
    kWrongFence,     // an OpenCL barrier whose flags leave out the memory that is handed over
    kTwoThreadsWrite,
    kBlocksRace,
    kStreamsRace,
    kDivergentBarrier,
    kEarlyReturn,
    kDivergentWarp,
    kMissingWait,
    kUnwrittenShared,
    kUnwrittenGlobal,
    kTileNotShared,
    kOutOfBounds,
    kOutsideTile,        // a shared variable
    kOutsideAllocation,  // whose size the host gave in bytes
    kOutsideVariable,    // of the thread's own
    kMisaligned,
    kWritesInput,
    kWrongMemory,  // the host's from the device, the device's from the host, or freed memory
    kBadLaunch,
    kBadCall,    // of the runtime, such as a copy that is longer than its buffer
    kCannotRun,  // no fault of the kernel's
    kKinds,
  } kind = kNone;

  // What happened at a source line.
  enum Role { kWhere, kRead, kWrite, kAtomic, kCopy, kWait, kBarrier, kReturn, kDeclared, kLaunch, kRoles };
  struct Place {
    Role role = kWhere;
    CodeOffset code = 0;
  };
  std::array<Place, 2> places = {};

  // If it concerns a place in or near a matrix: which of A, B and C, and how many bytes from its start.
  int matrix = -1;
  std::int64_t offset = 0;
};

enum AccessKind { kGlobalLoad, kGlobalStore, kSharedLoad, kSharedStore, kGlobalAtomic, kAccessKinds };

// A request is one instruction of one warp. Its transactions are the 32-byte sectors that it touches in
// global memory, or its wavefronts in shared memory: one, and one more for each bank conflict.
struct AccessCounts {
  std::int64_t requests = 0, transactions = 0;
  std::int64_t fewest_transactions = 0;  // that could have moved the same distinct bytes
  std::int64_t bytes = 0;                // that the lanes asked for, all added up

  void operator+=(const AccessCounts& more) {
    requests += more.requests, transactions += more.transactions;
    fewest_transactions += more.fewest_transactions, bytes += more.bytes;
  }
};

struct SiteCounts {
  CodeOffset code = 0;
  AccessKind kind = kGlobalLoad;
  AccessCounts counts = {};
};

// Of all the launches of one call.
struct LaunchCounts {
  std::int64_t launches = 0, barriers = 0;  // a barrier counts once for each block
  std::int64_t blocks = 0, threads_per_block = 0, shared_bytes_per_block = 0;  // of the largest launch
  std::int64_t tensor_multiply_adds = 0, async_copy_bytes = 0;
  // Loaded from global memory, by a thread that then reads shared memory before the barrier that hands them
  // to the block. So arithmetic hides their latency.
  std::int64_t overlapped_bytes = 0;
};

// One answer holds only so many sites. Task::kCounts asks for the next.
struct CountsPage {
  LaunchCounts launches = {};
  std::array<SiteCounts, 12> sites = {};  // those past the last have no requests
};

}  // namespace lab

// The block that is running. Blocks run one after another. Within one, each warp runs until all its lanes
// wait at a barrier or have returned, and within a warp each lane does.
#pragma once

#include "bugs.h"
#include "fibre.h"
#include "order.h"

namespace simulator {

struct Region;
struct Thread;

// What a lane brings to an operation of its warp.
struct Collective {
  using Lanes = std::array<Collective*, kLanes>;  // null for those that take no part

  enum Kind {
    kMasked,     // waits for the lanes of the mask that have not returned
    kWholeWarp,  // needs all 32, at one instruction
    kWhoever,    // takes the lanes that have come to this instruction
  } kind;
  unsigned mask;
  void (*finish)(const Lanes& lanes);  // gives each lane its result
};

// An asynchronous copy that nobody has waited for yet.
struct Copy {
  Region* region;
  char* to;
  std::size_t bytes;
  Access issue;
  std::size_t group;
  std::uint64_t shared_reads;  // that its thread had made by then
};

struct Thread {
  enum State { kRunnable, kAtBarrier, kAtCollective, kPolling, kReturned };

  // It starts afresh in each block.
  struct Progress {
    State state = kRunnable;
    const void* stopped_at = nullptr;  // the code where it waits, or where it returned
    int barrier_statement = 0;
    Collective* collective = nullptr;
    unsigned steps = 0;
    std::uint64_t shared_reads = 0;
    std::size_t commits = 0, waits = 0;
    bool used_atomic = false;
  } now;
  SharedClock clock;
  std::vector<Copy> copies;
  Fibre fibre;
  int index = 0;
  uint3 position = {};

  int lane() const { return index % kLanes; }
  void learn(const SharedClock& more);
};

// Whose turn it is. Null on the host.
inline Thread* running = nullptr;

// The running thread, for a function that only device code may call.
Thread& on_device(const void* code);

struct Block {
  // Runs all of its threads to their ends.
  void run(const std::function<void()>& thread_code);

  // Ends the running thread's turn.
  void wait(Thread::State state, const void* code);

  std::vector<Thread> threads = std::vector<Thread>(kMostThreads);
  int size = 0;
  int votes = 0, last_votes = 0;  // for the coming barrier, and for the last
  int fences = 0;                 // of the coming barrier
  const void* last_barrier_at = nullptr;
  std::uint64_t signals = 0;  // counts whatever a polling thread could be waiting for

  // Warps have met at different barriers. Cards allow that, but it is the likely cause of any race after it.
  std::optional<Bug> mismatch;

 private:
  void run_warp(int first);
  bool finish_collectives(int first, int end);
  void synchronise(int first, unsigned lanes, bool is_whole_warp);
  bool release_barrier();
  void check_for_divergence(const Thread& waiting);
  bool wake_pollers();
  void report_deadlock() const;

  Fibre scheduler_;
  std::uint64_t signals_seen_ = 0, idle_rounds_ = 0;
};

inline Block block;
extern Coordinates coordinates asm("gemmlab_coordinates");

std::string text_of(uint3 position, uint3 sides);  // "7" or "(7, 1)"
std::string thread_name(int index);                // "thread (7, 1)"

}  // namespace simulator

// Finds two accesses to one place, at least one of them a write, that nothing puts in order. It does not
// matter which of them the simulator happened to run first, so a race is found on every run.
#pragma once

#include "block.h"
#include "memory.h"

namespace simulator {

class Races {
 public:
  // If it `overlaps` the last launch, the blocks of both run in no order.
  void start_launch(bool overlaps);
  void start_block();

  // Each is called just before the running thread's access, of at most 16 bytes.
  void read(Region& region, const char* address, std::size_t bytes, const void* code);
  Access write(Region& region, const char* address, std::size_t bytes, Access::Kind kind, const void* code);
  void atomic(Region& region, const char* address, std::size_t bytes, Atomic kind, const void* code);

  void fence() { blocks_.back().has_fenced = true; }

  // The copy has been waited for, at `wait` or else by a barrier. It counts as a write at `time`.
  void land(const Copy& copy, Time time, const void* wait);

  // When a thread stops, and when all have come to a barrier or to their ends.
  void end_turn() {
    if (!doubts_.empty()) settle_doubts();
  }
  void end_interval() const;

 private:
  struct Conflict {
    const Region* region;
    const char* address;
    Access earlier, later;
    Cell cell;
  };

  // A write that leaves the value as it was harms nobody. That is known only afterwards.
  struct Doubt {
    Conflict conflict;
    std::size_t bytes;
    std::array<char, 16> before;
  };

  // It read where another thread's copy was still on its way. Whether a wait or a barrier is missing shows
  // when that thread runs.
  struct EarlyRead {
    Conflict conflict;
    std::size_t readers_waits;
  };

  struct BlockRecord {
    Time start;
    uint3 position;
    bool has_fenced = false, has_seen_flag = false;
  };

  bool is_over(const Access& earlier, const Region& region) const {
    return order.precedes(earlier, running->index, running->clock.get(), region.horizon(),
                          region.last_fence());
  }
  void remember(const Access& access, Access& slot, const Region& region) const;
  void check_read(Region& region, const char* address, std::size_t bytes, const Cell& cell,
                  const Access& access);
  void check_written(const Region& region, const char* address, std::size_t bytes, const Cell& cell,
                     const Access& access) const;
  void doubt(const Conflict& conflict, std::size_t bytes);
  void settle_doubts();
  const BlockRecord& block_of(const Access& access) const;
  bool is_handed_over(const Conflict& conflict);
  void report(const Conflict& conflict);
  Bug describe(GpuBug::Kind kind, const Conflict& conflict) const;

  std::vector<BlockRecord> blocks_;
  Time own_launch_start_ = 0;
  std::vector<Doubt> doubts_;
  std::optional<EarlyRead> early_read_;
  std::optional<Bug> race_;  // it is told at the next barrier, which may show that threads have skipped one
};

inline Races races;

}  // namespace simulator

#include "races.h"

namespace simulator {
namespace {

constexpr GpuBug::Role kRoleOfAccess[] = {GpuBug::kRead, GpuBug::kWrite, GpuBug::kAtomic, GpuBug::kCopy};
constexpr const char* kVerbOfAccess[] = {"reads", "writes", "atomically updates", "is still copying to"};

Access next_access(Access::Kind kind, const void* code) {
  unsigned& steps = running->now.steps;
  steps += steps < Access::kMostSteps;
  return {order.now, std::uint64_t(running->index), std::uint64_t(kind), steps, code};
}

// Whether the writer had just read the same place, at the instruction where `read` now reads: as in x += y.
bool is_lost_update(const Cell& cell, const Access& write, const Access& read) {
  constexpr unsigned kFewSteps = 3;
  const auto led_to_write = [&](const Access& own) {
    return own.thread == write.thread && own.code == read.code && own.time == write.time &&
           unsigned(write.step - own.step) <= kFewSteps;
  };
  return led_to_write(cell.read) || led_to_write(cell.other_read);
}

}  // namespace

void Races::start_launch(bool overlaps) {
  own_launch_start_ = ++order.now;
  if (!overlaps) order.launch_start = order.now, blocks_.clear();
  doubts_.clear();
  race_.reset();
  early_read_.reset();
}

void Races::start_block() {
  order.block_start = order.last_barrier = order.last_shared_fence = order.last_global_fence = ++order.now;
  blocks_.push_back({order.now, coordinates.block});
}

void Races::remember(const Access& access, Access& slot, const Region& region) const {
  if (is_over(slot, region)) slot = access;
}

void Races::read(Region& region, const char* address, std::size_t bytes, const void* code) {
  const Access access = next_access(Access::kRead, code);
  Cell* cell = region.cells_at(region.offset_of(address), bytes);
  for (const Cell* end = cell + (bytes >> region.cell_shift); cell < end; ++cell) {
    // Most reads are of a tile that this block wrote before its last barrier.
    const bool is_settled = cell->write.time >= order.block_start && cell->write.time < region.last_fence() &&
                            cell->write.kind != Access::kCopy && cell->atomic.time == 0;
    if (!is_settled) check_read(region, address, bytes, *cell, access);
    (is_over(cell->read, region) ? cell->read : cell->other_read) = access;
  }
}

void Races::check_read(Region& region, const char* address, std::size_t bytes, const Cell& cell,
                       const Access& access) {
  if (cell.write.kind == Access::kCopy && cell.write.time >= order.block_start) {
    const Conflict conflict{&region, address, cell.write, access, cell};
    if (cell.write.thread == access.thread) fail(describe(GpuBug::kMissingWait, conflict));
    if (!early_read_) early_read_ = {conflict, running->now.waits};
  } else if (!is_over(cell.write, region)) {
    const Conflict conflict{&region, address, cell.write, access, cell};
    if (!is_handed_over(conflict)) report(conflict);
  }
  if (!is_over(cell.atomic, region)) doubt({&region, address, cell.atomic, access, cell}, 0);
  check_written(region, address, bytes, cell, access);
}

void Races::check_written(const Region& region, const char* address, std::size_t bytes, const Cell& cell,
                          const Access& access) const {
  const bool is_shared = region.kind == Region::kShared;
  std::optional<Bug>& suspect = suspects[is_shared ? kReadUnwrittenShared : kReadUnwrittenGlobal];
  if (suspect || region.kind == Region::kOutput || cell.write.time >= region.horizon() ||
      !is_poison(address, bytes))
    return;
  suspect = {is_shared ? GpuBug::kUnwrittenShared : GpuBug::kUnwrittenGlobal,
             format("%s %s %s, which nothing has written", thread_name(access.thread).c_str(),
                    kVerbOfAccess[access.kind], region.spot(address).c_str()),
             {{kRoleOfAccess[access.kind], access.code}, {GpuBug::kDeclared, region.declared_at}}};
}

Access Races::write(Region& region, const char* address, std::size_t bytes, Access::Kind kind,
                    const void* code) {
  const Access access = next_access(kind, code);
  Cell* cell = region.cells_at(region.offset_of(address), bytes);
  for (const Cell* end = cell + (bytes >> region.cell_shift); cell < end; ++cell) {
    const bool is_on_its_way = cell->write.kind == Access::kCopy && cell->write.time >= order.block_start;
    for (const Access* earlier : {&cell->read, &cell->other_read, &cell->atomic, &cell->write}) {
      if (!is_over(*earlier, region) || (earlier == &cell->write && is_on_its_way))
        doubt({&region, address, *earlier, access, *cell}, bytes);
    }
    cell->write = access;
  }
  return access;
}

void Races::atomic(Region& region, const char* address, std::size_t bytes, Atomic kind, const void* code) {
  const Access access = next_access(Access::kAtomic, code);
  running->now.used_atomic = blocks_.back().has_seen_flag = true;
  // A loop of compare-and-swap starts with a plain read, whose value is only a guess.
  const bool guesses = kind == Atomic::kCompareAndSwap;
  if (guesses)
    std::erase_if(doubts_,
                  [&](const Doubt& doubt) { return doubt.bytes == 0 && doubt.conflict.address == address; });
  Cell* cell = region.cells_at(region.offset_of(address), bytes);
  for (const Cell* end = cell + (bytes >> region.cell_shift); cell < end; ++cell) {
    for (const Access* earlier : {&cell->write, &cell->read, &cell->other_read}) {
      if (!is_over(*earlier, region) && (earlier == &cell->write || !guesses))
        doubt({&region, address, *earlier, access, *cell}, bytes);
    }
    check_written(region, address, bytes, *cell, access);
    remember(access, cell->atomic, region);
  }
}

void Races::land(const Copy& copy, Time time, const void* wait) {
  if (early_read_ && early_read_->conflict.earlier == copy.issue && wait &&
      running->now.waits <= early_read_->readers_waits) {
    Bug bug = describe(GpuBug::kReadTooEarly, early_read_->conflict);
    bug.text += ". Each has waited, but a thread waits only for its own copies";
    bug.places.front() = {GpuBug::kWait, wait};
    fail(bug);
  }
  Cell* cell = copy.region->cells_at(copy.region->offset_of(copy.to), copy.bytes);
  for (const Cell* end = cell + (copy.bytes >> copy.region->cell_shift); cell < end; ++cell) {
    if (cell->write == copy.issue)
      cell->write = {time, copy.issue.thread, Access::kWrite, running->now.steps, copy.issue.code};
  }
}

void Races::end_interval() const {
  if (race_ && block.mismatch)
    fail({block.mismatch->kind, block.mismatch->text + ". Meanwhile " + race_->text, block.mismatch->places});
  if (race_) fail(*race_);
  if (early_read_) fail(describe(GpuBug::kMissingWait, early_read_->conflict));
}

// With no bytes to compare, it is a race unless the doubt is withdrawn.
void Races::doubt(const Conflict& conflict, std::size_t bytes) {
  if (race_ || is_handed_over(conflict)) return;
  std::memcpy(doubts_.emplace_back(Doubt{conflict, bytes, {}}).before.data(), conflict.address, bytes);
}

void Races::settle_doubts() {
  for (const auto& [conflict, bytes, before] : doubts_) {
    if (bytes == 0 || std::memcmp(before.data(), conflict.address, bytes) != 0) report(conflict);
  }
  doubts_.clear();
}

const Races::BlockRecord& Races::block_of(const Access& access) const {
  return *std::prev(std::partition_point(blocks_.begin(), blocks_.end(), [&](const BlockRecord& record) {
    return record.start <= access.time;
  }));
}

// Locks and "last block done" counters are built from a fence on one side and an atomic or a flag on the
// other. Such code gets the benefit of the doubt: which flag guards which data is not followed.
bool Races::is_handed_over(const Conflict& conflict) {
  const BlockRecord& from = block_of(conflict.earlier);
  BlockRecord& to = blocks_.back();
  if (!from.has_fenced) return false;
  if (&from == &to) return running->now.used_atomic;
  to.has_seen_flag = to.has_seen_flag || conflict.region->kind != Region::kOutput;
  return to.has_seen_flag || to.has_fenced;
}

void Races::report(const Conflict& conflict) {
  if (race_) return;
  const auto& [region, address, earlier, later, cell] = conflict;
  if (earlier.time < own_launch_start_) {
    fail({GpuBug::kStreamsRace,
          format("one kernel %s %s, and one in another stream %s it", kVerbOfAccess[earlier.kind],
                 region->spot(address).c_str(), kVerbOfAccess[later.kind]),
          {{kRoleOfAccess[earlier.kind], earlier.code}, {kRoleOfAccess[later.kind], later.code}},
          address});
  }
  if (earlier.time < order.block_start) {
    // The other block had filled the place and then read it, and now this one fills it.
    const bool is_tile = region->kind != Region::kOutput && earlier.kind == Access::kRead &&
                         cell.write.time >= block_of(earlier).start && cell.write.time < earlier.time;
    fail(describe(is_tile ? GpuBug::kTileNotShared : GpuBug::kBlocksRace, conflict));
  }
  if (earlier.time >= region->last_fence() && earlier.time < order.last_barrier) {
    race_ = describe(GpuBug::kWrongFence, conflict);
    race_->text += region->kind == Region::kShared ? ". That is shared memory" : ". That is global memory";
    race_->places.front() = {GpuBug::kBarrier, block.last_barrier_at};
    return;
  }
  const Access &read = earlier.kind == Access::kRead ? earlier : later,
               &write = &read == &earlier ? later : earlier;
  GpuBug::Kind kind = GpuBug::kTwoThreadsWrite;
  if (earlier.kind == Access::kCopy && (is_over(earlier, *region) || later.kind == Access::kRead)) {
    kind = GpuBug::kMissingWait;
  } else if (read.kind == Access::kRead && region->kind != Region::kOutput &&
             !is_lost_update(cell, write, read)) {
    // All threads run the same code, so their counts of steps tell which access was meant to come first.
    const bool was_unwritten = region->kind == Region::kShared && cell.write.time < order.block_start &&
                               cell.atomic.time < order.block_start;
    kind = write.step < read.step || was_unwritten ? GpuBug::kReadTooEarly : GpuBug::kWriteTooEarly;
  } else if (earlier.kind != later.kind &&
             (earlier.kind == Access::kAtomic || later.kind == Access::kAtomic)) {
    kind = GpuBug::kReadTooEarly;  // as when one thread clears a sum that the others add to
  }
  race_ = describe(kind, conflict);
}

// The access that was meant to come first is told first.
Bug Races::describe(GpuBug::Kind kind, const Conflict& conflict) const {
  const bool swapped = kind == GpuBug::kReadTooEarly
                           ? conflict.earlier.kind == Access::kRead
                           : kind == GpuBug::kWriteTooEarly && conflict.later.kind == Access::kRead;
  const Access &first = swapped ? conflict.later : conflict.earlier,
               &second = swapped ? conflict.earlier : conflict.later;
  const bool in_two_blocks = conflict.earlier.time < order.block_start;
  const auto who = [&](const Access& access) {
    return thread_name(access.thread) +
           (in_two_blocks ? " of block " + text_of(block_of(access).position, coordinates.grid_size) : "");
  };
  const auto verb = [&](const Access& access) {
    return kVerbOfAccess[access.kind == Access::kCopy && &access == &second ? Access::kWrite
                                                                            : Access::Kind(access.kind)];
  };
  const bool in_one_warp =
      !in_two_blocks && kind != GpuBug::kMissingWait && first.thread / kLanes == second.thread / kLanes;
  return {kind,
          format("%s %s %s, and %s %s it%s", who(first).c_str(), verb(first),
                 conflict.region->spot(conflict.address).c_str(), who(second).c_str(), verb(second),
                 in_one_warp ? " (even a warp's lanes need not keep in step)" : ""),
          {{kRoleOfAccess[first.kind], first.code}, {kRoleOfAccess[second.kind], second.code}},
          conflict.region->is_matrix() ? conflict.address : nullptr};
}

}  // namespace simulator

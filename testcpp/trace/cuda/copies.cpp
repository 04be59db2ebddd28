#include "copies.h"

#include <map>

#include "accesses.h"
#include "counter.h"
#include "races.h"

namespace simulator {
namespace {

struct PhasedBarrier {
  long expected = 0, arrived = 0;
  std::uint64_t phase = 0;  // how many are complete
  Clock gathered = Clock(block.size);
  SharedClock released = {};
  std::vector<Copy> copies = {};
};

// By address, or by PTX's number.
std::map<std::uintptr_t, PhasedBarrier> barriers;

PhasedBarrier& barrier_at(const void* address, const void* code) {
  on_device(code);
  const auto found = barriers.find(std::uintptr_t(address));
  if (found == barriers.end())
    fail({GpuBug::kUnwrittenShared,
          thread_name(running->index) + " uses a barrier that init() has not set up",
          {{GpuBug::kWhere, code}}});
  return found->second;
}

void land(const Copy& copy, Time time, const void* code) {
  races.land(copy, time, code);
  if (block.threads[copy.issue.thread].now.shared_reads > copy.shared_reads)
    counter.launches.overlapped_bytes += copy.bytes;
}

std::uint64_t arrive_at(PhasedBarrier& barrier, long count) {
  order.publish(running->index, running->clock.get(), barrier.gathered);
  ++block.signals;
  if ((barrier.arrived += count) < barrier.expected) return barrier.phase;
  for (const Copy& copy : std::exchange(barrier.copies, {})) land(copy, copy.issue.time, nullptr);
  barrier.arrived = 0;
  barrier.released = std::make_shared<Clock>(barrier.gathered);
  return barrier.phase++;
}

void wait_at(const PhasedBarrier& barrier, std::uint64_t phase, const void* code) {
  // Even the last to arrive waits a turn, so that its warp's lanes go on together.
  do {
    block.wait(Thread::kPolling, code);
  } while (barrier.phase <= phase);
  running->learn(barrier.released);
}

// With no `barrier` the copy joins the thread's next group.
void start_copy(void* to, const void* from, std::size_t bytes, std::size_t source_bytes, const void* barrier,
                const void* code) {
  Thread& thread = on_device(code);
  const Bug::Place place{GpuBug::kCopy, code};
  if (thread.fibre.holds(to))
    fail({GpuBug::kTileNotShared,
          "an asynchronous copy goes to shared memory, and this array is a thread's own",
          {place}});
  Region& target = locate(to, bytes, GpuBug::kCopy, code, true);
  if (source_bytes > 0) {
    if (std::uintptr_t(from) % bytes != 0) fail_misaligned(from, bytes, place);
    Region& source = locate(from, source_bytes, GpuBug::kRead, code, false);
    if (source.kind == Region::kShared || target.kind != Region::kShared)
      fail({GpuBug::kWrongMemory,
            "an asynchronous copy goes from global to shared memory, and this one does not",
            {place}});
    if (source.kind != Region::kInput) races.read(source, static_cast<const char*>(from), source_bytes, code);
    if (counter.is_on()) counter.add(lab::kGlobalLoad, from, bytes, code, true);
  }
  if (counter.is_on()) counter.add(lab::kSharedStore, to, bytes, code, true);
  counter.launches.async_copy_bytes += source_bytes;
  char* const bytes_to = static_cast<char*>(to);
  const Copy copy{&target,
                  bytes_to,
                  bytes,
                  races.write(target, bytes_to, bytes, Access::kCopy, code),
                  thread.now.commits,
                  thread.now.shared_reads};
  std::fill(std::copy_n(static_cast<const char*>(from), source_bytes, bytes_to), bytes_to + bytes, 0);
  if (!barrier) return thread.copies.push_back(copy);
  PhasedBarrier& done = barrier_at(barrier, code);
  done.copies.push_back(copy);
  done.gathered[thread.index] = ++order.now;
}

}  // namespace

void forget_barriers() { barriers.clear(); }

void start_barrier(const void* barrier, long threads) {
  if (on_device(CALLER).fibre.holds(barrier))
    fail({GpuBug::kTileNotShared,
          "the barrier is a thread's own variable, so the others cannot meet at it",
          {{GpuBug::kWhere, CALLER}}});
  barriers.insert_or_assign(std::uintptr_t(barrier), PhasedBarrier{threads});
}

std::uint64_t arrive(const void* barrier, long count) {
  return arrive_at(barrier_at(barrier, CALLER), count);
}
void wait_for_phase(const void* barrier, std::uint64_t phase) {
  wait_at(barrier_at(barrier, CALLER), phase, CALLER);
}

void meet_at_numbered_barrier(unsigned number, long threads, bool waits, const void* code) {
  PhasedBarrier& barrier = barriers[number];
  barrier.expected = threads;
  const std::uint64_t phase = arrive_at(barrier, 1);
  if (waits) wait_at(barrier, phase, code);
}

void copy_async(void* to, const void* from, std::size_t bytes, std::size_t source_bytes, const void* code) {
  if ((bytes != 4 && bytes != 8 && bytes != 16) || source_bytes > bytes)
    fail({GpuBug::kBadCall,
          format("an asynchronous copy has 4, 8 or 16 bytes, and this one has %zu, of which it reads %zu",
                 bytes, source_bytes),
          {{GpuBug::kCopy, code}}});
  start_copy(to, from, bytes, source_bytes, nullptr, code);
}

void copy_async(void* to, const void* from, std::size_t bytes, std::size_t source_bytes) {
  copy_async(to, from, bytes, source_bytes, CALLER);
}

void copy_range_async(void* to, const void* from, std::size_t bytes, std::size_t alignment,
                      const void* barrier) {
  for (std::size_t done = 0, piece = 0; done < bytes; done += piece) {
    const std::uintptr_t known =
        alignment > 0 ? alignment : (std::uintptr_t(to) + done) | (std::uintptr_t(from) + done);
    piece = first_piece(known, bytes - done);
    start_copy(static_cast<char*>(to) + done, static_cast<const char*>(from) + done, piece, piece, barrier,
               CALLER);
  }
}

void commit_copies() { ++on_device(CALLER).now.commits; }

// Copies that have not been committed belong to no group yet, and stay on their way.
void finish_copies(std::size_t groups_left, const void* code) {
  Thread& thread = on_device(code);
  ++thread.now.waits;
  const auto later = std::find_if(thread.copies.begin(), thread.copies.end(), [&](const Copy& copy) {
    return copy.group + groups_left >= thread.now.commits;
  });
  for (auto copy = thread.copies.begin(); copy != later; ++copy) land(*copy, order.now, code);
  thread.copies.erase(thread.copies.begin(), later);
}

void wait_for_copies(std::size_t groups_left) { finish_copies(groups_left, CALLER); }

}  // namespace simulator

#include "block.h"

#include <bit>

#include "counter.h"
#include "private_arrays.h"
#include "races.h"

namespace simulator {

Coordinates coordinates;

namespace {

constexpr std::size_t kThreadStackBytes = 512 << 10;  // a card's limit too

// A thread that finds nothing changed so often is waiting for what cannot come.
constexpr std::uint64_t kMostIdleRounds = 20'000;

const std::function<void()>* code_of_threads;

uint3 position_of(unsigned index, uint3 sides) {
  return {index % sides.x, index / sides.x % sides.y, index / sides.x / sides.y};
}

Bug::Place where_stopped(const Thread& thread) {
  return {thread.now.state == Thread::kReturned    ? GpuBug::kReturn
          : thread.now.state == Thread::kAtBarrier ? GpuBug::kBarrier
                                                   : GpuBug::kWait,
          thread.now.stopped_at};
}

Bug divergence(GpuBug::Kind kind, const Thread& waiting, const Thread& other) {
  const char* what = other.now.state != Thread::kReturned ? "waits somewhere else"
                     : other.now.stopped_at               ? "has returned"
                                                          : "has passed it by and ended";
  return {kind,
          format("%s waits for the others, but %s %s", thread_name(waiting.index).c_str(),
                 thread_name(other.index).c_str(), what),
          {where_stopped(waiting), where_stopped(other)}};
}

bool do_the_same(const Thread& one, const Thread& other) {
  if (other.now.state != Thread::kAtCollective) return false;
  const Collective &mine = *one.now.collective, &theirs = *other.now.collective;
  return mine.finish == theirs.finish && mine.mask == theirs.mask &&
         (mine.kind == Collective::kMasked || one.now.stopped_at == other.now.stopped_at);
}

}  // namespace

std::string text_of(uint3 position, uint3 sides) {
  return sides.z > 1   ? format("(%u, %u, %u)", position.x, position.y, position.z)
         : sides.y > 1 ? format("(%u, %u)", position.x, position.y)
                       : format("%u", position.x);
}

std::string thread_name(int index) {
  return "thread " + text_of(position_of(index, coordinates.block_size), coordinates.block_size);
}

Thread& on_device(const void* code) {
  if (!running)
    fail({GpuBug::kBadLaunch,
          "device code ran on the host, with no <<<grid, block>>>",
          {{GpuBug::kWhere, code}}});
  return *running;
}

void Thread::learn(const SharedClock& more) {
  if (!clock) return void(clock = more);
  auto both = std::make_shared<Clock>(*more);
  Order::merge(*clock, *both);
  clock = both;
}

void Block::run(const std::function<void()>& thread_code) {
  code_of_threads = &thread_code;
  const auto entry = [] {
    (*code_of_threads)();
    block.wait(Thread::kReturned, running->now.stopped_at);
  };
  for (int index = 0; index < size; ++index) {
    Thread& thread = threads[index];
    thread.now = {};
    thread.clock.reset();
    thread.copies.clear();
    thread.index = index;
    thread.position = position_of(index, coordinates.block_size);
    thread.fibre.restart(entry, kThreadStackBytes);
  }
  votes = 0, idle_rounds_ = 0;
  mismatch.reset();
  do {
    for (int first = 0; first < size; first += kLanes) run_warp(first);
  } while (release_barrier() || wake_pollers());
  report_deadlock();
  races.end_interval();
}

void Block::wait(Thread::State state, const void* code) {
  Thread& thread = *running;
  races.end_turn();
  counter.hand_over(thread);
  thread.now.state = state;
  thread.now.stopped_at = code;
  thread.fibre.switch_to(scheduler_);
  thread.now.stopped_at = nullptr;
}

void Block::run_warp(int first) {
  const int end = std::min(first + kLanes, size);
  do {
    for (int index = first; index < end; ++index) {
      if (threads[index].now.state != Thread::kRunnable) continue;
      running = &threads[index];
      coordinates.thread = running->position;
      ++order.now;
      scheduler_.switch_to(running->fibre);
    }
    running = nullptr;
  } while (finish_collectives(first, end));
  counter.end_warps_turn();
}

// Returns whether any was finished.
bool Block::finish_collectives(int first, int end) {
  bool any = false;
  for (int index = first; index < end; ++index) {
    const Thread& leader = threads[index];
    if (leader.now.state != Thread::kAtCollective) continue;
    const Collective& operation = *leader.now.collective;
    Collective::Lanes lanes = {};
    unsigned present = 0, alive = 0;
    for (int lane = 0; first + lane < end; ++lane) {
      const Thread& thread = threads[first + lane];
      alive |= unsigned(thread.now.state != Thread::kReturned) << lane;
      if (!do_the_same(leader, thread)) continue;
      lanes[lane] = thread.now.collective;
      present |= 1U << lane;
    }
    const unsigned needed = operation.kind == Collective::kMasked      ? operation.mask & alive
                            : operation.kind == Collective::kWholeWarp ? kAllLanes
                                                                       : present;
    if (present != needed) continue;
    operation.finish(lanes);
    if (operation.kind != Collective::kWhoever) synchronise(first, present, present == alive);
    for (int lane = 0; lane < kLanes; ++lane) {
      if (lanes[lane]) threads[first + lane].now.state = Thread::kRunnable;
    }
    any = true;
  }
  return any;
}

void Block::synchronise(int first, unsigned lanes, bool is_whole_warp) {
  const auto for_each_lane = [&](const auto& visit) {
    for (unsigned left = lanes; left != 0; left &= left - 1) visit(threads[first + std::countr_zero(left)]);
  };
  const Clock* leaders = threads[first + std::countr_zero(lanes)].clock.get();
  bool know_the_same = true;
  for_each_lane(
      [&](const Thread& thread) { know_the_same = know_the_same && thread.clock.get() == leaders; });
  if (is_whole_warp) order.last_warp_barrier[first / kLanes] = ++order.now;
  if (is_whole_warp && know_the_same) return;
  auto gathered = std::make_shared<Clock>(size);
  for_each_lane([&](const Thread& thread) { order.publish(thread.index, thread.clock.get(), *gathered); });
  for_each_lane([&](Thread& thread) { thread.clock = gathered; });
}

// Returns whether all the threads that are left were at the barrier, and there were any.
bool Block::release_barrier() {
  const Thread* waiting = nullptr;
  for (int index = size - 1; index >= 0; --index) {
    const Thread::State state = threads[index].now.state;
    if (state != Thread::kAtBarrier && state != Thread::kReturned) return false;
    if (state == Thread::kAtBarrier) waiting = &threads[index];
  }
  if (!waiting) return false;
  check_for_divergence(*waiting);
  races.end_interval();
  private_arrays.compare_threads(*waiting);
  ++counter.launches.barriers;
  order.last_barrier = ++order.now;
  if (fences & kSharedFence) order.last_shared_fence = order.now;
  if (fences & kGlobalFence) order.last_global_fence = order.now;
  last_barrier_at = waiting->now.stopped_at;
  last_votes = std::exchange(votes, 0);
  for (int index = 0; index < size; ++index) {
    Thread& thread = threads[index];
    if (thread.now.state == Thread::kAtBarrier) thread.now.state = Thread::kRunnable;
    thread.now.steps = 0;
    thread.now.used_atomic = false;
    thread.clock.reset();
  }
  return true;
}

// A card counts whole warps at a barrier, so warps may differ from each other. A warp's lanes may not.
void Block::check_for_divergence(const Thread& waiting) {
  const auto differ = [](const Thread& one, const Thread& other) {
    return one.now.state != other.now.state ||
           (one.now.state == Thread::kAtBarrier && one.now.barrier_statement != other.now.barrier_statement);
  };
  const auto bug = [](const Thread& one, const Thread& other) {
    const bool swapped = one.now.state == Thread::kReturned;
    const Thread &first = swapped ? other : one, &second = swapped ? one : other;
    const bool returned = second.now.state == Thread::kReturned && second.now.stopped_at;
    return divergence(returned ? GpuBug::kEarlyReturn : GpuBug::kDivergentBarrier, first, second);
  };
  for (int index = 0; index < size; ++index) {
    const Thread &thread = threads[index], &leader = threads[index - thread.lane()];
    if (differ(leader, thread)) fail(bug(leader, thread));
    if (mismatch || !differ(waiting, thread)) continue;
    mismatch = bug(waiting, thread);
    if (thread.now.state == Thread::kReturned && !suspects[kLeftEarly]) suspects[kLeftEarly] = mismatch;
  }
}

// Returns whether there are any that may yet get what they wait for.
bool Block::wake_pollers() {
  idle_rounds_ = std::exchange(signals_seen_, signals) == signals ? idle_rounds_ + 1 : 0;
  bool any = false;
  for (int index = 0; index < size && idle_rounds_ < kMostIdleRounds; ++index) {
    if (threads[index].now.state != Thread::kPolling) continue;
    threads[index].now.state = Thread::kRunnable;
    any = true;
  }
  return any;
}

// No thread can go on. That is right only if all have returned.
void Block::report_deadlock() const {
  const auto end = threads.begin() + size;
  const auto first_in = [&](Thread::State state) {
    return std::find_if(threads.begin(), end,
                        [=](const Thread& thread) { return thread.now.state == state; });
  };
  if (const auto polling = first_in(Thread::kPolling); polling != end) {
    if (polling->now.used_atomic)
      fail({GpuBug::kCannotRun,
            "a wait for a block that has not run yet, as blocks run one at a time",
            {{GpuBug::kWhere, polling->now.stopped_at}}});
    const auto other = std::find_if(threads.begin(), end, [&](const Thread& thread) {
      return thread.now.stopped_at != polling->now.stopped_at;
    });
    if (other != end) fail(divergence(GpuBug::kDivergentBarrier, *polling, *other));
    fail({GpuBug::kDivergentBarrier,
          "all the threads wait at a barrier that expects still more arrivals",
          {where_stopped(*polling)}});
  }
  const auto waiting = first_in(Thread::kAtCollective);
  if (waiting == end) return;
  const Collective& operation = *waiting->now.collective;
  for (int lane = 0, first = waiting->index - waiting->lane(); lane < kLanes && first + lane < size; ++lane) {
    const Thread& other = threads[first + lane];
    const bool excused = other.now.state == Thread::kReturned && operation.kind == Collective::kMasked;
    if ((operation.mask >> lane & 1) && !excused && !do_the_same(*waiting, other))
      fail(divergence(GpuBug::kDivergentWarp, *waiting, other));
  }
  fail({GpuBug::kDivergentWarp,
        format("the operation needs 32 lanes, and the block's last warp has only %d", size % kLanes),
        {where_stopped(*waiting)}});
}

int sync_block(int statement, bool vote, int fences) {
  Thread& thread = on_device(CALLER);
  thread.now.barrier_statement = statement;
  block.votes += vote;
  block.fences = fences;
  private_arrays.note_barrier(thread);
  block.wait(Thread::kAtBarrier, CALLER);
  return block.last_votes;
}

void note_return() { on_device(CALLER).now.stopped_at = CALLER; }

void trap() {
  fail({GpuBug::kBadCall,
        thread_name(on_device(CALLER).index) + " called __trap()",
        {{GpuBug::kWhere, CALLER}}});
}

}  // namespace simulator

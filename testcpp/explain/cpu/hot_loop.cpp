// Finds the loop that does the most multiply-adds, and follows its sums from turn to turn.
#include <map>
#include <set>

#include "evidence.h"

namespace lab {
namespace {

// A block belongs to the loop if it runs in at least this share of the turns.
constexpr double kOften = 0.3;

double times_run(const Trace& trace, int block) {
  return trace.by_instruction[trace.assembly->blocks()[block].begin].instructions;
}

int busiest_block(const Trace& trace) {
  int busiest = -1;
  double most = 0;
  for (int block = 0; block < std::ssize(trace.assembly->blocks()); ++block) {
    const double products = trace.multiplies(block) ? trace.of_block(block).products() : 0;
    if (products > most) busiest = block, most = products;
  }
  if (busiest < 0) throw Untraceable("its own files multiply nothing at this shape");
  return busiest;
}

// Going by the counts, and not by the branches, takes in a function that the loop calls, and the short loops
// over a tile that the compiler has left rolled.
std::set<int> blocks_that_run_with(const Trace& trace, int busiest) {
  const double turns = times_run(trace, busiest);
  std::set<int> blocks{busiest};
  for (std::vector<int> waiting{busiest}; !waiting.empty();) {
    const int block = waiting.back();
    waiting.pop_back();
    for (const int next : trace.assembly->blocks()[block].neighbours) {
      const double times = times_run(trace, next);
      const bool other_loop =
          times > 1.5 * turns && !trace.multiplies(next) && trace.of_block(next).all().stores > 0;
      if (times >= kOften * turns && !other_loop && blocks.insert(next).second) waiting.push_back(next);
    }
  }
  return blocks;
}

// In cycles, on a typical processor.
double latency_of(const Instruction& instruction) {
  switch (instruction.work) {
    case Work::kFma: return 4;
    case Work::kMultiply:
    case Work::kAdd:
    case Work::kConvert: return 3;
    case Work::kDivide: return 13;
    case Work::kShuffle: return 1;
    default: return 0;
  }
}

// With units enough for everything, each further turn still adds the longest chain through the registers.
double latency_of_a_turn(const Trace& trace, const Code& code) {
  constexpr int kTurns = 8;
  std::map<int, double> ready;
  double last = 0, halfway = 0;
  for (int turn = 0; turn < 2 * kTurns; ++turn) {
    if (turn == kTurns) halfway = last;
    for (const int number : code) {
      const Instruction& instruction = trace.assembly->instructions()[number];
      double start = 0;
      for (const int source : instruction.reads) start = std::max(start, ready[source]);
      for (const int result : instruction.writes)
        last = std::max(last, ready[result] = start + latency_of(instruction));
    }
  }
  return (last - halfway) / kTurns;
}

void count_registers(const Trace& trace, HotLoop& loop) {
  std::set<int> written, read_first, used;
  for (const int number : loop.code) {
    const Instruction& instruction = trace.assembly->instructions()[number];
    for (const int source : instruction.reads) {
      if (!written.contains(source)) read_first.insert(source);
      used.insert(source);
    }
    written.insert(instruction.writes.begin(), instruction.writes.end());
    if (instruction.computes() && instruction.number_bytes > 0) loop.number_bytes = instruction.number_bytes;
  }
  loop.sums = int(std::count_if(read_first.begin(), read_first.end(),
                                [&](int number) { return written.contains(number); }));
  loop.registers = int(used.size());
}

}  // namespace

HotLoop find_hot_loop(const Trace& trace) {
  const int busiest = busiest_block(trace);
  HotLoop loop{.turns = times_run(trace, busiest)};
  const std::set<int> blocks = blocks_that_run_with(trace, busiest);
  double entries = 1;
  for (const int block : blocks) {
    for (const int next : trace.assembly->blocks()[block].neighbours)
      entries = std::max(entries, blocks.contains(next) ? 0 : times_run(trace, next));
    for (int at = trace.assembly->blocks()[block].begin; at < trace.assembly->blocks()[block].end; ++at)
      loop.code.push_back(at);
    loop.counts += trace.of_block(block);
  }
  loop.turns_in_a_row = loop.turns / entries;
  count_registers(trace, loop);
  loop.latency = latency_of_a_turn(trace, loop.code);
  return loop;
}

}  // namespace lab

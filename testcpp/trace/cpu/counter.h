// Turns a kernel's records into counts. They come from the kernel's own process, so none is trusted.
#pragma once

#include <deque>

#include "cache.h"
#include "log.h"
#include "trace.h"

namespace lab {

class Counter {
 public:
  // The call tells where A, B and C are.
  Counter(const Assembly& assembly, const Call& call, const gemmlab::Caches& caches);

  // Each log stands for one core, with an L1 and an L2 of its own.
  void count(int log, const Record* begin, const Record* end);
  void end_thread(int log);

  double products() const;  // so far

  // The caches stay as they are.
  void forget_counts();

  void fill_in(Trace& trace);

 private:
  // An instruction, as much of it as each record needs.
  struct Site {
    Access access;
    bool spills, masked;
    bool in_sum;         // whether its block has multiply-adds
    bool holds_numbers;  // false for a byte, or for a counter or a pointer in the stack frame
    int bytes, lane_bytes;
    double products;  // that its block computes, if it is the block's witness
  };
  struct Core {
    Cache l1, l2;
    std::vector<std::uintptr_t> last_address;  // of each instruction
    Region last_read = kOtherMemory;           // what a store to a buffer would be a copy of
    double products = 0;
    int thread = 0;  // 0 while it has none
  };
  struct Span {
    std::uintptr_t begin, bytes, far;
  };
  struct Writer {
    Line line = 0;
    int thread = 0;
    std::uint16_t words = 0;  // a bit for each four bytes that the thread has written
    bool contested = false;
  };

  void count(Core& core, const Record& record);
  void count_access(Core& core, std::size_t number, std::uintptr_t address, std::size_t bytes, bool loads,
                    bool stores);
  Region matrix_at(std::uintptr_t address) const;
  void note_lines_read(Region matrix, std::uintptr_t address, std::size_t bytes);
  void touch(Core& core, Line line, Traffic& traffic);
  bool is_falsely_shared(const Core& core, std::uintptr_t address, std::size_t bytes);

  const Assembly& assembly_;
  gemmlab::Caches caches_;
  std::vector<Site> sites_;
  std::array<Span, 3> matrices_;
  std::deque<Core> cores_;
  Cache l3_;
  std::vector<Region> contents_;  // of the buffers' lines, which share entries only if 256 MB apart
  std::array<std::vector<bool>, 2> lines_read_;  // of A and of B
  std::vector<Writer> writers_;
  int threads_ = 0;

  std::vector<Counts> counts_;
  std::vector<double> products_of_threads_;
  std::array<double, kRegions> lines_held_ = {}, most_lines_held_ = {};
};

}  // namespace lab

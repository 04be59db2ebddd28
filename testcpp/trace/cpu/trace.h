// What the tracer counted in one call of a CPU kernel.
#pragma once

#include <gemmlab/caches.h>

#include <array>
#include <memory>

#include "assembly.h"
#include "cache.h"
#include "testcpp/harness/process/worker.h"

namespace lab {

constexpr int kCacheLevels = 3;

// Whose memory an access is in. A buffer is a packed A if it was last filled from A.
enum Region : unsigned char { kOtherMemory, kMatrixA, kMatrixB, kMatrixC, kPackedA, kPackedB, kRegions };

// A ratio of counts, which is 0 where there is nothing to count.
inline double per(double count, double each) { return each > 0 ? count / each : 0; }

struct Traffic {
  double loads = 0, stores = 0, bytes_loaded = 0, bytes_stored = 0;
  double strided_loads = 0, strided_stores = 0;  // far from the same instruction's access before
  double repeated_stores = 0;                    // at the very address of that access
  double splits = 0;                             // accesses that straddle two lines
  double falsely_shared = 0;                     // stores to a line of which another thread writes the rest
  std::array<double, kCacheLevels> misses = {}, conflicts = {};  // in lines; the misses include the conflicts

  double accesses() const { return loads + stores; }
  Traffic& operator+=(const Traffic& more);
};

// Of some instructions, in one call.
struct Counts {
  double instructions = 0, spills = 0, gathers = 0, atomics = 0;
  double number_stores = 0;                                    // of floating-point numbers, spills apart
  std::array<double, kKindsOfWork> executed = {}, lanes = {};  // by Work
  std::array<Traffic, kRegions> regions = {};                  // spills apart

  double of(Work work) const { return executed[int(work)]; }
  double lanes_of(Work work) const { return lanes[int(work)]; }
  double arithmetic() const { return of(Work::kFma) + of(Work::kMultiply) + of(Work::kAdd); }

  // A multiply and an add count as one multiply-add.
  double multiply_adds() const {
    return lanes_of(Work::kFma) + std::min(lanes_of(Work::kMultiply), lanes_of(Work::kAdd));
  }
  // The multiplies that could be the product's own, whether or not their adds are in sight.
  double products() const { return std::max(multiply_adds(), lanes_of(Work::kMultiply)); }
  double fmas() const { return of(Work::kFma) + std::min(of(Work::kMultiply), of(Work::kAdd)); }

  Traffic in(std::initializer_list<Region> some) const;
  Traffic operands() const { return in({kMatrixA, kMatrixB, kPackedA, kPackedB}); }
  Traffic buffers() const { return in({kPackedA, kPackedB, kOtherMemory}); }
  Traffic all() const { return in({kOtherMemory, kMatrixA, kMatrixB, kMatrixC, kPackedA, kPackedB}); }
  Counts& operator+=(const Counts& more);
};

struct Trace {
  std::shared_ptr<const Assembly> assembly;
  Problem problem;
  gemmlab::Caches caches;
  Verdict verdict = {};
  bool complete = true;  // or else it was cut short, and its result was not checked

  std::vector<Counts> by_instruction = {};
  std::array<double, kRegions> bytes_held =
      {};                                  // by each packed matrix at most, and by what was copied of A and B
  std::vector<double> thread_shares = {};  // of the multiply-adds, for every thread that ran

  Counts of_block(int block) const;
  Counts total() const;

  // Whether a block adds up products of A and B. One that scales by alpha or beta does not.
  bool multiplies(int block) const;
  Counts multiplying() const;

  // The share of the product that the trace covers, and the multiply-adds that this share needs.
  double covered() const;
  double multiply_adds() const { return covered() * problem.flops() / 2; }

  // With the misses and the conflicts that the whole call would have had.
  Counts total_with_all_misses() const;

  // How many times each entry of a matrix was read by code that does not multiply, or each of C was written.
  double copies_of(Region matrix) const;
  double passes_over_c() const;

  int working_threads() const;
  double busiest_thread_share() const;
};

}  // namespace lab

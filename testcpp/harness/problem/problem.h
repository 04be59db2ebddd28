// One product to check or time, described so fully that its matrices can be made again from it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "testcpp/plugin/numbers.h"

namespace lab {

std::string number_text(Complex z, int digits = 6);

enum class Values {
  kUniform,          // in (-1, 1)
  kBadlyScaled,      // rows of A and columns of B differ by many powers of two
  kWideIntegersInA,  // odd integers, small enough that every order of summation is exact
  kWideIntegersInB,
  kSparse,  // half of the entries are zero
};

// Which operand has one entry other than the seed gives it. A kernel that remembers its inputs misses that.
enum class Edit { kNone, kInA, kInB };

enum class Placement {
  kAligned,     // on a cache line, with room around: for timing
  kAtStart,     // right after a guard page
  kAtEnd,       // right before one
  kMisaligned,  // one element past a page boundary
};

struct Problem {
  Index m = 0, n = 0, k = 0, batch = 1;
  Precision precision = Precision::kDouble;
  bool row_major = false;
  char transa = 'n', transb = 'n';
  Complex alpha = 1, beta = 1;
  Index padding = 0;  // added to A's leading dimension, twice to B's and three times to C's
  Values values = Values::kUniform;
  Placement placement = Placement::kAligned;
  int threads = 1;
  std::uint64_t seed = 0;
  std::array<Index, 3> steps = {1, 1, 1};  // the smaller stride of A, B and C
  std::array<bool, 3> backward = {};       // whether the strides along m, n and k are negative
  Edit edit = Edit::kNone;

  bool operator==(const Problem&) const = default;

  double flops() const;
  double least_bytes() const;  // that must pass to or from memory
  bool exact() const { return values == Values::kWideIntegersInA || values == Values::kWideIntegersInB; }

  bool has_plain_strides() const { return steps == Problem().steps && backward == Problem().backward; }
  void make_strides_plain() { steps = Problem().steps, backward = {}; }

  std::string shape_text() const;  // "100 x 7 x 300, A transposed"
  std::string full_text() const;   // with alpha, beta and all else that could matter to a bug
};

// What the command line has fixed. What it has not, suites and checks may vary.
struct Fixed {
  Precision precision = Precision::kDouble;
  std::optional<bool> row_major;
  std::optional<char> transa, transb;
  std::optional<int> threads;

  Problem applied_to(Problem problem) const;
};

}  // namespace lab

// Every decision about one call, as a pure function of its shape and of the card. It needs no GPU.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>

#include "schedule.h"
#include "shapes.h"

namespace gemmlab::cuda {

struct Card {
  int multiprocessors;
  int shared_bytes;         // the most that a block may have
  int capability;           // of the code that it runs, which may be older than the card: 90 for 9.0
  int double_slowdown = 2;  // its speed in floats over its speed in doubles

  bool operator==(const Card&) const = default;
  // The slowdown is 2 on cards that are made for doubles, and 32 or more on the others. The capability does
  // not tell: an H20 runs the H100's code, and an RTX 3090 can run the A100's.
  bool has_fast_doubles() const { return double_slowdown <= 8; }
};

// A line is a row or a column, whichever is contiguous in memory.
struct Shape {
  Index m, n, k, count;  // only k may be 0
  Element element;
  bool a_along_k, b_along_k, c_by_rows;  // which way the lines of each matrix run
  bool aligned = true;                   // whether the lines of A and B start on 16-byte boundaries
  int c_period = 1;  // lines of C that are this far apart start at the same place in a sector
  bool a_suits_tma = false, b_suits_tma = false;

  bool operator==(const Shape&) const = default;
  Index narrow_side() const { return std::min(m, n); }
  Index wide_side() const { return std::max(m, n); }
  Shape transposed() const {
    return {n,         m,          k,       count,    element,     b_along_k,
            a_along_k, !c_by_rows, aligned, c_period, b_suits_tma, a_suits_tma};
  }
};

// Which kernel runs.
enum class Path { kTiled, kDirect, kEntries, kDots, kRows, kWgmma, kCopiesThenWgmma };

// The aligned copies of operands that do not suit the TMA. They serve one piece of C at a time.
struct Copies {
  Index rows, cols;              // of a piece
  std::size_t a_bytes, b_bytes;  // 0 for an operand that needs no copy
  std::size_t fixup_bytes;       // 0 if the pieces may not split their tiles
};

struct Plan {
  Path path;
  bool transpose = false;    // compute C' = B' A'; the other members then describe that product
  int shape_index = 0;       // into block_shapes(), kWarpShapes or kWgmmaWidths
  Index split_k_slices = 1;  // that a second kernel adds up. It is 1 if the blocks do that (Stream-K)
  Index period = 1;          // for kDirect with one slice: how far apart a tile's columns are. A power of two
  Schedule schedule{};       // for kTiled and kWgmma
  Copies copies{};           // for kCopiesThenWgmma
  int pipeline_bytes = 0, shared_bytes = 0;
  std::size_t workspace_bytes = 0;
  bool float_sums = false;  // run the kernel's twin in float_sums.cu, since the card's doubles are slow
};

// These are more than any card holds, and small enough that tiles and steps can be counted in 32 bits.
constexpr Index kLongestSide = Index{1} << 33;
constexpr double kMostEntries = 0x1p37;

constexpr std::size_t kMostWorkspace = std::size_t{64} << 20;

// Without `may_split`, no sum is shared between blocks and the plan needs no workspace.
Plan make_plan(const Shape& shape, const Card& card, bool may_split = true);

// Whether this kernel would send floats or halves through FP64 units that are slow.
bool needs_float_sums(Element element, Path path, const Card& card);

// The best plan for one piece of a kCopiesThenWgmma plan, once its operands have been copied.
Plan plan_for_piece(const Shape& whole, const Card& card, const Copies& copies, Index rows, Index cols);

// The candidates, from candidates.cpp. A tiled plan exists only if the card can run it and no work unit is
// empty. In tiled_plan() the blocks add up a tile's slices themselves, and in sliced_tiled_plan() a second
// kernel does.
std::optional<Plan> tiled_plan(const Shape& shape, const Card& card, int shape_index, int slices,
                               bool with_tails);
std::optional<Plan> sliced_tiled_plan(const Shape& shape, const Card& card, int shape_index, int slices);
std::optional<Plan> wgmma_plan(const Shape& shape, const Card& card, int shape_index, int slices,
                               bool with_tails);
std::optional<Plan> copying_plan(const Shape& shape, const Card& card, Index rows, Index cols,
                                 bool with_fixup);
Plan direct_plan(const Shape& shape, int shape_index, Index slices);
Plan dot_plan(const Shape& shape, Index blocks);

}  // namespace gemmlab::cuda

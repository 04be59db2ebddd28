// Every decision about one call, as a pure function of its shape and of the card. It needs no GPU.
#pragma once

#include <cstddef>
#include <optional>

#include "schedule.h"
#include "shapes.h"

namespace gemmlab::cuda {

struct Card {
  int multiprocessors;
  int shared_bytes;  // the most that a block may have
  int capability;    // of the code that it runs, which may be older than the card: 90 for 9.0

  bool operator==(const Card&) const = default;
};

struct Shape {
  Index m, n, k, count;  // only k may be 0
  Element element;
  bool a_along_k, b_along_k, c_by_rows;  // which way each lies in memory
  bool aligned = true;                   // whether the lines of A and B start on 16-byte boundaries
  int c_period = 1;                      // lines of C that are this far apart start alike within a sector

  bool operator==(const Shape&) const = default;
  Shape transposed() const {
    return {n, m, k, count, element, b_along_k, a_along_k, !c_by_rows, aligned, c_period};
  }
};

enum class Path { kTiled, kDirect, kEntries, kDots, kRows };

struct Plan {
  Path path;
  bool transpose = false;  // compute C' = B' A'; all else then describes that product
  int shape_index = 0;     // into block_shapes() or kWarpShapes
  Index slices = 1;        // of k, whose sums a second kernel adds up
  Index period = 1;        // for kDirect with one slice: how far apart a tile's columns are. A power of two
  Schedule schedule{};     // for kTiled
  int ring_bytes = 0, shared_bytes = 0;
  std::size_t workspace_bytes = 0;
};

// More than any card holds, and few enough that tiles and steps can be counted in 32 bits.
constexpr Index kLongestSide = Index{1} << 33;
constexpr double kMostEntries = 0x1p37;

constexpr std::size_t kMostWorkspace = std::size_t{64} << 20;

// Without `may_split`, no sum is shared between blocks and the plan needs no workspace.
Plan make_plan(const Shape& shape, const Card& card, bool may_split = true);

// The plans that make_plan() chooses from. A tiled plan exists only if the card can run it and no piece is
// empty.
std::optional<Plan> tiled_plan(const Shape& shape, const Card& card, int shape_index, int slices,
                               bool with_helpers);
std::optional<Plan> sliced_tiled_plan(const Shape& shape, const Card& card, int shape_index, int slices);
Plan direct_plan(const Shape& shape, int shape_index, Index slices);
Plan dot_plan(const Shape& shape, Index blocks);

}  // namespace gemmlab::cuda

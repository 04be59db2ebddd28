// Chooses a plan in two moves. path_for() picks the kind of kernel from the product's shape. Then each way to
// run it is a candidate, and the cost model picks among them. In half precision the tiled kernel competes
// with the wgmma kernel.
#include "plan.h"

#include <algorithm>

#include "cost_model.h"
#include "fitted.h"

namespace gemmlab::cuda {
namespace {

using namespace fitted;

// Keeps the candidate with the lowest cost, and of equals the first.
class Cheapest {
 public:
  Cheapest(const Shape& shape, const Card& card) : shape_(shape), card_(card) {}

  void consider(const std::optional<Plan>& candidate) {
    if (!candidate) return;
    const double estimate = cost(shape_, card_, *candidate);
    if (plan_ && estimate >= cost_) return;
    plan_ = candidate;
    cost_ = estimate;
  }

  const std::optional<Plan>& plan() const { return plan_; }

 private:
  Shape shape_;
  Card card_;
  std::optional<Plan> plan_;
  double cost_ = 0;
};

// Whether a product has enough reuse, or long enough lines, to be worth copying to shared memory.
bool suits_tiled_kernel(const Shape& s, const Card& card) {
  if (s.k < kFewestTiledTerms) return false;
  if (s.narrow_side() > (s.count == 1 ? kThinSide : kThinSideInBatch)) return true;
  // The rest are thin. wgmma is so fast that it pays even on a tile that is mostly padding.
  if (s.count == 1 && s.narrow_side() > kThinTile && s.wide_side() >= kClusterTile &&
      s.k >= kFewestThinHalfTerms && wgmma_plan(s, card, 0, 1, false))
    return true;
  // Otherwise only doubles have thin tiles.
  if (!s.element.is_double() || s.k < kFewestThinTerms) return false;
  // With slow doubles, padding costs more than memory does, and the direct kernel's tiles have half as much.
  if (!card.has_fast_doubles() && s.narrow_side() <= kThinTile / 2) return false;
  if (s.wide_side() <= kThinTile) return s.m + s.n >= kThinTile && s.a_along_k && s.b_along_k;
  return s.count == 1 || s.a_along_k || s.narrow_side() > kVeryThinSide || s.wide_side() <= kThinSide;
}

Path path_for(const Shape& s, const Card& card, bool may_split) {
  if (s.count > 1) {
    if (s.m * s.n <= kMostTinyEntries && s.k <= kMostTinySteps * s.narrow_side()) return Path::kEntries;
  } else {
    if (s.n <= kWidestInRegisters && s.k <= kWidestInRegisters) return Path::kRows;
    if (s.wide_side() <= kWidestInRegisters && s.k >= kFewestDotTerms && may_split) return Path::kDots;
  }
  return suits_tiled_kernel(s, card) ? Path::kTiled : Path::kDirect;
}

// The cost model does not see these two faults of a tile.
bool suits(const BlockShape& block, const Shape& shape) {
  // A low tile is made for lines along k. Lines that run the other way would be too short to copy well.
  if (block.rows == kThinTile) return shape.a_along_k && shape.b_along_k;
  // On a tall C of few columns, half the warps of a wider tile would multiply only padding.
  return block.cols == kThinTile || shape.n > kThinTile || shape.m < kTallestTile;
}

// Considers the ways to share a last round of `tiles` among `blocks`. make(slices, with_tails) gives each.
template <class Make>
void consider_splits(Cheapest& cheapest, const Shape& shape, int tiles, int blocks, const Make& make) {
  // Try the most slices that fit, and then a third fewer each time.
  for (int slices = blocks / tiles; slices > 1; slices = slices * 2 / 3)
    cheapest.consider(make(slices, /*with_tails=*/false));
  // A thin product is bound by memory, so more blocks at work would not hurry it.
  if (shape.narrow_side() > kThinSide) cheapest.consider(make(blocks / tiles, /*with_tails=*/true));
}

void consider_tiled(Cheapest& cheapest, const Shape& shape, const Card& card, bool may_split) {
  const auto blocks = block_shapes(shape.element);
  for (int index = 0; index < std::ssize(blocks); ++index) {
    if (!suits(blocks[index], shape)) continue;
    const auto make = [&](int slices, bool with_tails) {
      return tiled_plan(shape, card, index, slices, with_tails);
    };
    const std::optional<Plan> whole = make(/*slices=*/1, /*with_tails=*/false);
    cheapest.consider(whole);
    const int in_last_round = whole ? whole->schedule.whole_tiles % card.multiprocessors : 0;
    if (in_last_round == 0 || !may_split) continue;
    consider_splits(cheapest, shape, in_last_round, card.multiprocessors, make);
    cheapest.consider(sliced_tiled_plan(shape, card, index, card.multiprocessors / in_last_round));
  }
}

void consider_wgmma(Cheapest& cheapest, const Shape& shape, const Card& card, bool may_split) {
  const int clusters = card.multiprocessors / kClusterBlocks;
  for (int index = 0; index < std::ssize(kWgmmaWidths); ++index) {
    const auto make = [&](int slices, bool with_tails) {
      return wgmma_plan(shape, card, index, slices, with_tails);
    };
    const std::optional<Plan> whole = make(/*slices=*/1, /*with_tails=*/false);
    cheapest.consider(whole);
    const int in_last_round = whole ? whole->schedule.whole_tiles % clusters : 0;
    if (in_last_round > 0 && may_split) consider_splits(cheapest, shape, in_last_round, clusters, make);
  }
}

// Tries pieces of each height, with the greatest width that fits in the workspace beside it.
void consider_copies(Cheapest& cheapest, const Shape& shape, const Card& card) {
  if (!shape.element.is_half()) return;
  // The next size to try is at least an eighth smaller, in whole tiles, and 0 after a single tile.
  const auto smaller = [](Index length, Index size) {
    const Index most = size * 7 / 8 / kClusterTile * kClusterTile;
    return most == 0 ? 0 : round_up(ceil_div(length, ceil_div(length, most)), kClusterTile);
  };
  for (const bool with_fixup : {false, true}) {
    for (Index rows = shape.m; rows > 0; rows = smaller(shape.m, rows)) {
      Index cols = shape.n;
      while (cols > 0 && !copying_plan(shape, card, rows, cols, with_fixup)) cols = smaller(shape.n, cols);
      if (cols > 0) cheapest.consider(copying_plan(shape, card, rows, cols, with_fixup));
      if (cols == shape.n) break;  // lower pieces would gain nothing
    }
  }
}

// Enough slices of k to fill the card with warps once. If that cannot come out even, it is filled several
// times, so that the uneven last round matters less.
Index direct_slices(const Shape& s, const Card& card, const WarpShape& warp) {
  const Index tiles = s.count * ceil_div(s.m, warp.rows) * ceil_div(s.n, warp.cols);
  const Index resident = Index{warp.resident} / s.element.parts * card.multiprocessors;
  const Index rounds = tiles > resident / kEvenSlices ? kDirectRounds : 1;
  return std::max<Index>(std::min(rounds * resident / tiles, s.k / kDirectSliceTerms), 1);
}

std::optional<Plan> best_direct_plan(const Shape& s, const Card& card, bool may_split) {
  const bool wide = s.n >= kFewestWideColumns;
  // The last shape is for batches that just fit it. It cannot reorder its stores, which a wide C needs.
  const int shapes = int{kWarpShapes.size()} - (wide ? 1 : 0);
  Cheapest cheapest(s, card);
  for (int index = 0; index < shapes; ++index) {
    Plan plan = direct_plan(s, index, may_split ? direct_slices(s, card, kWarpShapes[index]) : 1);
    if (plan.split_k_slices == 1 && wide && !s.c_by_rows) plan.period = s.c_period;
    cheapest.consider(plan);
  }
  return cheapest.plan();
}

Plan best_plan(const Shape& s, const Card& card, bool may_split) {
  const Path path = path_for(s, card, may_split);
  if (path == Path::kEntries || path == Path::kRows) return {path};
  if (path == Path::kDots)
    return dot_plan(s, std::min(Index{kDotBlocks} * card.multiprocessors, s.k / kDotSliceTerms));
  Cheapest cheapest(s, card);
  if (path == Path::kTiled) consider_tiled(cheapest, s, card, may_split);
  if (path == Path::kTiled && (s.count == 1 || s.wide_side() > kSmallSideInBatch)) {
    consider_wgmma(cheapest, s, card, may_split);
    if (may_split) consider_copies(cheapest, s, card);
  }
  // An old card has none of those plans, but there is always a direct one.
  return cheapest.plan() ? *cheapest.plan() : *best_direct_plan(s, card, may_split);
}

}  // namespace

bool needs_float_sums(Element element, Path path, const Card& card) {
  if (card.has_fast_doubles() || !uses_fp64_tensor_cores(card.capability) || element.has_double_parts())
    return false;
  const bool on_half_tensor_cores =
      element.is_half() && (path == Path::kTiled || path == Path::kWgmma || path == Path::kCopiesThenWgmma);
  return !on_half_tensor_cores;
}

Plan plan_for_piece(const Shape& whole, const Card& card, const Copies& copies, Index rows, Index cols) {
  Shape piece = whole;
  piece.m = rows;
  piece.n = cols;
  piece.a_suits_tma = piece.b_suits_tma = true;
  Cheapest cheapest(piece, card);
  consider_wgmma(cheapest, piece, card, copies.fixup_bytes > 0);
  return *cheapest.plan();
}

Plan make_plan(const Shape& shape, const Card& card, bool may_split) {
  // Tiles are tall, so a thin product gets its long side as m. Any other gets the columns of C contiguous.
  const bool thin = shape.narrow_side() <= kThinSide && shape.wide_side() > kThinSide;
  const bool transpose = thin ? shape.n > shape.m : shape.c_by_rows;
  Plan plan = best_plan(transpose ? shape.transposed() : shape, card, may_split);
  plan.transpose = transpose;
  plan.float_sums = needs_float_sums(shape.element, plan.path, card);
  return plan;
}

}  // namespace gemmlab::cuda

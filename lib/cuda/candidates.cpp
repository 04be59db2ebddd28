// The plans that the planner chooses from. Each function works out one plan's sizes, and judges nothing.
#include <algorithm>
#include <cmath>
#include <utility>

#include "cost_model.h"
#include "fitted.h"

namespace gemmlab::cuda {
namespace {

constexpr Index kMostTiles = Index{1} << 30;  // because the kernels count them in 32 bits

constexpr std::size_t kClusterMailboxBytes =
    sizeof(float) * kClusterTile * kClusterTile + sizeof(MailboxFlag) * kClusterWarps;

// The TMA's coordinates have 32 bits too, and must reach past the last tile.
bool can_run_wgmma(const Shape& s, const Card& card) {
  return s.element.is_half() && card.capability == 90 && card.multiprocessors >= kClusterBlocks && s.k > 0 &&
         std::max(s.wide_side(), s.k) <= kMostTiles &&
         s.count * ceil_div(s.m, kWgmmaWidths.back()) * ceil_div(s.n, kWgmmaWidths.back()) <= kMostTiles;
}

std::size_t bytes_for_slices(const Shape& shape, Index slices) {
  return slices > 1 ? slices * shape.count * shape.m * shape.n * shape.element.sum_bytes() : 0;
}

// Gives the pipeline as many stages as pay and fit. It needs two.
bool fit_pipeline(const Shape& shape, const Card& card, const BlockShape& block, Plan& plan) {
  const int bytes = shape.element.bytes;
  const int stage_bytes =
      kStageBarrierBytes + bytes * (shared_tile_elements(block.rows, block.depth, shape.a_along_k, bytes) +
                                    shared_tile_elements(block.cols, block.depth, shape.b_along_k, bytes));
  const int team_bytes = (block.teams - 1) * block.rows * block.cols * shape.element.sum_bytes();
  // Unaligned copies pass through L1, which gets what shared memory leaves over.
  const int usable =
      shape.aligned ? card.shared_bytes : std::min(card.shared_bytes, fitted::kSharedBytesBesideL1);
  // A tall, thin tile is bound by memory, which runs slower with too many bytes in flight.
  const bool streams = block.rows >= fitted::kStreamingAspect * block.cols;
  const int stages = std::min(streams ? fitted::kMostStreamingStages : fitted::kMostStages,
                              (usable - team_bytes) / stage_bytes);
  plan.pipeline_bytes = stages * stage_bytes;
  plan.shared_bytes = plan.pipeline_bytes + team_bytes;
  return stages >= 2;
}

// Cuts the last round's tiles along k, as drawn in schedule.h. A block that sends its sums to another needs
// time for that, so it gets `lead_steps` fewer steps than the block that receives them.
bool split_last_round(Schedule& s, int blocks, int slices, bool with_tails, double lead_steps) {
  s.blocks = blocks;
  s.split_tiles = s.whole_tiles % s.blocks;
  s.whole_tiles -= s.split_tiles;
  s.slices = slices;
  const int idle_blocks = s.blocks - s.mailboxes();
  if (s.split_tiles == 0 || idle_blocks < (with_tails ? 1 : 0)) return false;
  if (with_tails) {
    const int tails_per_block = static_cast<int>(ceil_div(s.split_tiles, idle_blocks));
    s.tail_blocks = static_cast<int>(ceil_div(s.split_tiles, tails_per_block));
    // A block with tails should end when a block with a slice does:
    //     tails_per_block (tail_steps + lead_steps) = slice_steps + lead_steps
    // And a tile has  steps = slices slice_steps + lead_steps + tail_steps.  This solves for tail_steps.
    s.tail_steps = static_cast<int>((s.steps - (slices * (tails_per_block - 1) + 1) * lead_steps) /
                                    (slices * tails_per_block + 1));
    if (s.tail_steps < 1) return false;
  }
  const int sliced_steps = s.steps - s.tail_steps;
  s.slice_steps = static_cast<int>(std::lround((sliced_steps - lead_steps) / slices));
  if (s.whole_tiles == 0) s.blocks = s.tail_blocks + s.mailboxes();
  return s.slice_steps >= 1 && (slices - 1) * s.slice_steps < sliced_steps;
}

}  // namespace

std::optional<Plan> tiled_plan(const Shape& shape, const Card& card, int shape_index, int slices,
                               bool with_tails) {
  const BlockShape block = block_shapes(shape.element)[shape_index];
  if (block.rows == 0 || card.capability < kOldestTiledCapability || shape.k == 0) return {};
  if (block.borrows_registers(shape.element) && card.capability != 90) return {};
  const Index down = ceil_div(shape.m, block.rows), across = ceil_div(shape.n, block.cols);
  if (shape.count * down * across > kMostTiles) return {};

  Plan plan{.path = Path::kTiled, .shape_index = shape_index};
  if (!fit_pipeline(shape, card, block, plan)) return {};
  plan.schedule = whole_tile_schedule({int(down), int(across)}, int(shape.count),
                                      int(ceil_div(shape.k, block.depth)), card.multiprocessors);
  if (slices == 1 && !with_tails) return plan;
  if (!split_last_round(plan.schedule, card.multiprocessors, slices, with_tails,
                        fixup_lead_steps(shape, card, plan)))
    return {};
  const std::size_t sums = Index{block.rows} * block.cols * shape.element.sum_bytes();
  plan.workspace_bytes = plan.schedule.mailboxes() * (sums + block.warps() * sizeof(MailboxFlag));
  return plan;
}

std::optional<Plan> wgmma_plan(const Shape& shape, const Card& card, int shape_index, int slices,
                               bool with_tails) {
  if (!can_run_wgmma(shape, card) || !shape.a_suits_tma || !shape.b_suits_tma) return {};
  // The kernel's rows are the lines of C.
  const Index rows = shape.c_by_rows ? shape.m : shape.n, cols = shape.c_by_rows ? shape.n : shape.m;
  const TileGrid grid{int(ceil_div(rows, kClusterTile)), int(ceil_div(cols, kWgmmaWidths[shape_index]))};
  const int clusters = card.multiprocessors / kClusterBlocks;
  Plan plan{.path = Path::kWgmma, .shape_index = shape_index};
  plan.schedule =
      whole_tile_schedule(grid, int(shape.count), int(ceil_div(shape.k, kSwizzledLength)), clusters);
  if (slices == 1 && !with_tails) return plan;
  if (!split_last_round(plan.schedule, clusters, slices, with_tails, fixup_lead_steps(shape, card, plan)))
    return {};
  plan.workspace_bytes = plan.schedule.mailboxes() * kClusterMailboxBytes;
  return plan;
}

std::optional<Plan> copying_plan(const Shape& shape, const Card& card, Index rows, Index cols,
                                 bool with_fixup) {
  if (!can_run_wgmma(shape, card) || (shape.a_suits_tma && shape.b_suits_tma)) return {};
  // A copy's lines are padded, whichever way they run. Doubles cannot overflow here.
  const auto bytes_of_copy = [&](Index panel_rows) {
    return double(shape.count * shape.element.bytes) * double(round_up(panel_rows, kSwizzledLength)) *
           double(round_up(shape.k, kSwizzledLength));
  };
  const double a_bytes = shape.a_suits_tma ? 0 : bytes_of_copy(rows),
               b_bytes = shape.b_suits_tma ? 0 : bytes_of_copy(cols);
  const std::size_t fixup_bytes =
      with_fixup ? card.multiprocessors / kClusterBlocks * kClusterMailboxBytes : 0;
  const double bytes = a_bytes + b_bytes + double(fixup_bytes);
  if (bytes > kMostWorkspace) return {};
  return Plan{.path = Path::kCopiesThenWgmma,
              .copies = {rows, cols, std::size_t(a_bytes), std::size_t(b_bytes), fixup_bytes},
              .workspace_bytes = std::size_t(bytes)};
}

std::optional<Plan> sliced_tiled_plan(const Shape& shape, const Card& card, int shape_index, int slices) {
  std::optional<Plan> plan = tiled_plan(shape, card, shape_index, /*slices=*/1, /*with_tails=*/false);
  if (!plan || !block_shapes(shape.element)[shape_index].leaves_slices(shape.element)) return {};
  Schedule& s = plan->schedule;
  s.slice_steps = static_cast<int>(ceil_div(s.steps, slices));
  plan->split_k_slices = s.slices = static_cast<int>(ceil_div(s.steps, s.slice_steps));
  if (s.slices < 2 || s.whole_tiles > card.multiprocessors / s.slices) return {};
  s.split_tiles = std::exchange(s.whole_tiles, 0);
  s.blocks = s.mailboxes();
  plan->workspace_bytes = bytes_for_slices(shape, s.slices);
  return plan;
}

Plan direct_plan(const Shape& shape, int shape_index, Index slices) {
  return {.path = Path::kDirect,
          .shape_index = shape_index,
          .split_k_slices = slices,
          .workspace_bytes = bytes_for_slices(shape, slices)};
}

Plan dot_plan(const Shape& shape, Index blocks) {
  return {.path = Path::kDots, .split_k_slices = blocks, .workspace_bytes = bytes_for_slices(shape, blocks)};
}

}  // namespace gemmlab::cuda

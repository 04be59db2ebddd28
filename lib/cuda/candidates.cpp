// The plans that the planner chooses from. Each function works out one plan's sizes, and judges nothing.
#include <algorithm>
#include <cmath>
#include <utility>

#include "cost_model.h"
#include "fitted.h"

namespace gemmlab::cuda {
namespace {

constexpr Index kMostTiles = Index{1} << 30;  // because the kernels count them in 32 bits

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

// Cuts the last round's tiles along k. The senders get `lead` fewer steps than the block that receives.
bool split_last_round(Schedule& s, int slices, bool with_tails, double lead) {
  s.split_tiles = s.whole_tiles % s.blocks;
  s.whole_tiles -= s.split_tiles;
  s.slices = slices;
  const int idle_blocks = s.blocks - s.mailboxes();
  if (s.split_tiles == 0 || idle_blocks < (with_tails ? 1 : 0)) return false;
  if (with_tails) {
    const int tails_each = static_cast<int>(ceil_div(s.split_tiles, idle_blocks));
    s.tail_blocks = static_cast<int>(ceil_div(s.split_tiles, tails_each));
    // This length makes a block's tails, with their sending, take as long as one slice.
    s.tail_steps =
        static_cast<int>((s.steps - (slices * (tails_each - 1) + 1) * lead) / (slices * tails_each + 1));
    if (s.tail_steps < 1) return false;
  }
  const int sliced_steps = s.steps - s.tail_steps;
  s.slice_steps = static_cast<int>(std::lround((sliced_steps - lead) / slices));
  if (s.whole_tiles == 0) s.blocks = s.tail_blocks + s.mailboxes();
  return s.slice_steps >= 1 && (slices - 1) * s.slice_steps < sliced_steps;
}

}  // namespace

std::optional<Plan> tiled_plan(const Shape& shape, const Card& card, int shape_index, int slices,
                               bool with_tails) {
  const BlockShape block = block_shapes(shape.element)[shape_index];
  if (block.rows == 0 || card.capability < 80 || shape.k == 0) return {};
  if (block.borrows_registers(shape.element) && card.capability != 90) return {};
  const Index down = ceil_div(shape.m, block.rows), across = ceil_div(shape.n, block.cols);
  if (shape.count * down * across > kMostTiles) return {};

  Plan plan{.path = Path::kTiled, .shape_index = shape_index};
  if (!fit_pipeline(shape, card, block, plan)) return {};
  Schedule& s = plan.schedule;
  s.grid = {static_cast<int>(down), static_cast<int>(across)};
  s.steps = static_cast<int>(ceil_div(shape.k, block.depth));
  s.whole_tiles = static_cast<int>(shape.count * down * across);
  s.blocks = card.multiprocessors;
  if (slices == 1 && !with_tails) {
    s.blocks = std::min(s.blocks, s.whole_tiles);
    return plan;
  }
  if (!split_last_round(s, slices, with_tails, fixup_lead_steps(shape, block))) return {};
  const std::size_t sums = Index{block.rows} * block.cols * shape.element.sum_bytes();
  plan.workspace_bytes = s.mailboxes() * (sums + block.warps() * sizeof(MailboxFlag));
  return plan;
}

std::optional<Plan> sliced_tiled_plan(const Shape& shape, const Card& card, int shape_index, int slices) {
  std::optional<Plan> plan = tiled_plan(shape, card, shape_index, 1, false);
  if (!plan || !block_shapes(shape.element)[shape_index].leaves_slices(shape.element)) return {};
  Schedule& s = plan->schedule;
  s.slice_steps = static_cast<int>(ceil_div(s.steps, slices));
  plan->slices = s.slices = static_cast<int>(ceil_div(s.steps, s.slice_steps));
  if (s.slices < 2 || s.whole_tiles > card.multiprocessors / s.slices) return {};
  s.split_tiles = std::exchange(s.whole_tiles, 0);
  s.blocks = s.mailboxes();
  plan->workspace_bytes = bytes_for_slices(shape, s.slices);
  return plan;
}

Plan direct_plan(const Shape& shape, int shape_index, Index slices) {
  return {.path = Path::kDirect,
          .shape_index = shape_index,
          .slices = slices,
          .workspace_bytes = bytes_for_slices(shape, slices)};
}

Plan dot_plan(const Shape& shape, Index blocks) {
  return {.path = Path::kDots, .slices = blocks, .workspace_bytes = bytes_for_slices(shape, blocks)};
}

}  // namespace gemmlab::cuda

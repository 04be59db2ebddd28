#include "plan.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace gemmlab::cuda {
namespace {

Index sum_bytes(const Shape& shape) { return Index{8} * shape.element.parts; }

// A tall, thin tile streams from memory, which runs slower with more than three stages in flight.
int most_slots(const BlockShape& block) { return block.rows >= 8 * block.cols ? 3 : 6; }

// The tiled kernel's costs on one multiprocessor, fitted to an H100. Other cards need only the same
// proportions.
double step_cycles(const Shape& shape, const BlockShape& block) {
  const double rate = shape.element.is_half() ? 1024 : 128 / (shape.element.parts * shape.element.parts);
  const auto bytes = double((std::min<Index>(block.rows, shape.m) + std::min<Index>(block.cols, shape.n)) *
                            block.depth * shape.element.bytes);
  // Copying overlaps multiplying, but it takes power, and so lowers the clock.
  return std::max(block.rows * block.cols * block.depth / rate, bytes / 36) + 40 +
         bytes / (shape.aligned ? 280 : 190);
}

double handover_cycles(const Shape& shape, const BlockShape& block) {
  return 2900 + double(block.rows * block.cols * sum_bytes(shape)) / 64;
}

double cycles(const Shape& shape, const Plan& plan) {
  constexpr double kSecondKernel = 6000;
  const BlockShape block = block_shapes(shape.element)[plan.shape_index];
  const Schedule& s = plan.schedule;
  const double step = step_cycles(shape, block), handover = handover_cycles(shape, block);
  const double finish = 1100 + block.rows * block.cols * shape.element.bytes / 34.0;
  const double rounds = double(ceil_div(s.whole_tiles, s.blocks)) * (s.steps * step + finish);
  if (s.split_tiles == 0) return rounds;
  if (plan.slices > 1) return s.slice_steps * step + finish + kSecondKernel;
  const double last_slice = (s.steps - s.tail_steps - (s.slices - 1) * s.slice_steps) * step;
  const double other_slices = s.slices > 1 ? s.slice_steps * step + handover : 0;
  const double tails =
      s.helpers > 0 ? double(ceil_div(s.split_tiles, s.helpers)) * (s.tail_steps * step + handover) : 0;
  return rounds + std::max({last_slice, other_slices, tails}) +
         (s.slices - (s.helpers == 0)) * 0.43 * handover + finish;
}

}  // namespace

std::optional<Plan> tiled_plan(const Shape& shape, const Card& card, int shape_index, int slices,
                               bool with_helpers) {
  const BlockShape block = block_shapes(shape.element)[shape_index];
  if (block.rows == 0 || card.capability < 80 || shape.k == 0) return {};
  if (shape.count * ceil_div(shape.m, block.rows) * ceil_div(shape.n, block.cols) > 1 << 30) return {};
  if (block.borrows_registers(shape.element) && card.capability != 90) return {};

  Plan plan{.path = Path::kTiled, .shape_index = shape_index};
  const int bytes = shape.element.bytes;
  const int slot_bytes =
      kSlotExtraBytes + bytes * (stage_elements(block.rows, block.depth, shape.a_along_k, bytes) +
                                 stage_elements(block.cols, block.depth, shape.b_along_k, bytes));
  const int team_bytes = (block.teams - 1) * block.rows * block.cols * static_cast<int>(sum_bytes(shape));
  // Unaligned copies pass through L1, which is what shared memory leaves over.
  const int room = (shape.aligned ? card.shared_bytes : std::min(card.shared_bytes, 195 << 10)) - team_bytes;
  plan.ring_bytes = std::min(most_slots(block), room / slot_bytes) * slot_bytes;
  plan.shared_bytes = plan.ring_bytes + team_bytes;
  if (plan.ring_bytes < 2 * slot_bytes) return {};

  Schedule& s = plan.schedule;
  s.tiles_down = static_cast<int>(ceil_div(shape.m, block.rows));
  s.tiles_across = static_cast<int>(ceil_div(shape.n, block.cols));
  s.steps = static_cast<int>(ceil_div(shape.k, block.depth));
  s.whole_tiles = static_cast<int>(shape.count * s.tiles_down * s.tiles_across);
  s.blocks = card.multiprocessors;
  if (slices == 1 && !with_helpers) {
    s.blocks = std::min(s.blocks, s.whole_tiles);
    return plan;
  }

  s.split_tiles = s.whole_tiles % s.blocks;
  s.whole_tiles -= s.split_tiles;
  s.slices = slices;
  const int idle = s.blocks - s.mailboxes();
  if (s.split_tiles == 0 || idle < (with_helpers ? 1 : 0)) return {};
  // The pieces that hand over are shorter, so that their sums have arrived when the last slice wants them.
  const double lead = 0.7 * handover_cycles(shape, block) / step_cycles(shape, block);
  if (with_helpers) {
    const int tails_each = static_cast<int>(ceil_div(s.split_tiles, idle));
    s.helpers = static_cast<int>(ceil_div(s.split_tiles, tails_each));
    s.tail_steps =
        static_cast<int>((s.steps - (slices * (tails_each - 1) + 1) * lead) / (slices * tails_each + 1));
    if (s.tail_steps < 1) return {};
  }
  const int sliced_steps = s.steps - s.tail_steps;
  s.slice_steps = static_cast<int>(std::lround((sliced_steps - lead) / slices));
  if (s.slice_steps < 1 || (slices - 1) * s.slice_steps >= sliced_steps) return {};
  if (s.whole_tiles == 0) s.blocks = s.helpers + s.mailboxes();
  plan.workspace_bytes = s.mailboxes() * (block.rows * block.cols * sum_bytes(shape) + block.warps() * 8);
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
  plan->workspace_bytes = direct_plan(shape, 0, s.slices).workspace_bytes;
  return plan;
}

Plan direct_plan(const Shape& shape, int shape_index, Index slices) {
  Plan plan{.path = Path::kDirect, .shape_index = shape_index, .slices = slices};
  if (slices > 1) plan.workspace_bytes = slices * shape.count * shape.m * shape.n * sum_bytes(shape);
  return plan;
}

Plan dot_plan(const Shape& shape, Index blocks) {
  Plan plan = direct_plan(shape, 0, blocks);
  plan.path = Path::kDots;
  return plan;
}

namespace {

// Leaves out the tiles that the cost model would flatter.
bool is_candidate(const BlockShape& block, const Shape& shape) {
  // A tile this low is made for lines along k. The other way they would be too short to copy well.
  if (block.rows == 16) return shape.a_along_k && shape.b_along_k;
  return shape.n > 16 || block.cols == 16 || shape.m < 128;  // or half its warps would multiply padding
}

std::optional<Plan> best_tiled_plan(const Shape& shape, const Card& card, bool may_split) {
  std::optional<Plan> best;
  double best_cycles = 0;
  const auto consider = [&](const std::optional<Plan>& plan) {
    if (!plan) return;
    const double estimate = cycles(shape, *plan);
    if (!best || estimate < best_cycles) best = plan, best_cycles = estimate;
  };
  for (int index = 0; index < std::ssize(block_shapes(shape.element)); ++index) {
    if (!is_candidate(block_shapes(shape.element)[index], shape)) continue;
    const std::optional<Plan> whole = tiled_plan(shape, card, index, 1, false);
    consider(whole);
    const int last_round = whole ? whole->schedule.whole_tiles % card.multiprocessors : 0;
    if (last_round == 0 || !may_split) continue;
    const int most = card.multiprocessors / last_round;
    for (int slices = most; slices > 1; slices = slices * 2 / 3)
      consider(tiled_plan(shape, card, index, slices, false));
    // Helpers cannot hurry what memory holds back.
    if (std::min(shape.m, shape.n) > 32) consider(tiled_plan(shape, card, index, most, true));
    consider(sliced_tiled_plan(shape, card, index, most));
  }
  return best;
}

// Columns enough that a tile may take every few, with little lost to padding.
constexpr Index kWide = 256;

// The warp's tile that wastes the least on padding, with the cost of a tile and of a pass in loads.
int best_warp_shape(const Shape& s) {
  const auto cost = [&](const WarpShape& warp) {
    const auto tiles = double(ceil_div(s.m, warp.rows)) * double(ceil_div(s.n, warp.cols));
    const auto passes = double(ceil_div(s.k, warp.depth));
    return tiles * (passes * (warp.depth * (warp.rows + warp.cols + warp.rows * warp.cols / 128.0) + 200) +
                    warp.rows * warp.cols + 400);
  };
  // The last is for batches that just fit it. It cannot reorder its stores, which a wide product needs more.
  const auto best = std::min_element(kWarpShapes.begin(), kWarpShapes.end() - (s.n >= kWide),
                                     [&](auto& x, auto& y) { return cost(x) < cost(y); });
  return static_cast<int>(best - kWarpShapes.begin());
}

Plan sliced_direct_plan(const Shape& s, const Card& card, bool may_split) {
  const int index = best_warp_shape(s);
  const WarpShape warp = kWarpShapes[index];
  const Index tiles = s.count * ceil_div(s.m, warp.rows) * ceil_div(s.n, warp.cols);
  // As many as are resident at once, or where that cannot come out even, enough for several rounds.
  const Index resident = Index{warp.resident} / s.element.parts * card.multiprocessors;
  const Index slices = std::min((tiles > resident / 16 ? 4 : 1) * resident / tiles, s.k / 128);
  Plan plan = direct_plan(s, index, may_split ? std::max<Index>(slices, 1) : 1);
  if (plan.slices == 1 && s.n >= kWide && !s.c_by_rows) plan.period = s.c_period;
  return plan;
}

// Whether a product has enough to reuse, or long enough lines to copy, to be worth staging in shared memory.
bool suits_tiles(const Shape& s) {
  const Index narrow = std::min(s.m, s.n), wide = std::max(s.m, s.n);
  if (s.k <= 16) return false;
  if (narrow > 48 || (narrow > 32 && s.count == 1)) return true;
  if (!s.element.is_double() || s.k < 256) return false;  // only doubles have narrow tiles
  if (wide <= 16) return s.m + s.n >= 16 && s.a_along_k && s.b_along_k;
  return s.count == 1 || s.a_along_k || narrow > 8 || wide <= 32;
}

Plan choose(const Shape& s, const Card& card, bool may_split) {
  const Index narrow = std::min(s.m, s.n), wide = std::max(s.m, s.n);
  if (s.count > 1 && s.m * s.n <= 36 && s.k <= 3 * narrow) return {Path::kEntries};
  if (s.count == 1 && s.n <= 4 && s.k <= 4) return {Path::kRows};
  if (s.count == 1 && wide <= 4 && s.k >= 8192 && may_split) {
    return dot_plan(s, std::min<Index>(kDotBlocks * card.multiprocessors, s.k / 2048));
  }
  const std::optional<Plan> tiled = suits_tiles(s) ? best_tiled_plan(s, card, may_split) : std::nullopt;
  return tiled ? *tiled : sliced_direct_plan(s, card, may_split);
}

}  // namespace

Plan make_plan(const Shape& shape, const Card& card, bool may_split) {
  // Tiles are tall, so a thin product gets its long side as m. Any other gets the columns of C contiguous.
  const bool thin = std::min(shape.m, shape.n) <= 32 && std::max(shape.m, shape.n) > 32;
  const bool transpose = thin ? shape.n > shape.m : shape.c_by_rows;
  Plan plan = choose(transpose ? shape.transposed() : shape, card, may_split);
  plan.transpose = transpose;
  return plan;
}

}  // namespace gemmlab::cuda

#include "cost_model.h"

#include <algorithm>

#include "fitted.h"

namespace gemmlab::cuda {
namespace {

using namespace fitted;

double step_cycles(const Shape& shape, const BlockShape& block) {
  const Element element = shape.element;
  const double rate = element.is_half() ? kHalfRate : kDoubleRate / (element.parts * element.parts);
  const Index lines = std::min<Index>(block.rows, shape.m) + std::min<Index>(block.cols, shape.n);
  const auto bytes = double(lines * block.depth * element.bytes);
  const double multiplying = block.rows * block.cols * block.depth / rate, copying = bytes / kCopyRate;
  // Copying overlaps multiplying, but it takes power, and so lowers the clock.
  const double drag = bytes / (shape.aligned ? kAlignedCopyDrag : kUnalignedCopyDrag);
  return std::max(multiplying, copying) + kStepOverhead + drag;
}

double fixup_cycles(const Shape& shape, const BlockShape& block) {
  return kFixupLatency + block.rows * block.cols * shape.element.sum_bytes() / kFixupRate;
}

// schedule.h explains the rounds, the slices and the tails.
double tiled_cycles(const Shape& shape, const Plan& plan) {
  const BlockShape block = block_shapes(shape.element)[plan.shape_index];
  const Schedule& s = plan.schedule;
  const double step = step_cycles(shape, block), fixup = fixup_cycles(shape, block);
  const double epilogue = kEpilogueLatency + block.rows * block.cols * shape.element.bytes / kEpilogueRate;
  const double whole_rounds = double(ceil_div(s.whole_tiles, s.blocks)) * (s.steps * step + epilogue);
  if (s.split_tiles == 0) return whole_rounds;
  if (plan.slices > 1) return s.slice_steps * step + epilogue + kSecondKernel;

  // The last round lasts until its slowest block has ended, and the sums have been received.
  const bool has_tails = s.tail_blocks > 0;
  const double last_slice = (s.steps - s.tail_steps - (s.slices - 1) * s.slice_steps) * step;
  const double other_slices = s.slices > 1 ? s.slice_steps * step + fixup : 0;
  const double tails =
      has_tails ? double(ceil_div(s.split_tiles, s.tail_blocks)) * (s.tail_steps * step + fixup) : 0;
  const int senders = has_tails ? s.slices : s.slices - 1;
  return whole_rounds + std::max({last_slice, other_slices, tails}) + senders * kFixupReceiving * fixup +
         epilogue;
}

// Padding costs as much as real entries do, so the best tile is one that fits the product closely.
double direct_loads(const Shape& shape, const Plan& plan) {
  const WarpShape warp = kWarpShapes[plan.shape_index];
  const double tiles = double(ceil_div(shape.m, warp.rows)) * double(ceil_div(shape.n, warp.cols));
  const double term = warp.rows + warp.cols + warp.rows * warp.cols / kMultiplyAddsPerLoad;
  const double steps = double(ceil_div(shape.k, warp.depth)) * (warp.depth * term + kDirectStepOverhead);
  return tiles * (steps + warp.rows * warp.cols + kDirectTileOverhead);
}

}  // namespace

double cost(const Shape& shape, const Plan& plan) {
  return plan.path == Path::kTiled ? tiled_cycles(shape, plan) : direct_loads(shape, plan);
}

double fixup_lead_steps(const Shape& shape, const BlockShape& block) {
  return kFixupLead * fixup_cycles(shape, block) / step_cycles(shape, block);
}

}  // namespace gemmlab::cuda

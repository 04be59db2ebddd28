// Estimates a plan's time in cycles. Read it from cost(), at the bottom. A tile takes its steps and then an
// epilogue. A step takes the longer of multiplying and copying. All tiles of a round run at the same time.
#include "cost_model.h"

#include <algorithm>
#include <array>
#include <utility>

#include "fitted.h"

namespace gemmlab::cuda {
namespace {

using namespace fitted;

// Real multiply-adds a cycle, in the type in which the card sums these elements.
double sum_rate(Element element, const Card& card) {
  if (card.has_fast_doubles()) return kDoubleRate;
  return element.has_double_parts() ? kFloatRate / card.double_slowdown : kFloatRate;
}

double step_cycles(const Shape& shape, const Card& card, const BlockShape& block) {
  const Element element = shape.element;
  const double rate =
      element.is_half() ? kHalfRate : sum_rate(element, card) / (element.parts * element.parts);
  const Index rows_and_cols = std::min<Index>(block.rows, shape.m) + std::min<Index>(block.cols, shape.n);
  const auto bytes = double(rows_and_cols * block.depth * element.bytes);
  const double multiplying = block.rows * block.cols * block.depth / rate;
  const double copying = bytes / (element.is_half() && !shape.aligned ? kSingleHalvesRate : kCopyRate);
  // Copying overlaps multiplying, but it takes power, and so lowers the clock.
  const double cycles_lost_to_power =
      bytes / (shape.aligned ? kAlignedBytesPerLostCycle : kUnalignedBytesPerLostCycle);
  return std::max(multiplying, copying) + kStepOverhead + cycles_lost_to_power;
}

double epilogue_cycles(const Shape& shape, const BlockShape& block) {
  const double rate = shape.element.is_half() ? kHalfEpilogueRate : kEpilogueRate;
  return kEpilogueLatency + block.rows * block.cols * shape.element.bytes / rate;
}

// What the events of a schedule take, in cycles.
struct Times {
  double step, fixup, epilogue;
};

Times times_of(const Shape& shape, const Card& card, const Plan& plan) {
  if (plan.path == Path::kWgmma) {
    const bool c_is_aligned = shape.c_period <= kSectorBytes / kVectorBytes;
    const int width = kWgmmaWidths[plan.shape_index];
    return {kWgmmaStepOverhead + width * kWgmmaColumnStep, kWgmmaFixupLatency + width * kWgmmaColumnFixup,
            width * (c_is_aligned ? kWgmmaColumnEpilogue : kWgmmaUnalignedC)};
  }
  const BlockShape block = block_shapes(shape.element)[plan.shape_index];
  const double fixup = kFixupLatency + block.rows * block.cols * shape.element.sum_bytes() / kFixupRate;
  return {step_cycles(shape, card, block), fixup, epilogue_cycles(shape, block)};
}

// schedule.h explains the rounds, the slices and the tails.
double schedule_cycles(const Shape& shape, const Card& card, const Plan& plan) {
  const Schedule& s = plan.schedule;
  const auto [step, fixup, epilogue] = times_of(shape, card, plan);
  const double whole_rounds = double(ceil_div(s.whole_tiles, s.blocks)) * (s.steps * step + epilogue);
  if (s.split_tiles == 0) return whole_rounds;
  if (plan.split_k_slices > 1) return s.slice_steps * step + epilogue + kSecondKernel;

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

// The pieces at the bottom and at the right may be smaller, so there are up to four kinds.
double copying_cycles(const Shape& shape, const Card& card, const Copies& copies) {
  const auto kinds = [](Index length, Index size) {
    return std::array{std::pair(size, length / size), std::pair(length % size, Index{length % size > 0})};
  };
  double multiplying = 0;
  for (const auto& [rows, down] : kinds(shape.m, copies.rows)) {
    for (const auto& [cols, across] : kinds(shape.n, copies.cols)) {
      if (down * across > 0)
        multiplying +=
            double(down * across) * cost(shape, card, plan_for_piece(shape, card, copies, rows, cols));
    }
  }
  const auto copy_once = [&](Index length, Index size) {
    const double bytes = double(length * shape.element.bytes) * double(shape.k) * double(shape.count);
    return double(ceil_div(length, size)) * kAlignLaunch + bytes / (kAlignRate * card.multiprocessors);
  };
  // B is copied again for each piece of A, unless it fits whole.
  const Index copies_of_b = copies.cols < shape.n ? ceil_div(shape.m, copies.rows) : 1;
  return multiplying + (copies.a_bytes > 0 ? copy_once(shape.m, copies.rows) : 0) +
         (copies.b_bytes > 0 ? double(copies_of_b) * copy_once(shape.n, copies.cols) : 0);
}

// Padding costs as much as real entries do, so the best tile is one that fits the product closely.
double direct_loads(const Shape& shape, const Card& card, const Plan& plan) {
  const WarpShape warp = kWarpShapes[plan.shape_index];
  const double tiles = double(ceil_div(shape.m, warp.rows)) * double(ceil_div(shape.n, warp.cols));
  const double term =
      warp.rows + warp.cols + warp.rows * warp.cols / (kLoadCycles * sum_rate(shape.element, card));
  const double steps = double(ceil_div(shape.k, warp.depth)) * (warp.depth * term + kDirectStepOverhead);
  return tiles * (steps + warp.rows * warp.cols + kDirectTileOverhead);
}

}  // namespace

double cost(const Shape& shape, const Card& card, const Plan& plan) {
  switch (plan.path) {
    case Path::kTiled: return schedule_cycles(shape, card, plan);
    case Path::kWgmma: return schedule_cycles(shape, card, plan) + kWgmmaLaunch;
    case Path::kCopiesThenWgmma: return copying_cycles(shape, card, plan.copies);
    default: return direct_loads(shape, card, plan);
  }
}

double fixup_lead_steps(const Shape& shape, const Card& card, const Plan& plan) {
  const Times times = times_of(shape, card, plan);
  return kFixupLead * times.fixup / times.step;
}

}  // namespace gemmlab::cuda

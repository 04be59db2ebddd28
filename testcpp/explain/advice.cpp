#include "advice.h"

#include "testcpp/plugin/text.h"

namespace lab {

// In the ladder's order, since each cure pays only after those before it.
std::string next_step(const Symptoms& symptoms) {
  if (symptoms.share_of_roof >= kNearTheRoof)
    return "It is near its roof. What is left is more cores and awkward shapes: docs/step3.md#threads";
  const bool multiplies = symptoms.loop && symptoms.loop->fmas + symptoms.loop->other_arithmetic > 0;
  const HotLoop loop = symptoms.loop.value_or(HotLoop());
  if (multiplies) {
    if (4 * loop.spills > loop.fmas + loop.other_arithmetic)
      return "The hot loop spills its sums to the stack. Use a tile that fits in the registers, with sizes "
             "known when compiling: docs/step3.md#simd";
    if (2 * loop.stores >= std::max(loop.fmas, loop.other_arithmetic / 2) && loop.stores > 0)
      return "The hot loop loads and stores C at every step. Keep a tile of C in registers for the whole "
             "sum: docs/step1.md#register_tile";
    if (loop.sums < 4)
      return "Each multiply-add waits for the one before. Keep 8 or more independent sums, as a tile of C "
             "does: docs/step1.md#register_tile";
  }
  if (!symptoms.small && std::max(symptoms.cliff, symptoms.fall) > kCliff) {
    if (symptoms.excess_misses == 0)
      return "It waits for memory at large sizes. Work in blocks, and pack them: docs/step2.md";
    return symptoms.excess_misses > 8 ? "It reads the same numbers from far away again and again. Work on "
                                        "blocks that stay in cache: docs/step2.md#blocked"
                                      : "Its blocks crowd into a few cache sets and pages. Copy them into "
                                        "contiguous buffers: docs/step2.md#packed";
  }
  if (!symptoms.loop) return "The evidence shows no one cause. With objdump installed, the hot loop may.";
  if (!multiplies || loop.share < 0.4)
    return "Most of the time goes to work around the multiply-adds, such as packing, edges or calls. Make "
           "that cheaper, or skip it for this shape: docs/step3.md#tuned";
  if (loop.vector_bits < symptoms.widest_bits)
    return format(
        "The hot loop uses part of each vector unit. Make its sums %d-bit vectors: docs/step3.md#simd",
        symptoms.widest_bits);
  if (loop.fmas == 0) return "It multiplies and adds in separate instructions. Fuse them: docs/step3.md#simd";
  if (loop.sums < 8)
    return "Too few sums are under way to fill the multiply-add units. Use a larger tile: docs/step3.md#simd";
  return "The hot loop is sound, so the rest is lost around it: in packing, in edge tiles, or waiting for C. "
         "Tune the block sizes, and prefetch: docs/step3.md#tuned";
}

std::string next_step(const CudaResources& function) {
  if (function.spill_bytes > 0)
    return "It spills registers to memory. Give each thread a smaller tile: docs/cuda.md#register_tiles";
  if (function.tensor_cores)
    return "It uses the tensor cores. What is left is to fit the tile and the grid to the shape: "
           "docs/cuda.md#tuned";
  if (!function.shares)
    return "Each thread fetches its own operands. Make a warp's loads neighbours, then share tiles within a "
           "block: docs/cuda.md#coalesced";
  if (function.registers <= 64)
    return "Each thread holds few sums, so loads outnumber multiply-adds. Give it a tile of C: "
           "docs/cuda.md#register_tiles";
  if (!function.copies_ahead)
    return "It makes no asynchronous copies. Load the next tile while multiplying this one: "
           "docs/cuda.md#pipeline";
  return "It multiplies on the ordinary units. Use the tensor cores: docs/cuda.md#tensor_cores";
}

}  // namespace lab

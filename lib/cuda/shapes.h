// The tile shapes that are compiled, as data for both the planner and the kernels.
#pragma once

#include <gemmlab/matrix.h>

#include <array>

namespace gemmlab::cuda {

struct Element {
  int bytes, parts;

  bool operator==(const Element&) const = default;
  constexpr bool is_half() const { return bytes == 2; }
  constexpr bool is_double() const { return bytes == 8 && parts == 1; }
};

// For the tiled kernel.
struct BlockShape {
  int rows = 0, cols = 0, depth = 0;  // a stage of the pipeline holds rows x depth of A and depth x cols of B
  int warps_down = 0, warps_across = 0;
  int teams = 1;  // of that many warps each, which share out every stage's depth

  static constexpr int kCopyingThreads = 128;
  constexpr int warps() const { return warps_down * warps_across * teams; }  // that multiply
  constexpr int threads() const { return 32 * warps() + kCopyingThreads; }

  // Small enough to be chosen when many slices of k leave their sums for a second kernel.
  constexpr bool leaves_slices(Element element) const {
    return element.is_double() && rows * cols <= 64 * 64;
  }

  // Its sums fill 96 registers a thread or more, which leaves too few unless the copying warps give up
  // theirs.
  constexpr bool borrows_registers(Element element) const {
    return rows * cols * teams / (32 * warps()) * element.parts * (element.is_half() ? 1 : 2) >= 96;
  }
};

// Unused entries are empty. Each precision has a shape that fits a card with 99 KB of shared memory.
constexpr std::array<BlockShape, 11> block_shapes(Element element) {
  if (element.is_half()) return {{{128, 256, 64, 2, 4}, {128, 64, 64, 4, 2}}};
  if (element.parts == 2) return {{{64, 128, 16, 2, 4}, {64, 64, 16, 2, 4}, {64, 32, 16, 4, 2}}};
  if (!element.is_double()) return {{{128, 128, 32, 2, 4}, {96, 96, 32, 2, 4}, {64, 64, 32, 2, 2, 2}}};
  // Many sizes, so that one of them comes close to filling every multiprocessor in its last round.
  return {{{128, 128, 32, 2, 4},
           {128, 96, 16, 2, 4},
           {96, 96, 16, 2, 4},
           {128, 64, 32, 4, 2},
           {80, 64, 32, 1, 4, 2},
           {96, 48, 32, 2, 2, 2},
           {64, 64, 32, 2, 2, 2},
           {64, 32, 32, 4, 2},
           {32, 32, 64, 2, 2, 2},
           {128, 16, 32, 8, 1},
           {16, 16, 128, 1, 1, 8}}};
}

// Elements from one line of a stage to the next. The padding spreads a fragment over all the memory banks.
GEMMLAB_ANYWHERE constexpr int stage_pitch(int rows, int depth, bool along_k, int element_bytes) {
  if (element_bytes == 2) return (along_k ? depth : rows) + 8;
  return along_k ? depth + 4 : rows + 32 / element_bytes;
}

GEMMLAB_ANYWHERE constexpr int stage_elements(int rows, int depth, bool along_k, int element_bytes) {
  return (along_k ? rows : depth) * stage_pitch(rows, depth, along_k, element_bytes);
}

// A slot of the ring holds a stage of each operand, and its barriers.
constexpr int kSlotExtraBytes = 128;

// Memory is written in sectors of this size, and a part of one costs more than the whole.
constexpr int kSectorBytes = 32;

// For the direct kernel: a warp's tile, and how many terms it loads at once.
struct WarpShape {
  int rows, cols, depth;
  int resident;  // warps on a multiprocessor, which sets the registers each may use
};

constexpr std::array<WarpShape, 8> kWarpShapes = {{{16, 8, 8, 32},
                                                   {16, 8, 32, 20},
                                                   {16, 16, 12, 24},
                                                   {16, 16, 16, 20},
                                                   {32, 8, 8, 28},
                                                   {32, 16, 8, 20},
                                                   {32, 16, 16, 16},
                                                   {32, 24, 8, 16}}};

constexpr int kDirectWarps = 4;                       // in a block
constexpr int kEntryThreads = 256, kEntriesEach = 4;  // for the entry kernel
constexpr int kRowThreads = 256, kRowsEach = 4;
constexpr int kDotThreads = 256, kDotBlocks = 2;  // on a multiprocessor

}  // namespace gemmlab::cuda

// The tile shapes that are compiled, as data for both the planner and the kernels.
#pragma once

#include <gemmlab/matrix.h>

#include <array>

namespace gemmlab::cuda {

struct Element {
  int bytes, parts;  // a complex number has two parts

  bool operator==(const Element&) const = default;
  constexpr bool is_half() const { return bytes == 2; }
  constexpr bool is_double() const { return bytes == 8 && parts == 1; }
  constexpr bool has_double_parts() const { return bytes == 8 * parts; }
  constexpr int sum_bytes() const { return 8 * parts; }  // at most: some cards sum floats in float
};

// Data-centre cards have FP64 tensor cores at least as fast as their FP32 units, so the code for their
// compute capabilities uses those for every precision.
GEMMLAB_ANYWHERE constexpr bool uses_fp64_tensor_cores(int capability) {
  return capability == 80 || capability == 90 || capability == 100;
}

constexpr int kOldestTiledCapability = 80;  // older cards have no asynchronous copies

// These sizes are the hardware's.
constexpr int kVectorBytes = 16;  // the widest load or copy of one thread
constexpr int kSectorBytes = 32;  // memory is written in sectors, and part of one costs more than the whole
constexpr int kCacheLineBytes = 128;

// For the tiled kernel: a block's tile of C, and how its warps share it.
struct BlockShape {
  int rows = 0, cols = 0, depth = 0;  // a stage of the pipeline holds rows x depth of A and depth x cols of B
  int warps_down = 0, warps_across = 0;
  int teams = 1;  // each team has that many warps, and takes its own share of every stage's depth

  static constexpr int kProducerThreads = 128;
  constexpr int warps() const { return warps_down * warps_across * teams; }  // the consumers
  constexpr int threads() const { return 32 * warps() + kProducerThreads; }

  // Whether the kernel can leave its slices' sums for a second kernel. Only small tiles are ever cut into
  // enough slices for that to pay, so the others are compiled without it.
  constexpr bool leaves_slices(Element element) const {
    return element.is_double() && rows * cols <= 64 * 64;
  }

  // Whether a consumer needs some of the producer's registers: see give_up_registers() in ptx.cuh.
  constexpr bool borrows_registers(Element element) const {
    const int sums = rows * cols * teams / (32 * warps()) * element.parts;
    const int registers_per_sum = element.is_half() ? 1 : 2;  // a float takes one, and a double two
    constexpr int kTooManyForSums = 96;                       // these leave a thread too few for the rest
    return sums * registers_per_sum >= kTooManyForSums;
  }
};

// The shortest and the longest column of any tile below.
constexpr int kThinTile = 16, kTallestTile = 128;

// Each entry is {rows, cols, depth, warps_down, warps_across, teams}. So {128, 128, 32, 2, 4} is a tile of
// 128 x 128 with 32 terms in a stage, shared by 2 x 4 warps.
// Unused entries are empty. Each precision has a shape that fits a card with 99 KB of shared memory.
constexpr std::array<BlockShape, 11> block_shapes(Element element) {
  if (element.is_half()) return {{{128, 256, 64, 2, 4}, {128, 64, 64, 4, 2}}};
  if (element.parts == 2) return {{{64, 128, 16, 2, 4}, {64, 64, 16, 2, 4}, {64, 32, 16, 4, 2}}};
  if (!element.is_double()) return {{{128, 128, 32, 2, 4}, {96, 96, 32, 2, 4}, {64, 64, 32, 2, 2, 2}}};
  // Doubles have many sizes, so that one of them nearly fills every multiprocessor in its last round.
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

// Elements from one line of a tile in shared memory to the next. The padding spreads the elements that a warp
// loads together over all the memory banks.
GEMMLAB_ANYWHERE constexpr int shared_tile_pitch(int rows, int depth, bool along_k, int element_bytes) {
  if (element_bytes == 2) return (along_k ? depth : rows) + 8;
  return along_k ? depth + 4 : rows + 32 / element_bytes;
}

constexpr int shared_tile_elements(int rows, int depth, bool along_k, int element_bytes) {
  return (along_k ? rows : depth) * shared_tile_pitch(rows, depth, along_k, element_bytes);
}

// A stage's two barriers take this much, because the next stage must be aligned for the TMA.
constexpr int kStageBarrierBytes = 128;

// For the wgmma kernel: a cluster's blocks, the side of its tile of C, and the bytes along k in one step.
constexpr int kClusterBlocks = 2, kClusterTile = 256, kWgmmaStepBytes = 128;
constexpr int kClusterWarps = 16;                     // the consumers of both blocks
constexpr int kSwizzledLength = kWgmmaStepBytes / 2;  // the halves in one step

// In half precision a tile may also be shorter along the lines of C, so that the last round comes out fuller.
constexpr std::array<int, 3> kWgmmaWidths = {256, 192, 128};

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

constexpr int kDirectWarps = 4;                       // in a block of the direct kernel
constexpr int kEntryThreads = 256, kEntriesEach = 4;  // the entry kernel's block, and a thread's entries
constexpr int kRowThreads = 256, kRowsEach = 4;       // the row kernel's block, and a thread's rows
constexpr int kDotThreads = 256, kDotBlocks = 2;      // the dot kernel's block, and a multiprocessor's blocks

// A thread of the row kernel holds all of B, and one of the dot kernel all of C. This is their longest side.
constexpr int kWidestInRegisters = 4;

}  // namespace gemmlab::cuda

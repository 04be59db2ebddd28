// One operand's tile in shared memory, and the ways to fill it. B is held transposed, so both tiles are
// Rows x Depth, with a column for each term. AlongK says whether the operand is contiguous in k in global
// memory (K-major). The tile keeps that order, so no copy ever transposes.
#pragma once

#include <numeric>

#include "lib/cuda/ptx.cuh"
#include "lib/cuda/tensor_map.h"

namespace gemmlab::cuda {

// Rows x Depth elements. Its lines are rows if AlongK, and else columns.
template <class T, int Rows, int Depth, bool AlongK>
struct SharedTile {
  static constexpr int kLines = AlongK ? Rows : Depth, kLength = AlongK ? Depth : Rows;
  static constexpr int kPitch = shared_tile_pitch(Rows, Depth, AlongK, sizeof(T));

  // Where term p of row i lies, in bytes.
  GEMMLAB_DEVICE static unsigned offset(int i, int p) {
    return (AlongK ? i * kPitch + p : p * kPitch + i) * sizeof(T);
  }

  // Starts copying a block with any strides, an element at a time. Past its edges the tile gets zeros.
  GEMMLAB_DEVICE void fill_slowly(Matrix<const T> block, int thread) {
    const Matrix<const T> from = AlongK ? block.transposed() : block;
#pragma unroll 2
    for (unsigned e = thread; e < Rows * Depth; e += BlockShape::kProducerThreads) {
      const int x = e % kLength, y = e / kLength;
      copy_async<sizeof(T)>(&lines[y][x], address_of(from, x, y), x < int(from.rows) && y < int(from.cols));
    }
  }

  // Has the TMA fetch the tile that is `down` tiles and `step` steps into the operand. tensor_map.h explains
  // the two maps.
  GEMMLAB_DEVICE void fill_by_tma(const PaddingMaps& maps, int in_batch, int down, int step, Barrier& full) {
    const int segment = AlongK ? step : down, first_line = (AlongK ? down : step) * kLines;
    const bool whole = segment < maps.whole_segments;
    tma_load(lines, whole ? &maps.segmented : &maps.plain,
             BoxCorner{whole ? 0 : segment * kLength * T::kParts, whole ? segment : 0, first_line, in_batch},
             full);
  }

  alignas(128) T lines[kLines][kPitch];
};

GEMMLAB_DEVICE void prefetch_maps(const PaddingMaps& maps) {
  prefetch_tensor_map(maps.whole_segments > 0 ? &maps.segmented : &maps.plain);
}

// One thread's share of copying whole tiles from a panel with contiguous lines, Width elements at a time.
// Integer instructions take time from the tensor cores, so rows are tested only if the panel is AtEdge.
template <class T, int Rows, int Depth, bool AlongK, int Width, bool AtEdge>
class Copier {
  using To = SharedTile<T, Rows, Depth, AlongK>;
  // The threads form a grid: kAlong of them side by side in each of kAcross lines.
  static constexpr int kCopiesInLine = To::kLength / Width;
  static constexpr int kAlong = std::gcd(kCopiesInLine, 32), kAcross = BlockShape::kProducerThreads / kAlong;
  static_assert(To::kLines % kAcross == 0);

 public:
  GEMMLAB_DEVICE Copier(Matrix<const T> panel, int first_step, int thread)
      : to_next_lines_(kAcross * (AlongK ? panel.row_stride : panel.col_stride)),
        to_next_step_(AlongK ? Depth - To::kLines * panel.row_stride : 0) {
    const int x = thread % kAlong * Width, y = thread / kAlong;
    from_ = (AlongK ? address_of(panel, y, x) : address_of(panel, x, y)) +
            Index{first_step} * Depth * panel.col_stride;
    to_ = in_register((y * To::kPitch + x) * sizeof(T));
    rows_left_ = int(panel.rows) - (AlongK ? y : x);
  }

  // Starts the copies for one step, and moves on to the next.
  GEMMLAB_DEVICE void fill(To& tile) {
    T* const to = at_shared_address<T>(shared_address(&tile) + to_);
#pragma unroll
    for (int line = 0; line < To::kLines; line += kAcross, from_ += to_next_lines_) {
#pragma unroll
      for (int along = 0; along < To::kLength; along += kAlong * Width) {
        copy_async<Width * sizeof(T)>(to + line * To::kPitch + along, from_ + along,
                                      !AtEdge || (AlongK ? line : along) < rows_left_);
      }
    }
    from_ += to_next_step_;
  }

 private:
  Index to_next_lines_, to_next_step_;
  const T* from_;
  unsigned to_;
  int rows_left_;
};

// How many elements a Copier can move at once from this panel: a vector, one, or none if its lines have gaps.
template <bool AlongK, class T>
GEMMLAB_DEVICE int copy_width(Matrix<const T> panel) {
  constexpr int kVector = kVectorBytes / sizeof(T);
  const Matrix<const T> lines = AlongK ? panel.transposed() : panel;
  if (lines.row_stride != 1) return 0;
  const bool aligned = lines_are_aligned(lines.data, sizeof(T), lines.col_stride);
  return aligned && (AlongK || panel.rows % kVector == 0) ? kVector : 1;
}

}  // namespace gemmlab::cuda

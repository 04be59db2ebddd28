// One operand's way into shared memory.
#pragma once

#include "ptx.cuh"
#include "tensor_map.h"

namespace gemmlab::cuda {

// Rows x Depth elements in shared memory, as lines that run the same way as in global memory.
template <class T, int Rows, int Depth, bool AlongK>
struct Stage {
  static constexpr int kLines = AlongK ? Rows : Depth, kLength = AlongK ? Depth : Rows;

  static constexpr int kPitch = stage_pitch(Rows, Depth, AlongK, sizeof(T));

  // Where term p of row i lies, in bytes.
  GEMMLAB_DEVICE static unsigned offset(int i, int p) {
    return (AlongK ? i * kPitch + p : p * kPitch + i) * sizeof(T);
  }

  // Starts copying a block with any strides, an element at a time. What it lacks is filled with zeros.
  GEMMLAB_DEVICE void fill_slowly(Matrix<const T> block, int thread) {
    const Matrix<const T> from = AlongK ? block.transposed() : block;
#pragma unroll 2
    for (unsigned e = thread; e < Rows * Depth; e += BlockShape::kCopyingThreads) {
      const int x = e % kLength, y = e / kLength;
      copy_async<sizeof(T)>(&lines[y][x], near(from, x, y), x < int(from.rows) && y < int(from.cols));
    }
  }

  // Has the copy engine fetch the block that is `down` tiles and `step` steps into the operand.
  GEMMLAB_DEVICE void fill_by_engine(const TensorMaps& maps, int in_batch, int down, int step,
                                     Barrier& filled) {
    const int piece = AlongK ? step : down, first_line = (AlongK ? down : step) * kLines;
    const bool whole = piece < maps.whole_pieces;
    copy_box(lines, whole ? &maps.cut : &maps.plain, whole ? 0 : piece * kLength * T::kParts,
             whole ? piece : 0, first_line, in_batch, filled);
  }

  alignas(128) T lines[kLines][kPitch];
};

GEMMLAB_DEVICE void prefetch_maps(const TensorMaps& maps) {
  prefetch_tensor_map(maps.whole_pieces > 0 ? &maps.cut : &maps.plain);
}

// One thread's share of copying whole stages from a panel with contiguous lines, Width elements at a time.
// Every integer instruction here takes time from the tensor cores, so only a Ragged panel has its edge
// tested.
template <class T, int Rows, int Depth, bool AlongK, int Width, bool Ragged>
class Copier {
  using To = Stage<T, Rows, Depth, AlongK>;
  static constexpr int kChunks = To::kLength / Width, kAlong = kChunks % 32 == 0   ? 32
                                                               : kChunks % 16 == 0 ? 16
                                                               : kChunks % 8 == 0  ? 8
                                                                                   : 4;
  static constexpr int kAcross = BlockShape::kCopyingThreads / kAlong;
  static_assert(To::kLines % kAcross == 0 && kChunks % kAlong == 0);

 public:
  GEMMLAB_DEVICE Copier(Matrix<const T> panel, int first_step, int thread)
      : to_next_lines_(kAcross * (AlongK ? panel.row_stride : panel.col_stride)),
        to_next_step_(AlongK ? Depth - To::kLines * panel.row_stride : 0) {
    const int x = thread % kAlong * Width, y = thread / kAlong;
    from_ = (AlongK ? near(panel, y, x) : near(panel, x, y)) + Index{first_step} * Depth * panel.col_stride;
    to_ = kept((y * To::kPitch + x) * sizeof(T));
    rows_left_ = int(panel.rows) - (AlongK ? y : x);
  }

  GEMMLAB_DEVICE void fill(To& stage) {
    T* const to = at_shared_address<T>(shared_address(&stage) + to_);
#pragma unroll
    for (int line = 0; line < To::kLines; line += kAcross, from_ += to_next_lines_) {
#pragma unroll
      for (int along = 0; along < To::kLength; along += kAlong * Width) {
        copy_async<Width * sizeof(T)>(to + line * To::kPitch + along, from_ + along,
                                      !Ragged || (AlongK ? line : along) < rows_left_);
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

// How many elements a Copier can move at once from this panel: 16 bytes' worth, one, or none if it has gaps.
template <bool AlongK, class T>
GEMMLAB_DEVICE int copy_width(Matrix<const T> panel) {
  constexpr int kWide = 16 / sizeof(T);
  const Matrix<const T> lines = AlongK ? panel.transposed() : panel;
  const bool aligned =
      (reinterpret_cast<std::uintptr_t>(lines.data) | lines.col_stride * sizeof(T)) % 16 == 0;
  return lines.row_stride != 1 ? 0 : aligned && (AlongK || panel.rows % kWide == 0) ? kWide : 1;
}

}  // namespace gemmlab::cuda

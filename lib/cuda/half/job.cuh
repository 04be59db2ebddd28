// Half precision on the wgmma kernel: how the tiles reach shared memory, and how wgmma is told of them.
//
// In shared memory a line has 64 halves. If an operand's lines run along k, its tile is one line for each
// row. If not, the tile is cut into squares of 64 rows x 64 terms, with one line for each term. wgmma reads
// either, so no operand is ever transposed.
//
// A line is 128 bytes, so the same place in every line would fall on the same memory banks. The TMA therefore
// swizzles: in line i, the 16 bytes numbered c go to place c ^ (i % 8). wgmma undoes that as it reads.
#pragma once

#include "epilogue.cuh"

namespace gemmlab::cuda {

template <int Cols, bool AAlongK, bool BAlongK>
struct HalfJob {
  using Sum = float;
  static constexpr int kCols = Cols, kEpilogueBytes = kHalfStagingBytes;
  static constexpr int kLineBytes = kWgmmaStepBytes, kSquareBytes = kSwizzledLength * kLineBytes;
  // The lines in one box of the TMA. Each block fetches half of the lines of B.
  static constexpr int kLinesOfA = AAlongK ? kWgmmaBlockRows : kSwizzledLength;
  static constexpr int kLinesOfB = (BAlongK ? Cols : kSwizzledLength) / kClusterBlocks;

  Schedule schedule;
  HalfOutput output;
  CUtensorMap a_map, b_map;

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  using Epilogue = HalfEpilogue<Cols>;

  class Loader {
   public:
    GEMMLAB_DEVICE Loader(const HalfJob& job, TileCoord coord, int first_step, int rank)
        : job_(job),
          in_a_(job.output.product.a.stride == 0 ? 0 : coord.in_batch),
          in_b_(job.output.product.bt.stride == 0 ? 0 : coord.in_batch),
          top_(coord.down * kClusterTile + rank * kWgmmaBlockRows),
          left_(coord.across * Cols),
          own_line_(rank * kLinesOfB),
          term_(first_step * kSwizzledLength) {}

    GEMMLAB_DEVICE void load_next(WgmmaStage<Cols>& stage, Barrier& full) {
#pragma unroll
      for (int box = 0; box < (AAlongK ? 1 : kWgmmaBlockRows / kSwizzledLength); ++box) {
        const int row = top_ + box * kSwizzledLength;
        const BoxCorner corner = AAlongK ? BoxCorner{term_, 0, row, in_a_} : BoxCorner{row, 0, term_, in_a_};
        tma_load(stage.a + box * kSquareBytes, &job_.a_map, corner, full);
      }
#pragma unroll
      for (int box = 0; box < (BAlongK ? 1 : Cols / kSwizzledLength); ++box) {
        const int col = left_ + box * kSwizzledLength;
        BoxCorner corner = BAlongK ? BoxCorner{term_, 0, col, in_b_} : BoxCorner{col, 0, term_, in_b_};
        corner.line += own_line_;
        tma_multicast(stage.b + box * kSquareBytes + own_line_ * kLineBytes, &job_.b_map, corner, full);
      }
      term_ += kSwizzledLength;
    }

   private:
    const HalfJob& job_;
    int in_a_, in_b_, top_, left_, own_line_, term_;
  };

  GEMMLAB_DEVICE void prefetch() const {
    prefetch_tensor_map(&a_map);
    prefetch_tensor_map(&b_map);
    if (output.aligned) prefetch_tensor_map(&output.map);
  }

  GEMMLAB_DEVICE void multiply(float (&sums)[Cols / 2], const WgmmaStage<Cols>& stage, int warpgroup,
                               bool add) const {
    const auto of_a =
        MatrixDescriptor(stage.a + warpgroup * kSquareBytes, kSquareBytes, 8 * kLineBytes).swizzled();
    const auto of_b = MatrixDescriptor(stage.b, kSquareBytes, 8 * kLineBytes).swizzled();
    // From one term to the next is one element along a line, or else one line.
    constexpr int kTermOfA = AAlongK ? sizeof(Half) : kLineBytes,
                  kTermOfB = BAlongK ? sizeof(Half) : kLineBytes;
#pragma unroll
    for (int term = 0; term < kSwizzledLength; term += 16) {
      wgmma_half<AAlongK, BAlongK>(sums, of_a.after(term * kTermOfA), of_b.after(term * kTermOfB),
                                   add || term > 0);
    }
  }
#endif
};

}  // namespace gemmlab::cuda

// The half-precision epilogue of one warp, which has 16 rows of up to 256 of sums. C is arranged so that its
// rows are its lines. A lane holds only pairs of neighbours, so the sums pass through a staging buffer in
// shared memory, in chunks of 16 x 64, and leave in whole lines. There are two ways:
//
// - If C is aligned and beta is 0, they are rounded to halves and the TMA stores them. The buffer holds two
//   chunks. The others wait in registers until the next tile is under way, so that the tensor cores do not
//   stand idle while memory takes the first two.
// - Otherwise they pass as floats, and the lanes read and write C themselves.
#pragma once

#include "lib/cuda/fixup.cuh"
#include "lib/cuda/tensor_map.h"
#include "lib/cuda/wgmma_kernel.cuh"

namespace gemmlab::cuda {

constexpr int kChunkRows = 16, kChunkCols = kSwizzledLength;
constexpr int kHalfStagingBytes = kChunkRows * kChunkCols * sizeof(float);

struct HalfOutput {
  Product<Half> product;
  Fixup fixup;
  bool aligned;     // whether the rows of C are whole, aligned vectors of 16 bytes
  CUtensorMap map;  // of C, if it is aligned
};

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
template <int Cols>
class HalfEpilogue {
  static constexpr int kChunks = Cols / kChunkCols, kFirstChunks = 2, kLaterChunks = kChunks - kFirstChunks;
  static constexpr int kSums = Cols / 2, kChunkSums = kSums / kChunks;  // in each lane
  static constexpr int kVector = kVectorBytes / sizeof(Half);

  template <class T>
  struct alignas(kVectorBytes) Vector {
    T entries[kVector];
  };

 public:
  template <class Job>
  GEMMLAB_DEVICE HalfEpilogue(const Job& job, int warp_in_cluster, char* staging)
      : output_(job.output), warp_(warp_in_cluster), staging_(staging) {}

  GEMMLAB_DEVICE void prepare(const WorkUnit& unit, TileCoord coord) {
    store_waiting_chunks();
    corner_ = {coord.across * Cols, 0, coord.down * kClusterTile + kChunkRows * warp_, coord.in_batch};
    if (output_.product.reads_c() && unit.sends_to < 0) prefetch(rows_of_c());
  }

  GEMMLAB_DEVICE void finish(float (&sums)[kSums], const WorkUnit& unit) {
    // prepare() has stored these. Clearing them tells the compiler that their registers are free.
#pragma unroll
    for (unsigned& pair : pairs_) pair = 0;
    if (corner_.line >= output_.product.m()) return;

    auto& in_fours = reinterpret_cast<Number<float, 4>(&)[kSums / 4]>(sums);  // for wide loads and stores
    const auto own_share_of = [&](int mailbox) { return mailbox * kClusterWarps + warp_; };
    if (unit.sends_to >= 0) return output_.fixup.send(own_share_of(unit.sends_to), in_fours);
    for (int mailbox = unit.end_received - 1; mailbox >= unit.first_received; --mailbox)
      output_.fixup.receive_and_add(own_share_of(mailbox), in_fours);

    if (!output_.aligned) return update_entries(sums, rows_of_c());
    if (output_.product.reads_c()) return update_vectors(sums, rows_of_c());
    round_chunks<kFirstChunks>(sums);
    store_chunks<kFirstChunks>();
    round_chunks<kLaterChunks>(sums + kFirstChunks * kChunkSums);
    chunks_wait_ = kLaterChunks > 0;
  }

  GEMMLAB_DEVICE void drain() {
    store_waiting_chunks();
    wait_until_tma_stores_have_read();
  }

 private:
  GEMMLAB_DEVICE static int lane() { return threadIdx.x % 32; }

  GEMMLAB_DEVICE Matrix<Half> rows_of_c() const {
    return output_.product.c[corner_.in_batch].block(corner_.line, corner_.along, kChunkRows, Cols);
  }

  GEMMLAB_DEVICE static void prefetch(Matrix<Half> c) {
    for (int run = lane(); run < kChunkRows * kChunks; run += 32) {
      const int i = run / kChunks, j = run % kChunks * kChunkCols;
      if (i < int(c.rows) && j < int(c.cols)) prefetch_to_l2(address_of(c, i, j));
    }
  }

  // ---- By the TMA

  template <int Chunks>
  GEMMLAB_DEVICE void round_chunks(const float* sums) {
    const auto alpha = float(output_.product.alpha.part[0]);
#pragma unroll
    for (int pair = 0; pair < Chunks * kChunkSums / 2; ++pair)
      pairs_[pair] = two_halves(fma(alpha, sums[2 * pair], 0.0F), fma(alpha, sums[2 * pair + 1], 0.0F));
  }

  template <int Chunks>
  GEMMLAB_DEVICE void store_chunks() {
    constexpr int kChunkBytes = kChunkRows * kChunkCols * sizeof(Half);
    wait_until_tma_stores_have_read();
    __syncwarp();
    // Each instruction stores 16 x 16 halves, and each lane names one vector of them, swizzled as in job.cuh.
    const int row = lane() % kChunkRows;
#pragma unroll
    for (int left = 0; left < Chunks * kChunkCols; left += 16) {
      const int vector = left % kChunkCols / kVector + lane() / kChunkRows;
      char* const line = staging_ + left / kChunkCols * kChunkBytes + row * kChunkCols * sizeof(Half);
      store_matrices(line + (vector ^ row % 8) * kVectorBytes, pairs_ + left / 4);
    }
    fence_for_tma();
    __syncwarp();
#pragma unroll
    for (int chunk = 0; chunk < Chunks; ++chunk, corner_.along += kChunkCols) {
      if (lane() == 0) tma_store(&output_.map, corner_, staging_ + chunk * kChunkBytes);
    }
  }

  GEMMLAB_DEVICE void store_waiting_chunks() {
    if (chunks_wait_) store_chunks<kLaterChunks>();
    chunks_wait_ = false;
  }

  // ---- By the lanes

  // The place of a chunk's entry in the buffer. Neighbouring rows are swizzled onto different banks.
  GEMMLAB_DEVICE Number<float, 1>* staged(int i, int j) const {
    return reinterpret_cast<Number<float, 1>*>(staging_) + i * kChunkCols + (j ^ i % 4 * 8);
  }

  GEMMLAB_DEVICE void stage_chunk(const float* sums) const {
    __syncwarp();  // the previous chunk has been read
#pragma unroll
    for (int e = 0; e < kChunkSums; e += 2) {
      void* const to = staged(lane() / 4 + e / 2 % 2 * 8, e / 4 * 8 + lane() % 4 * 2);
      *static_cast<float2*>(to) = {sums[e], sums[e + 1]};
    }
    __syncwarp();
  }

  // For an aligned C. Eight lanes share a row of a chunk, so the warp covers it in four passes of four rows.
  GEMMLAB_DEVICE void update_vectors(const float (&sums)[kSums], Matrix<Half> c) const {
    constexpr int kPasses = 4;
    const int top = lane() / 8, left = lane() % 8 * kVector;
    c.col_stride = 1;
    c = c.block(top, left, c.rows, c.cols);
    const auto exists = [&](int chunk, int pass) {
      return 4 * pass < int(c.rows) && chunk * kChunkCols < int(c.cols);
    };
    const auto in_c = [&](int chunk, int pass) {
      return reinterpret_cast<uint4*>(address_of(c, 4 * pass, 0) + chunk * kChunkCols);
    };
    // Each chunk's loads go out one chunk early, so that they do not wait for memory one after another.
    uint4 old[kChunks][kPasses] = {};
    const auto load = [&](int chunk) {
#pragma unroll
      for (int pass = 0; pass < kPasses; ++pass) {
        if (exists(chunk, pass)) old[chunk][pass] = *in_c(chunk, pass);
      }
    };
    load(0);
#pragma unroll
    for (int chunk = 0; chunk < kChunks; ++chunk) {
      if (chunk + 1 < kChunks) load(chunk + 1);
      stage_chunk(sums + chunk * kChunkSums);
#pragma unroll
      for (int pass = 0; pass < kPasses; ++pass) {
        const auto own = *reinterpret_cast<const Vector<Number<float, 1>>*>(staged(top + 4 * pass, left));
        // Older toolkits have no std::bit_cast on the device, and need to have seen the size of the type.
        static_assert(sizeof(Vector<Half>) == sizeof(uint4));
        auto values = __builtin_bit_cast(Vector<Half>, old[chunk][pass]);
        update_values<kVector>(output_.product, own.entries, values.entries);
        if (exists(chunk, pass)) *in_c(chunk, pass) = __builtin_bit_cast(uint4, values);
      }
    }
  }

  // For any C. A lane takes two columns of each chunk.
  GEMMLAB_DEVICE void update_entries(const float (&sums)[kSums], Matrix<Half> c) const {
#pragma unroll 1
    for (int chunk = 0; chunk * kChunkCols < int(c.cols); ++chunk) {
      const Matrix<Half> own = c.block(0, chunk * kChunkCols + lane(), kChunkRows, kChunkCols);
      const auto exists = [&](int e) { return e / 2 < int(own.rows) && e % 2 * 32 < int(own.cols); };
      Half values[kChunkSums] = {};
      if (output_.product.reads_c()) {
#pragma unroll
        for (int e = 0; e < kChunkSums; ++e) {
          if (exists(e)) values[e] = *address_of(own, e / 2, e % 2 * 32);
        }
      }
      // Registers can be named only by constants, so each chunk has its own call.
#pragma unroll
      for (int which = 0; which < kChunks; ++which) {
        if (which == chunk) stage_chunk(sums + which * kChunkSums);
      }
#pragma unroll
      for (int e = 0; e < kChunkSums; ++e) {
        update_values<1>(output_.product, staged(e / 2, lane() + e % 2 * 32), values + e);
        if (exists(e)) *address_of(own, e / 2, e % 2 * 32) = values[e];
      }
    }
  }

  const HalfOutput& output_;
  int warp_;
  char* staging_;
  unsigned pairs_[kChunkSums];  // two chunks, as pairs of halves
  BoxCorner corner_{};          // where the next chunk belongs in C
  bool chunks_wait_ = false;
};
#endif

}  // namespace gemmlab::cuda

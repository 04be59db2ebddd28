// The kernels that go from doubles to planes of residues, and back.
//
// They also do Strassen's method. With L levels, each matrix is cut into 2^L x 2^L blocks, and there are 7^L
// products, each of a sum of blocks of A and a sum of blocks of B. split_kernel takes those sums, and
// combine_kernel adds each product to its blocks of C. Both work on integers, so nothing is rounded. A thread
// takes the same few entries of every block. The plane for modulus t and product p is number t 7^L + p.
#pragma once

#include "arithmetic.h"
#include "lib/common/strassen_table.h"
#include "lib/cuda/ptx.cuh"
#include "planes.cuh"

namespace gemmlab::cuda::residue {

// X is A, or the transpose of B.
template <int Levels, Role Which>
__global__ void __launch_bounds__(OperandPlanes::kThreads)
    split_kernel(Matrix<const double> X, const double* scales, const __grid_constant__ Basis basis,
                 OperandPlanes to) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  constexpr int kSide = 1 << Levels, kProducts = strassen_products(Levels);
  const OperandPlanes::Share share = to.share();

  // Scale four terms of each block, and round them to integers.
  std::int64_t integers[kSide][kSide][4];
#pragma unroll
  for (int down = 0; down < kSide; ++down) {
    const Index i = share.row + down * to.rows;
    const double scale = i < X.rows ? scales[i] : 0;
#pragma unroll
    for (int e = 0; e < 4 * kSide; ++e) {
      const Index p = share.term + e / 4 * to.terms + e % 4;
      integers[down][e / 4][e % 4] = llrint((i < X.rows && p < X.cols ? X(i, p) : 0) * scale);
    }
  }

  // For each modulus and each product, add up the product's blocks, and store four residues as one word.
  const Index plane_words = to.plane_bytes() / 4;
  unsigned* word = share.word;
#pragma unroll(Levels == 0 ? 2 : 1)
  for (int t = 0; t < basis.count; ++t) {
    const Modulus p = basis.moduli[t];
    unsigned digests[kSide * kSide][4];
#pragma unroll
    for (int e = 0; e < 4 * kSide * kSide; ++e)
      digests[e / 4][e % 4] = digest_of(integers[e / 4 / kSide][e / 4 % kSide][e % 4], p);
    unrolled<kProducts>([&]<int Product>() {
      unsigned sums[4] = {p.offset, p.offset, p.offset, p.offset};
      unrolled<kSide * kSide>([&]<int Block>() {
        constexpr int kDown = Block / kSide, kAlong = Block % kSide;
        constexpr int kSign = Which == Role::kA ? strassen_sign(Which, Levels, Product, kDown, kAlong)
                                                : strassen_sign(Which, Levels, Product, kAlong, kDown);
#pragma unroll
        for (int e = 0; e < 4; ++e) sums[e] += unsigned(kSign) * digests[Block][e];
      });
      __stcs(word, lowest_bytes(residue_of(sums[0], p), residue_of(sums[1], p), residue_of(sums[2], p),
                                residue_of(sums[3], p)));
      word += plane_words;
    });
  }
#endif
}

struct Update {
  double alpha, beta;
  Matrix<double> C;
  const double *row_scales, *col_scales;
};

constexpr int kCombineThreads = 128,
              kCombineBlocks = ProductPlanes::kChunkBytes / 2 / kCombineThreads;  // for a chunk

template <int Levels>
__global__ void __launch_bounds__(kCombineThreads)
    combine_kernel(ProductPlanes from, const __grid_constant__ Basis basis, Update update) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  constexpr int kSide = 1 << Levels, kProducts = strassen_products(Levels), kAhead = 2;
  const unsigned chunk = blockIdx.x / kCombineBlocks,
                 first_byte = blockIdx.x % kCombineBlocks * kCombineThreads * 2;
  const int byte = first_byte + 2 * threadIdx.x;
  const auto prefetch = [&](int t) {
    if (t < basis.count && threadIdx.x < 2 * kProducts)
      prefetch_to_l2(from.chunk(chunk, t * kProducts + threadIdx.x / 2) + first_byte + threadIdx.x % 2 * 128);
  };
  for (int t = 1; t < kAhead; ++t) prefetch(t);

  // For each modulus, add up the products for two neighbouring entries of each block of C.
  Fraction fractions[kSide * kSide][2];
#pragma unroll(Levels == 0 ? 8 : Levels == 1 ? 2 : 1)
  for (int t = 0; t < basis.count; ++t) {
    prefetch(t + kAhead);
    const char* const bytes = from.chunk(chunk, t * kProducts) + byte;
    int sums[kSide * kSide][2] = {};
    unrolled<kProducts>([&]<int Product>() {
      const char2 pair = __ldg(reinterpret_cast<const char2*>(bytes + Product * ProductPlanes::kChunkBytes));
      unrolled<kSide * kSide>([&]<int Block>() {
        constexpr int kSign = strassen_sign(Role::kC, Levels, Product, Block / kSide, Block % kSide);
        sums[Block][0] += kSign * pair.x, sums[Block][1] += kSign * pair.y;
      });
    });
#pragma unroll
    for (int e = 0; e < 2 * kSide * kSide; ++e)
      fractions[e / 2][e % 2].add(sums[e / 2][e % 2], basis.moduli[t]);
  }

  // Undo the scales, and update C.
  const Matrix<double> C = update.C;
  const Index top = from.row_of(chunk, byte), left = from.col_of(chunk, byte);
  double of_columns[2 * kSide];
#pragma unroll
  for (int e = 0; e < 2 * kSide; ++e)
    of_columns[e] = inverse_of_scale(update.col_scales[min(left + e / 2 * from.cols + e % 2, C.cols - 1)]);
#pragma unroll
  for (int down = 0; down < kSide; ++down) {
    const Index i = top + down * from.rows;
    if (i >= C.rows) break;
    const double of_row = basis.grain * inverse_of_scale(update.row_scales[i]);
    double old[2 * kSide];
#pragma unroll
    for (int e = 0; e < 2 * kSide; ++e) {
      const Index j = left + e / 2 * from.cols + e % 2;
      old[e] = update.beta != 0 && j < C.cols ? C(i, j) : 0;
    }
#pragma unroll
    for (int e = 0; e < 2 * kSide; ++e) {
      const Index j = left + e / 2 * from.cols + e % 2;
      const double sum = fractions[down * kSide + e / 2][e % 2].grains(basis) * of_row * of_columns[e];
      if (j < C.cols) C(i, j) = fma(update.alpha, sum, update.beta * old[e]);
    }
  }
#endif
}

}  // namespace gemmlab::cuda::residue

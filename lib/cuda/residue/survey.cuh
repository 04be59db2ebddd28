// The first pass over an operand X, which is A or the transpose of B, so that its rows run along k.
// norms_kernel measures each row. magnitudes_kernel writes a sample of |X| as bytes, whose product gives the
// certificate a lower bound on |A| |B|. Once the moduli are chosen, scales_kernel gives each row its scale.
#pragma once

#include "certificate.h"
#include "planes.cuh"

namespace gemmlab::cuda::residue {

constexpr int kSurveyRows = 32;  // for each block, with as many threads for each row

// There is no atomic maximum for doubles. But numbers that are not negative are ordered as their bits are.
GEMMLAB_DEVICE void raise_to(double& most, double value) {
  atomicMax(reinterpret_cast<long long*>(&most), __double_as_longlong(value));
}

__global__ void __launch_bounds__(kSurveyRows* kSurveyRows)
    norms_kernel(Matrix<const double> X, RowNorms* norms, Spread* worst) {
  __shared__ double partial[3][kSurveyRows][kSurveyRows + 1];
  const bool along_k = llabs(X.col_stride) < llabs(X.row_stride);
  const int lane = threadIdx.x % kSurveyRows, warp = threadIdx.x / kSurveyRows;
  const int row = along_k ? warp : lane, turn = along_k ? lane : warp;
  const Index top = Index{blockIdx.x} * kSurveyRows;
  RowNorms own;
  if (top + row < X.rows) {
#pragma unroll 8
    for (Index p = turn; p < X.cols; p += kSurveyRows) own.add(X(top + row, p));
  }
  partial[0][row][turn] = own.sum, partial[1][row][turn] = own.squares, partial[2][row][turn] = own.largest;
  __syncthreads();
  if (warp > 0 || top + lane >= X.rows) return;
  RowNorms whole;
  for (int i = 0; i < kSurveyRows; ++i)
    whole.add({partial[0][lane][i], partial[1][lane][i], partial[2][lane][i]});
  norms[top + lane] = whole;
  const Spread spread = spread_of(whole, X.cols);
  raise_to(worst->norm, spread.norm);
  raise_to(worst->peak, spread.peak);
}

__global__ void magnitudes_kernel(Matrix<const double> X, const RowNorms* norms, Sample sample,
                                  OperandPlanes to) {
  static_assert(Sample::kRun == kStepTerms);
  const auto [row, term, word] = to.share();
  const bool exists = row < X.rows;
  const Index first = term / kStepTerms * sample.stride + term % kStepTerms;
  const auto magnitude = [&, i = row](int e) {
    return exists ? magnitude_of(X(i, first + e), norms[i], X.cols) : kLargestMagnitude;
  };
  *word = lowest_bytes(magnitude(0), magnitude(1), magnitude(2), magnitude(3));
}

__global__ void scales_kernel(const RowNorms* norms, Index rows, const __grid_constant__ Basis basis,
                              double* scales) {
  const Index row = Index{blockIdx.x} * blockDim.x + threadIdx.x;
  if (row < rows) scales[row] = scale_of(norms[row], basis);
}

}  // namespace gemmlab::cuda::residue

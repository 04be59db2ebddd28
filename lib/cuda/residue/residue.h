// The residue method in two calls: survey() measures the operands, and multiply() does the product. They are
// apart so that tests can run the second on any plan. gemm_residue.cpp has an overview.
#pragma once

#include <gemmlab/cuda.h>

#include "certificate.h"
#include "pieces.h"

namespace gemmlab::cuda::residue {

// The bytes before the planes, and those that a survey needs after them.
Index header_bytes(Index m, Index n);
Index survey_bytes(Index m, Index n, Index k);

// C = alpha A B + beta C, with B held transposed. `workspace` is aligned to 256 bytes.
struct Call {
  double alpha;
  Matrix<const double> A, Bt;
  double beta;
  Matrix<double> C;  // best with contiguous rows
  char* workspace;
  int multiprocessors;
  cudaStream_t stream;

  // Waits for the stream. It leaves the rows' norms in the workspace, for multiply().
  cudaError_t survey(Survey& found) const;
  cudaError_t multiply(const Pieces& pieces) const;
};

}  // namespace gemmlab::cuda::residue

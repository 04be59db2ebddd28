// Forgets the rows below the last whole tile.
// Cause: dropped-tile
#include "wrong.h"

void gemm(double alpha, In A, In B, double beta, Out C) {
  plain_gemm(alpha, A, B, beta, C.block(0, 0, C.rows / 4 * 4, C.cols));
}

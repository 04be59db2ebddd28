// New idea: one instruction does 2, 4 or 8 multiply-adds. Only the micro-kernel changes: see simd_kernel.h.
// Lesson: docs/step3.md. Run: make step3 && ./test_gemm packed simd 1024 1024 1024
#include "simd_kernel.h"
#include "step2/five_loops.h"

void gemm(double alpha, Matrix<const double> A, Matrix<const double> B, double beta, Matrix<double> C) {
  five_loops<MR, NR, simd_micro_kernel>(alpha, A, B, beta, C);
}

Parts kernel_parts() { return parts_of_five_loops<MR, NR, simd_micro_kernel>(); }

// cuBLAS as a plug-in, under the same wrapper as the rungs.
#include "cublas_status.h"

const char* gemmlab_version() { return lab::cublas_version(); }

void lab::launch(const Call& call) {
  static const cublasHandle_t handle = [] {
    cublasHandle_t created;
    CHECK_CUBLAS(cublasCreate(&created));
    CHECK_CUBLAS(
        cublasSetMathMode(created, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION));  // float sums for half
    return created;
  }();
  const Precision precision = call.precision;
  const bool wide = precision == Precision::kDouble || precision == Precision::kDoubleComplex;
  const cudaDataType type = precision == Precision::kHalf      ? CUDA_R_16F
                            : precision == Precision::kSingle  ? CUDA_R_32F
                            : precision == Precision::kDouble  ? CUDA_R_64F
                            : precision == Precision::kComplex ? CUDA_C_32F
                                                               : CUDA_C_64F;
  const cublasComputeType_t sums = wide ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F;
  const cuDoubleComplex doubles[] = {{call.alpha[0], call.alpha[1]}, {call.beta[0], call.beta[1]}};
  const cuComplex floats[] = {cuComplexDoubleToFloat(doubles[0]), cuComplexDoubleToFloat(doubles[1])};
  const auto scalar = [&](int index) {
    return wide ? static_cast<const void*>(doubles + index) : floats + index;
  };

  const auto [transa, transb, a, b, c, m, n, k, lda, ldb, ldc] = ColumnMajorCall(call);
  if (call.batch == 1) {
    CHECK_CUBLAS(cublasGemmEx(handle, operation(transa), operation(transb), m, n, k, scalar(0), a.data, type,
                              lda, b.data, type, ldb, scalar(1), c.data, type, ldc, sums,
                              CUBLAS_GEMM_DEFAULT));
  } else {
    CHECK_CUBLAS(cublasGemmStridedBatchedEx(handle, operation(transa), operation(transb), m, n, k, scalar(0),
                                            a.data, type, lda, a.batch_stride, b.data, type, ldb,
                                            b.batch_stride, scalar(1), c.data, type, ldc, c.batch_stride,
                                            call.batch, sums, CUBLAS_GEMM_DEFAULT));
  }
}

// cublasXt as a plug-in. Its speed depends on a tile size that the caller must set, so it gets its best one.
#include <cublasXt.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "cublas_status.h"

namespace lab {
namespace {

cublasXtHandle_t handle() {
  static const cublasXtHandle_t only = [] {
    cublasXtHandle_t created;
    int devices[] = {0};
    CHECK_CUBLAS(cublasXtCreate(&created));
    CHECK_CUBLAS(cublasXtDeviceSelect(created, 1, devices));
    return created;
  }();
  return only;
}

template <class T, class Gemm>
void multiply_with(Gemm gemm, const Call& call) {
  const T alpha = scalar<T>(call.alpha), beta = scalar<T>(call.beta);
  const auto [transa, transb, a, b, c, m, n, k, lda, ldb, ldc] = ColumnMajorCall(call);
  check_cublas(
      gemm(handle(), operation(transa), operation(transb), m, n, k, &alpha, static_cast<const T*>(a.data),
           lda, static_cast<const T*>(b.data), ldb, &beta, static_cast<T*>(c.data), ldc),
      "cublasXt's gemm");
}

void multiply(const Call& call) {
  switch (call.precision) {
    case Precision::kSingle: return multiply_with<float>(cublasXtSgemm, call);
    case Precision::kDouble: return multiply_with<double>(cublasXtDgemm, call);
    case Precision::kComplex: return multiply_with<cuComplex>(cublasXtCgemm, call);
    case Precision::kDoubleComplex: return multiply_with<cuDoubleComplex>(cublasXtZgemm, call);
    case Precision::kHalf: throw Stop(Outcome::kUnsupported, "it has no half precision");
  }
}

void choose_tile(const Call& call) {
  char* const c = static_cast<char*>(call.c.data);
  const std::vector<char> first_c(c, c + call.c.bytes);
  const Index longest = std::max({call.c.rows, call.c.cols, call.a.cols});
  std::pair<double, int> best{1e300, 1024};
  for (const int tile : {1024, 2048, 4096, 8192, 16384}) {
    if (tile >= 2 * longest || 8 * tile < std::min<Index>(longest, 32768)) continue;
    CHECK_CUBLAS(cublasXtSetBlockDim(handle(), tile));
    for (int attempt = 0; attempt < 2; ++attempt)
      best = std::min(best, {seconds_of([&] { multiply(call); }), tile});
  }
  CHECK_CUBLAS(cublasXtSetBlockDim(handle(), best.second));
  std::copy(first_c.begin(), first_c.end(), c);
}

}  // namespace
}  // namespace lab

const char* gemmlab_version() { return lab::cublas_version(); }

void gemmlab_run(const lab::Call* call, lab::Outcome* outcome) {
  *outcome = lab::run_on_pinned_memory(*call, lab::multiply, lab::choose_tile);
}

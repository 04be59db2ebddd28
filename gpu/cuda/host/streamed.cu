// New idea: when the matrices start in host memory, copy some tiles while multiplying others.
// Here the time includes the copies, and the peer is cublasXt.
// Lesson: docs/cuda.md. Run: make cuda && ./test_gemm cuda/streamed --sizes 16K
#include <gemmlab/cuda.h>

#include "gpu/cuda/wrapper/wrapper.h"
#include "testcpp/plugin/library_call.h"

void gemmlab_run(const lab::Call* call, lab::Outcome* outcome) {
  *outcome = lab::run_on_pinned_memory(*call, [](const lab::Call& pinned) {
    lab::with_library_arguments<__half>(pinned, [](auto alpha, auto A, auto B, auto beta, auto C) {
      CHECK_CUDA(gemmlab::cuda::gemm_host(alpha, A, B, beta, C));
    });
  });
}

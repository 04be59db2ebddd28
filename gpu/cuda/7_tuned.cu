// New idea: a planner. The library in lib/cuda/ picks a kernel, a tile and a way to share out the last round.
// It takes every precision and whole batches, so this rung gets the harness's call itself.
// Lesson: docs/cuda.md. Run: make cuda && ./test_gemm cuda/tuned --suite skinny
#include <gemmlab/cuda.h>

#include "testcpp/plugin/library_call.h"
#include "wrapper/wrapper.h"

void lab::launch(const Call& call) {
  with_library_arguments<__half>(call, [&](auto alpha, auto A, auto B, auto beta, auto C) {
    CHECK_CUDA(gemmlab::cuda::gemm_batched(alpha, A, B, beta, C, call.c.batch_stride, call.batch));
  });
}

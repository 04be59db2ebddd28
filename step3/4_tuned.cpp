// New idea: decide at run time. The library in lib/ fits its blocks to this machine's caches, packs only
// what pays, has a kernel for every edge, and keeps its threads between calls.
// It takes every precision and whole batches, so this rung gets the harness's call itself.
// Lesson: docs/step3.md. Run: make step3 && ./test_gemm simd tuned --suite course
#include <gemmlab/gemm.h>
#include <gemmlab/kernel.h>

#include "testcpp/plugin/library_call.h"

#ifdef GEMMLAB_HAS_HALF
using Half = gemmlab::Half;
#else
using Half = void;
#endif

[[gnu::flatten]] void lab::launch(const Call& call) {
  with_library_arguments<Half>(call, [&](auto alpha, auto A, auto B, auto beta, auto C) {
    if (call.batch == 1) return gemmlab::gemm(alpha, A, B, beta, C, thread_count());
    gemmlab::gemm_batched(alpha, A, B, beta, C, call.c.batch_stride, call.batch, thread_count());
  });
}

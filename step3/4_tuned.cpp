// New idea: decide at run time. The library in lib/ fits its blocks to this machine's caches, packs only
// what pays, has a kernel for every edge, and keeps its threads between calls.
// It takes every precision and whole batches, so this rung gets the harness's call itself.
// Lesson: docs/step3.md. Run: make step3 && ./test_gemm simd tuned --suite course
#include <gemmlab/gemm.h>
#include <gemmlab/kernel.h>

#include "lib/cpu/gemm/tuned_blocks.h"
#include "testcpp/plugin/library_call.h"
#include "testcpp/plugin/space.h"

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

// What ./tune_gemm may vary.
void gemmlab_space(const lab::Call* call, lab::Outcome* outcome) {
  *outcome = lab::or_why_stopped([&] {
    gemmlab::tuning::Space space;
    lab::with_library_arguments<Half>(*call, [&]<class T>(auto, auto, auto, auto, Matrix<T>) {
      space = gemmlab::tuning_space<T>((call->c.by_rows ? call->transa : call->transb) != 'n');
    });
    return lab::as_outcome(space);
  });
}

// New idea: decide at run time. The library in lib/cpu/ fits its blocks to this machine's caches, packs only
// what pays, has a kernel for every edge, and keeps its threads between calls. So this rung only calls it.
// To read on, follow a call through docs/library.md.
// Lesson: docs/step3.md. Run: make step3 && ./test_gemm simd tuned --suite course
#include <gemmlab/gemm.h>
#include <gemmlab/kernel.h>

#include "lib/cpu/gemm/tuned_blocks.h"
#include "testcpp/plugin/library_call.h"
#include "testcpp/plugin/space.h"

// Not every compiler has a type for half precision.
#ifdef GEMMLAB_HAS_HALF
using Half = gemmlab::Half;
#else
using Half = void;
#endif

// The earlier rungs define gemm(), which takes one product of doubles. The library also takes other
// precisions and whole batches. So this rung defines launch(), which gets any call of the harness.
[[gnu::flatten]] void lab::launch(const Call& call) {
  const auto multiply = [&](auto alpha, auto A, auto B, auto beta, auto C) {
    if (call.batch == 1) {
      gemmlab::gemm(alpha, A, B, beta, C, thread_count());
    } else {
      gemmlab::gemm_batched(alpha, A, B, beta, C, call.c.batch_stride, call.batch, thread_count());
    }
  };
  // This calls `multiply` with scalars and matrices in the call's precision.
  with_library_arguments<Half>(call, multiply);
}

// The rest is only for ./tune_gemm, which asks what it may vary for a call: MC, KC and NC.
static gemmlab::tuning::Space tuning_space_of(const lab::Call& call) {
  gemmlab::tuning::Space space;
  lab::with_library_arguments<Half>(call, [&]<class T>(auto alpha, auto A, auto B, auto beta, Matrix<T> C) {
    space = gemmlab::tuning_space<T>({alpha, A.first, B.first, beta, C}, call.threads);
  });
  return space;
}

void gemmlab_space(const lab::Call* call, lab::Outcome* outcome) {
  *outcome = lab::or_why_stopped([&] { return lab::as_outcome(tuning_space_of(*call)); });
}

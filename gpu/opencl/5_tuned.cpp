// New idea: pack, as step 2 did. The library in lib/opencl/ then runs a kernel made for the device,
// with tuned parameters. It takes every precision and whole batches, so this rung is C++, and gets the call
// itself. Lesson: docs/opencl.md. Run: make opencl && ./test_gemm opencl/double_buffer opencl/tuned
#include "wrapper/plug_in.h"

#include <gemmlab/opencl.h>

#include "testcpp/plugin/library_call.h"
#include "testcpp/plugin/space.h"

namespace library = gemmlab::opencl;

namespace {

template <class T>
library::Matrix<T> view(Matrix<T> shape, const lab::Placed& placed) {
  return {placed.buffer, placed.offset, shape.rows, shape.cols, shape.row_stride, shape.col_stride};
}

}  // namespace

void lab::launch(const Call& call, const Placed& a, const Placed& b, const Placed& c) try {
  with_library_arguments<cl_half>(call, [&]<class T>(auto alpha, auto A, auto B, auto beta, Matrix<T> C) {
    library::gemm_batched(alpha, {view(call.a.matrix<T>(), a), A.batch_stride, A.conjugate},
                          {view(call.b.matrix<T>(), b), B.batch_stride, B.conjugate}, beta, view(C, c),
                          call.c.batch_stride, call.batch, the_queue());
  });
} catch (const library::Error& error) {
  throw Stop(error.status == CL_INVALID_OPERATION ? Outcome::kUnsupported : Outcome::kFailed, error.what());
}

void gemmlab_space(const lab::Call* call, lab::Outcome* outcome) {
  lab::with_library_arguments<cl_half>(*call, [&]<class T>(auto, auto A, auto, auto, Matrix<T> C) {
    *outcome = lab::as_outcome(
        library::tuning_space<T>(lab::the_queue(), C.rows, C.cols, A.first.cols, call->batch));
  });
}

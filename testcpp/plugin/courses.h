// The entry points of other courses. All compute C += A B, in double precision.
#pragma once

#include "call.h"

// Each may have C linkage or C++'s, and const operands or not. Those that a kernel lacks are null.
template <class In>
using SquareDgemm = void(int n, In* A, In* B, double* C);
template <class In>
using StridedDgemm = void(int m, int n, int k, In* A, int lda, In* B, int ldb, double* C, int ldc);

[[gnu::weak]] SquareDgemm<double> square_dgemm;
[[gnu::weak]] SquareDgemm<const double> square_dgemm;
[[gnu::weak]] StridedDgemm<double> bl_dgemm, MY_MMult;
[[gnu::weak]] StridedDgemm<const double> bl_dgemm, MY_MMult;
namespace in_c {
extern "C" {
[[gnu::weak]] SquareDgemm<double> square_dgemm;
[[gnu::weak]] StridedDgemm<double> bl_dgemm, MY_MMult;
}
}  // namespace in_c

namespace lab {

template <template <class> class Function>
Function<double>* whichever(Function<double>* in_c, Function<double>* plain,
                            Function<const double>* with_const) {
  return in_c ? in_c : plain ? plain : reinterpret_cast<Function<double>*>(with_const);
}

struct CourseKernel {
  SquareDgemm<double>* square = whichever<SquareDgemm>(in_c::square_dgemm, square_dgemm, square_dgemm);
  StridedDgemm<double>* blislab = whichever<StridedDgemm>(in_c::bl_dgemm, bl_dgemm, bl_dgemm);
  StridedDgemm<double>* strided =
      blislab ? blislab : whichever<StridedDgemm>(in_c::MY_MMult, MY_MMult, MY_MMult);

  void operator()(const Call& call, Index index) const {
    double *A = call.a.matrix<double>(index).data, *B = call.b.matrix<double>(index).data,
           *C = call.c.matrix<double>(index).data;
    if (!strided) return square(int(call.c.rows), A, B, C);
    strided(int(call.c.rows), int(call.c.cols), int(call.a.cols), A, int(call.a.leading_dimension), B,
            int(call.b.leading_dimension), C, int(call.c.leading_dimension));
  }
};

}  // namespace lab

// The calls of gemmlab/gemm.h.
#include <gemmlab/gemm.h>

#include <stdexcept>
#include <string>

#include "lib/common/shape_check.h"
#include "lib/cpu/gemm/multiply.h"
#include "lib/cpu/strassen/strassen.h"

namespace gemmlab {
namespace {

template <class T>
std::string size_of(Matrix<T> matrix) {
  return std::to_string(matrix.rows) + " x " + std::to_string(matrix.cols);
}

template <class T>
[[noreturn, gnu::noinline]] void refuse(const char* fault, Matrix<const T> A, Matrix<const T> B, Matrix<T> C,
                                        Index count) {
  throw std::invalid_argument("gemmlab::gemm: " + std::string(fault) + ". A is " + size_of(A) + ", B is " +
                              size_of(B) + " and C is " + size_of(C) +
                              (count == 1 ? "" : ", in a batch of " + std::to_string(count)));
}

template <class T>
Product<T> checked_product(Scalar<T> alpha, const In<T>& a, const In<T>& b, Scalar<T> beta, Matrix<T> C,
                           Index count = 1) {
  const Matrix<const T> A = a.first, B = b.first;
  if (const char* fault = shape_fault(A, B, C, count)) refuse(fault, A, B, C, count);
  return {alpha, A, B, beta, C, a.conjugate, b.conjugate};
}

}  // namespace

template <class T>
[[gnu::flatten]] void gemm(Scalar<T> alpha, In<T> A, In<T> B, Scalar<T> beta, Matrix<T> C, int max_threads) {
  multiply_inline(checked_product(alpha, A, B, beta, C), max_threads);
}

template <class T>
void gemm_batched(Scalar<T> alpha, In<T> A, In<T> B, Scalar<T> beta, Matrix<T> C, Index c_batch_stride,
                  Index count, int max_threads) {
  multiply_batch(checked_product(alpha, A, B, beta, C, count),
                 {count, A.batch_stride, B.batch_stride, c_batch_stride}, max_threads);
}

#define INSTANTIATE(T)                                                    \
  template void gemm(Scalar<T>, In<T>, In<T>, Scalar<T>, Matrix<T>, int); \
  template void gemm_batched(Scalar<T>, In<T>, In<T>, Scalar<T>, Matrix<T>, Index, Index, int);
GEMMLAB_FOR_ALL_TYPES(INSTANTIATE)
#undef INSTANTIATE

void gemm_strassen(double alpha, Matrix<const double> A, Matrix<const double> B, double beta,
                   Matrix<double> C, int max_threads) {
  const Product<double> product = checked_product<double>(alpha, A, B, beta, C);
  const InstructionSet& set = chosen_instruction_set();
  const std::optional<StrassenPlan> plan = plan_strassen(C.rows, C.cols, A.cols, set);
  plan ? multiply_by_strassen(product, *plan, set, max_threads) : multiply(product, max_threads);
}

const char* instruction_set() { return chosen_instruction_set().name; }

}  // namespace gemmlab

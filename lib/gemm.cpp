// The C++ interface.
#include <gemmlab/gemm.h>

#include <stdexcept>
#include <string>

#include "kernels/table.h"
#include "multiply.h"

namespace gemmlab {
namespace {

template <class T>
std::string size_of(Matrix<T> matrix) {
  return std::to_string(matrix.rows) + " x " + std::to_string(matrix.cols);
}

}  // namespace

void gemm(double alpha, Matrix<const double> A, Matrix<const double> B, double beta, Matrix<double> C,
          int max_threads) {
  if (A.rows != C.rows || B.cols != C.cols || A.cols != B.rows || C.rows < 0 || C.cols < 0 || A.cols < 0) {
    throw std::invalid_argument("gemmlab::gemm: A is " + size_of(A) + ", B is " + size_of(B) + " and C is " +
                                size_of(C));
  }
  multiply<double>({alpha, A, B, beta, C}, max_threads);
}

const char* instruction_set() { return chosen_instruction_set().name; }

}  // namespace gemmlab

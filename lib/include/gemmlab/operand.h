// The arguments that the CPU's and the GPU's calls have in common.
#pragma once

#include <gemmlab/matrix.h>

#include <type_traits>

#pragma GCC visibility push(default)
namespace gemmlab {

// A or B. A plain view converts to one.
template <class T>
struct Operand {
  Operand(Matrix<const T> first, Index batch_stride = 0, bool conjugate = false)
      : first(first), batch_stride(batch_stride), conjugate(conjugate) {}
  Operand(Matrix<T> first) : Operand(Matrix<const T>(first)) {}
  Operand(const T* data, Index rows, Index cols, Index row_stride, Index col_stride)
      : Operand(Matrix<const T>{data, rows, cols, row_stride, col_stride}) {}

  Matrix<const T> first;
  Index batch_stride;  // elements from one matrix of a batch to the next; 0 uses the same one throughout
  bool conjugate;
};

// The view's complex conjugate. A conjugate transpose is conjugated(A.transposed()).
template <class T>
Operand<std::remove_const_t<T>> conjugated(Matrix<T> matrix) {
  return {matrix, 0, true};
}

// The letter that the BLAS has for a type, and h for half precision.
template <class T>
constexpr char precision_of() {
  if (sizeof(T) == 2) return 'h';
  return std::is_class_v<T> ? (sizeof(T) == 8 ? 'c' : 'z') : (sizeof(T) == 4 ? 's' : 'd');
}

// T is deduced from C alone. These are plain members so that every compiler mangles the calls' names alike.
template <class T>
struct Types {
  using Scalar = std::conditional_t<sizeof(T) == 2, float, T>;  // of alpha and beta
  using In = Operand<T>;
};
template <class T>
using Scalar = typename Types<T>::Scalar;
template <class T>
using In = typename Types<T>::In;

}  // namespace gemmlab
#pragma GCC visibility pop

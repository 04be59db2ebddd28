// What every BLAS routine does with its arguments: read the flags, check in order, and report as the BLAS
// does.
#pragma once

#include <gemmlab/cblas.h>

#include <algorithm>
#include <utility>

#include "lib/cpu/base/element.h"

namespace gemmlab::blas {

// A demand on one argument. Positions count as in the Fortran call, so the layout's is 0.
// xerbla_ hears of a row-major call as the column-major one it stands for, in which some have changed places.
struct Check {
  bool holds;
  int position, position_by_rows = position;
};

// Tells the program's xerbla_, or else the user.
[[gnu::cold]] void report(const char* name, bool is_c, int position, int position_for_xerbla);

// Which interface was called. The Fortran one has no layout argument, and is column-major.
struct Caller {
  const char* name;  // as the Fortran BLAS spells it, padded to six characters
  bool is_c = false;
  int layout = CblasColMajor;

  bool by_rows() const { return layout == CblasRowMajor; }

  // Reports the first check that fails.
  template <std::size_t Count>
  [[gnu::always_inline]] bool accepts(const Check (&checks)[Count]) const {
    const auto passes = [&](Check check) __attribute__((always_inline)) {
      if (!check.holds)
        report(name, is_c, check.position, by_rows() ? check.position_by_rows : check.position);
      return check.holds;
    };
    // This is a loop over the checks, written so that the compiler must unroll it.
    const auto all_pass = [&]<std::size_t... I>(std::index_sequence<I...>) {
      return (passes(checks[I]) && ...);
    };
    const bool has_layout = by_rows() || layout == CblasColMajor;
    return passes({has_layout, 0}) && all_pass(std::make_index_sequence<Count>());
  }
};

// The C interface's number for a Fortran flag in either case, given its letters in the C order. 0 if invalid.
template <char... Letters>
int flag(const char* letter, int first_number) {
  const char capital = static_cast<char>(*letter & ~('a' - 'A'));
  int number = first_number - 1;
  const auto matches_next = [&](char candidate) {
    ++number;
    return capital == candidate;
  };
  return (matches_next(Letters) || ...) ? number : 0;
}

inline int transpose_flag(const char* letter) { return flag<'N', 'T', 'C'>(letter, CblasNoTrans); }
inline bool is_transpose_flag(int trans) { return trans >= CblasNoTrans && trans <= CblasConjNoTrans; }
inline bool transposes(int trans) { return trans == CblasTrans || trans == CblasConjTrans; }
inline bool conjugates(int trans) { return trans >= CblasConjTrans; }

// A matrix argument, whose rows and columns are counted after any transposition.
template <class T>
struct Stored {
  Stored(Caller caller, int trans, std::conditional_t<std::is_const_v<T>, const void, void>* data, Index rows,
         Index cols, Index ld)
      : by_rows(caller.by_rows() != transposes(trans)),
        view{static_cast<T*>(data), rows, cols, by_rows ? ld : 1, by_rows ? 1 : ld},
        fits(ld >= std::max<Index>(1, by_rows ? cols : rows)) {}

  bool by_rows;
  Matrix<T> view;
  bool fits;  // whether the leading dimension is long enough
};

// The C interface passes real scalars by value, and complex ones by address.
template <class T>
T value_of(T scalar) {
  return scalar;
}
template <class T>
T value_of(const void* scalar) {
  return *static_cast<const T*>(scalar);
}

}  // namespace gemmlab::blas

// DO(letter, LETTER, element type, the headers' type for it, the C interface's type for a scalar)
#define GEMMLAB_FOR_REAL_LETTERS(DO) DO(s, S, float, float, float) DO(d, D, double, double, double)
#define GEMMLAB_FOR_COMPLEX_LETTERS(DO) \
  DO(c, C, std::complex<float>, void, const void*) DO(z, Z, std::complex<double>, void, const void*)
#define GEMMLAB_FOR_ALL_LETTERS(DO) GEMMLAB_FOR_REAL_LETTERS(DO) GEMMLAB_FOR_COMPLEX_LETTERS(DO)

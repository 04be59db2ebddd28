// The micro-kernel's last step: from its sums to C = alpha A B + beta C. All complex arithmetic is here.
#pragma once

#include "arguments.h"
#include "simd.h"

namespace gemmlab {
namespace {

template <class T>
GEMMLAB_INLINE const Real<T>* components_of(const T* element) {
  return reinterpret_cast<const Real<T>*>(element);
}

// Alpha or beta, ready to multiply vectors. With sign = -1 it takes their conjugates first.
// For complex numbers, (x + y i)(re + im i) is (x, y) times (re, re), plus (y, x) times (-im, im).
template <class T, class V>
class Factor {
 public:
  GEMMLAB_INLINE explicit Factor(const T& scalar, Real<T> sign = 1) {
    const Real<T> re = components_of(&scalar)[0], im = components_of(&scalar)[kComponents<T> - 1];
    real_part_ = kIsComplex<T> ? alternating<V>(re, re * sign) : broadcast<V>(re);
    imaginary_part_ = alternating<V>(-im * sign, im);
  }

  GEMMLAB_INLINE V times(V x, V plus = V{}) const {
    const V sum = multiply_add(x, real_part_, plus);
    return kIsComplex<T> ? multiply_add(swapped<1>(x), imaginary_part_, sum) : sum;
  }

 private:
  V real_part_, imaginary_part_;
};

// Sets the tile of C to alpha sums + beta C. For real numbers, start at "Apply alpha and beta". There
// Factor(x).times(v, w) is just x v + w.
//
// A complex tile has two columns of sums for each of its own: A times the real parts of B, and A times the
// imaginary parts. They hold all four real products, so a conjugate is only a choice of signs.
template <class Column, int Sums, class T, class V>
GEMMLAB_INLINE void update_c(const KernelArguments<T>& arguments, const Column& column,
                             V (&sums)[Sums][Column::kVectors], T* c) {
  constexpr int kCols = Sums / kComponents<T>;
  const Index c_col_stride = arguments.c_col_stride;
  const auto for_each_vector = [&](const auto& use) GEMMLAB_LAMBDA {
    T* entries = c;
    GEMMLAB_UNROLL
    for (int j = 0; j < kCols; ++j, entries += c_col_stride) {
      entries = opaque(entries);
      GEMMLAB_UNROLL
      for (int v = 0; v < Column::kVectors; ++v) use(sums[j][v], entries, v);
    }
  };

  // Join each pair of columns of sums into one of complex numbers.
  if constexpr (kIsComplex<T>) {
    const Real<T> zero = arguments.conjugate_a == arguments.conjugate_b ? 0.0 : -0.0;
    const V signs = alternating<V>(-zero, zero);
    GEMMLAB_UNROLL
    for (int j = 0; j < kCols; ++j) {
      GEMMLAB_UNROLL
      for (int v = 0; v < Column::kVectors; ++v)
        sums[j][v] = sums[2 * j][v] + flip_signs(swapped<1>(sums[2 * j + 1][v]), signs);
    }
  }
  // Apply alpha and beta, still in the registers.
  const auto alpha = [&]() GEMMLAB_LAMBDA {
    return Factor<T, V>(arguments.alpha, kIsComplex<T> && arguments.conjugate_a ? -1 : 1);
  };
  if (arguments.update == Update::kAdd) {
    for_each_vector([&](V& sum, T* entries, int v) GEMMLAB_LAMBDA { sum += column.read(entries, v); });
  } else if (arguments.update == Update::kAddScaled) {
    for_each_vector([&, by = alpha()](V& sum, T* entries, int v)
                        GEMMLAB_LAMBDA { sum = by.times(sum, column.read(entries, v)); });
  } else if (arguments.update == Update::kStoreScaled) {
    for_each_vector([by = alpha()](V& sum, T*, int) GEMMLAB_LAMBDA { sum = by.times(sum); });
  } else if (arguments.update == Update::kGeneral) {
    for_each_vector([&, by = alpha(), beta = Factor<T, V>(arguments.beta)](V& sum, T* entries, int v)
                        GEMMLAB_LAMBDA { sum = by.times(sum, beta.times(column.read(entries, v))); });
  }
  // Store only after all of C has been read, because a column's vectors may overlap.
  for_each_vector([&](V& sum, T* entries, int v) GEMMLAB_LAMBDA { column.write(entries, v, sum); });
}

}  // namespace
}  // namespace gemmlab

// The micro-kernel's last step: from its sums to C = alpha A B + beta C. All complex arithmetic is here.
#pragma once

#include "simd.h"
#include "table.h"

namespace gemmlab {
namespace {

template <class T>
GEMMLAB_INLINE const Real<T>* parts_of(const T* element) {
  return reinterpret_cast<const Real<T>*>(element);
}

// Alpha or beta, ready to multiply vectors. With sign = -1 it takes their conjugates first.
template <class T, class V>
class Factor {
 public:
  GEMMLAB_INLINE explicit Factor(const T& scalar, Real<T> sign = 1) {
    const Real<T> re = parts_of(&scalar)[0], im = parts_of(&scalar)[kParts<T> - 1];
    straight_ = kParts<T> == 1 ? broadcast<V>(re) : alternating<V>(re, re * sign);
    crossed_ = alternating<V>(-im * sign, im);
  }

  GEMMLAB_INLINE V times(V x, V plus = V{}) const {
    const V sum = multiply_add(x, straight_, plus);
    return kParts<T> == 1 ? sum : multiply_add(swapped<1>(x), crossed_, sum);
  }

 private:
  V straight_, crossed_;
};

// A complex tile has two columns of sums for each of its own: A times the real parts of B, and A times the
// imaginary parts. They hold all four real products, so a conjugate is only a choice of signs.
template <class Column, int Sums, class T, class V>
GEMMLAB_INLINE void update_c(const Tile<T>& tile, const Column& column, V (&sums)[Sums][Column::kVectors],
                             T* c) {
  constexpr int kCols = Sums / kParts<T>;
  const Index c_col_stride = tile.c_col_stride;
  const auto for_each_vector = [&](const auto& use) GEMMLAB_LAMBDA {
    T* entries = c;
    GEMMLAB_UNROLL
    for (int j = 0; j < kCols; ++j, entries += c_col_stride) {
      entries = opaque(entries);
      GEMMLAB_UNROLL
      for (int v = 0; v < Column::kVectors; ++v) use(sums[j][v], entries, v);
    }
  };

  if constexpr (kParts<T> == 2) {
    const Real<T> zero = tile.conjugate_a == tile.conjugate_b ? 0.0 : -0.0;
    const V signs = alternating<V>(-zero, zero);
    GEMMLAB_UNROLL
    for (int j = 0; j < kCols; ++j) {
      GEMMLAB_UNROLL
      for (int v = 0; v < Column::kVectors; ++v)
        sums[j][v] = sums[2 * j][v] + flip_signs(swapped<1>(sums[2 * j + 1][v]), signs);
    }
  }
  const auto alpha = [&]() GEMMLAB_LAMBDA {
    return Factor<T, V>(tile.alpha, kParts<T> == 2 && tile.conjugate_a ? -1 : 1);
  };
  if (tile.update == Update::kAdd) {
    for_each_vector([&](V& sum, T* entries, int v) GEMMLAB_LAMBDA { sum += column.read(entries, v); });
  } else if (tile.update == Update::kAddScaled) {
    for_each_vector([&, by = alpha()](V& sum, T* entries, int v)
                        GEMMLAB_LAMBDA { sum = by.times(sum, column.read(entries, v)); });
  } else if (tile.update == Update::kStoreScaled) {
    for_each_vector([by = alpha()](V& sum, T*, int) GEMMLAB_LAMBDA { sum = by.times(sum); });
  } else if (tile.update == Update::kGeneral) {
    for_each_vector([&, by = alpha(), beta = Factor<T, V>(tile.beta)](V& sum, T* entries, int v)
                        GEMMLAB_LAMBDA { sum = by.times(sum, beta.times(column.read(entries, v))); });
  }
  // Only now, because a column's vectors may overlap.
  for_each_vector([&](V& sum, T* entries, int v) GEMMLAB_LAMBDA { column.write(entries, v, sum); });
}

}  // namespace
}  // namespace gemmlab

// How one column of a tile, of any height, sits in vectors. No lane is idle and none is masked: a piece that
// would stick out below the column moves up, and overlaps its neighbour. The rows in both are computed twice,
// with the same result. So nothing outside the column is touched, and no stray lane raises a flag.
#pragma once

#include "simd.h"

namespace gemmlab {
namespace {

//   rows  0 1 2 3 4 5 6 7 8 9
//        [0 1 2 3|4 5 6 7]
//                    [6 7 8 9]
template <class Element, int Bytes, int Count>
class WholeVectors {
 public:
  using T = Element;
  using V = Vector<T, Bytes>;
  static constexpr int kVectors = Count, kLanes = Bytes / sizeof(T), kMostRows = Count * kLanes,
                       kPieceBytes = Bytes;

  GEMMLAB_INLINE explicit WholeVectors(Index rows) : last_(rows - kLanes) {}
  GEMMLAB_INLINE V read(const T* column, int v) const { return load<V>(column + first_row(v)); }
  GEMMLAB_INLINE void write(T* column, int v, V value) const { store(column + first_row(v), value); }

 private:
  GEMMLAB_INLINE Index first_row(int v) const { return Count > 1 && v == Count - 1 ? last_ : v * kLanes; }
  Index last_;
};

//   rows  0 1 2     in one vector:  [0 1|1 2]
template <class Element, int HalfBytes>
class TwoHalves {
 public:
  using T = Element;
  using V = Vector < T, HalfBytes<8 ? 16 : 2 * HalfBytes>;
  static constexpr int kVectors = 1, kMostRows = 2 * HalfBytes / sizeof(T), kPieceBytes = HalfBytes;

  GEMMLAB_INLINE explicit TwoHalves(Index rows) : last_(rows - kMostRows / 2) {}
  GEMMLAB_INLINE V read(const T* column, int) const {
    return gather<V, HalfBytes>([&](int half) GEMMLAB_LAMBDA { return half % 2 ? column + last_ : column; });
  }
  GEMMLAB_INLINE void write(T* column, int, V value) const {
    store_halves<HalfBytes>(column, column + last_, value);
  }

 private:
  Index last_;
};

}  // namespace
}  // namespace gemmlab

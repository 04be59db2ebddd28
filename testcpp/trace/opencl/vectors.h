// OpenCL C's vector types, in C++.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <type_traits>

namespace opencl_c {

template <class T, int N>
struct Vector;

// Each lane has a number, and in a short vector also a letter.
template <class T, int N>
struct Lanes;
#define GEMMLAB_LANES(N, letters, ...)                     \
  template <class T>                                       \
  struct Lanes<T, N> {                                     \
    union {                                                \
      T whole __attribute__((vector_size(N * sizeof(T)))); \
      T lane[N];                                           \
      struct {                                             \
        T __VA_ARGS__;                                     \
      };                                                   \
      struct {                                             \
        letters                                            \
      };                                                   \
    };                                                     \
  };
GEMMLAB_LANES(2, T x; T y;, s0, s1)
GEMMLAB_LANES(4, T x; T y; T z; T w;, s0, s1, s2, s3)
GEMMLAB_LANES(8, T x; T y; T z; T w;, s0, s1, s2, s3, s4, s5, s6, s7)
GEMMLAB_LANES(16, T x; T y; T z; T w;, s0, s1, s2, s3, s4, s5, s6, s7, s8, s9, sa, sb, sc, sd, se, sf)

constexpr bool is_aligned_run(std::initializer_list<int> lanes) {
  int next = *lanes.begin();
  for (const int lane : lanes) {
    if (lane != next++) return false;
  }
  return next % lanes.size() == 0;
}

template <class T, int N>
struct Vector : Lanes<T, N> {
  using Lanes<T, N>::whole, Lanes<T, N>::lane;
  using Half = std::conditional_t<N == 2, T, Vector<T, N / 2>>;

  Vector() = default;
  Vector(T value) { whole = value - decltype(whole){}; }

  // From numbers and shorter vectors, one after another.
  template <class... Pieces>
  requires(sizeof...(Pieces) > 1) Vector(Pieces... pieces) {
    int filled = 0;
    (append(filled, pieces), ...);
  }

  // What translate.cpp puts in place of .xy and the like. Only an aligned run of lanes can be assigned to.
  template <int First, int... Rest>
  requires(is_aligned_run({First, Rest...})) auto& swizzle() {
    return *reinterpret_cast<Vector<T, 1 + sizeof...(Rest)>*>(lane + First);
  }
  template <int... Picked>
  const Vector<T, sizeof...(Picked)> swizzle() const {
    return {lane[Picked]...};
  }
  Half& lo() const { return *reinterpret_cast<Half*>(const_cast<T*>(lane)); }
  Half& hi() const { return *reinterpret_cast<Half*>(const_cast<T*>(lane + N / 2)); }
  const Half even() const { return every_other(0); }
  const Half odd() const { return every_other(1); }

#define GEMMLAB_OPERATOR(sign)                                         \
  friend Vector& operator sign##=(Vector& left, const Vector& right) { \
    left.whole = left.whole sign right.whole;                          \
    return left;                                                       \
  }                                                                    \
  friend Vector operator sign(Vector left, const Vector& right) { return left sign## = right; }
  GEMMLAB_OPERATOR(+)
  GEMMLAB_OPERATOR(-)
  GEMMLAB_OPERATOR(*)
  GEMMLAB_OPERATOR(/)
  friend Vector operator-(const Vector& x) { return x * Vector(T(-1)); }
  friend Vector fma(const Vector& x, const Vector& y, const Vector& z) { return x * y + z; }

  friend T dot(const Vector& x, const Vector& y) {
    const Vector products = x * y;
    T sum = 0;
    for (int i = 0; i < N; ++i) sum += products.lane[i];
    return sum;
  }

 private:
  void append(int& filled, T value) { lane[filled++] = value; }
  template <int Length>
  void append(int& filled, const Vector<T, Length>& piece) {
    for (int i = 0; i < Length; ++i) lane[filled++] = piece.lane[i];
  }

  Half every_other(int first) const {
    Half half;
    for (int i = 0; i < N / 2; ++i) reinterpret_cast<T*>(&half)[i] = lane[2 * i + first];
    return half;
  }
};

// vloadN and vstoreN need only the alignment of one lane.
#define GEMMLAB_VECTORS(N)                                              \
  using real##N = Vector<real, N>;                                      \
  using float##N = Vector<float, N>;                                    \
  using double##N = Vector<double, N>;                                  \
  using int##N = Vector<int, N>;                                        \
  using uint##N = Vector<unsigned, N>;                                  \
  using long##N = Vector<long, N>;                                      \
  template <class T>                                                    \
  Vector<T, N> vload##N(std::size_t index, const T* from) {             \
    Vector<T, N> loaded;                                                \
    for (int i = 0; i < N; ++i) loaded.lane[i] = from[index * N + i];   \
    return loaded;                                                      \
  }                                                                     \
  template <class T>                                                    \
  void vstore##N(const Vector<T, N>& value, std::size_t index, T* to) { \
    for (int i = 0; i < N; ++i) to[index * N + i] = value.lane[i];      \
  }

using real = GEMMLAB_REAL;
GEMMLAB_VECTORS(2)
GEMMLAB_VECTORS(4)
GEMMLAB_VECTORS(8)
GEMMLAB_VECTORS(16)

}  // namespace opencl_c

// Random products for the GPU library's tests, in small integers so that every result is exact.
#pragma once

#include <gemmlab/cuda.h>
#include <gtest/gtest.h>

#include <cstring>
#include <memory>
#include <numeric>
#include <vector>

#include "testcpp/harness/problem/random.h"

#define ASSERT_CUDA(call) ASSERT_STREQ(cudaGetErrorName(call), "cudaSuccess")

namespace gemmlab::cuda::test {

using Wide = std::complex<double>;
using Precisions = testing::Types<__half, float, double, std::complex<float>, std::complex<double>>;

template <class T>
constexpr bool kIsComplex = requires {
  typename T::value_type;
};

template <class T>
T narrowed(Wide z) {
  if constexpr (kIsComplex<T>) {
    return T(z);
  } else {
    return T(z.real());
  }
}

template <class T>
Wide widened(T x) {
  if constexpr (kIsComplex<T>) {
    return x;
  } else {
    return double(x);
  }
}

template <class T>
std::shared_ptr<T> on_device(Index count) {
  void* memory = nullptr;
  cudaMalloc(&memory, count * sizeof(T));
  return {static_cast<T*>(memory), cudaFree};
}

enum class Layouts { kAny, kNoGaps, kAlignedOperands };

// A batch in host memory, with a copy on the card that has not one spare byte.
template <class T>
struct Matrices {
  Matrices(Index rows, Index cols, Index count, lab::Random& random, Layouts layouts) {
    const Index gap = layouts == Layouts::kAny ? random.one_of<Index>({1, 1, 1, 1, 2}) : 1;
    const bool by_rows = random.bits() % 2,
               aligned = random.bits() % 2 || layouts == Layouts::kAlignedOperands;
    const Index length = (by_rows ? cols : rows) * gap, lines = by_rows ? rows : cols;
    const Index pitch = aligned ? round_up(length, 8) : length + random.between(0, 2);
    offset = aligned ? 0 : random.between(0, 1);
    stride = pitch * lines + (aligned ? 0 : random.between(0, 1));
    shape = {nullptr, rows, cols, by_rows ? pitch : gap, by_rows ? gap : pitch};
    values.resize(offset + (rows * cols == 0 ? 0 : (count - 1) * stride + (lines - 1) * pitch + length));
    for (T& value : values) value = narrowed<T>(Wide(random.between(-2, 2), random.between(-2, 2)));
    device = on_device<T>(std::ssize(values));
  }

  Matrix<T> view(T* base, Index index = 0) const {
    return {base + offset + index * stride, shape.rows, shape.cols, shape.row_stride, shape.col_stride};
  }
  Matrix<T> on_host(Index index = 0) { return view(values.data(), index); }
  Matrix<T> on_card() const { return view(device.get()); }
  void upload() { cudaMemcpy(device.get(), values.data(), values.size() * sizeof(T), cudaMemcpyDefault); }
  cudaError_t download() {
    return cudaMemcpy(values.data(), device.get(), values.size() * sizeof(T), cudaMemcpyDefault);
  }

  Matrix<T> shape;
  Index offset, stride;
  std::vector<T> values;
  std::shared_ptr<T> device;
};

template <class T>
struct Case {
  Case(Index m, Index n, Index k, Index count, lab::Random& random, Layouts layouts = Layouts::kAny)
      : count(count),
        A(m, k, count, random, layouts),
        B(k, n, count, random, layouts),
        C(m, n, count, random, layouts == Layouts::kAlignedOperands ? Layouts::kAny : layouts),
        alpha(narrowed<Scalar<T>>(random.one_of<Wide>({1, {-2, 1}}))),
        beta(narrowed<Scalar<T>>(random.one_of<Wide>({0, 1, {3, -1}}))),
        conjugate_a(random.bits() % 2),
        conjugate_b(random.bits() % 2) {
    expect_and_upload();
    for (Index e = 0; e < m * n * count; ++e) {
      // beta = 0 must not read C, and beta = 1 must keep an infinity out of the other part of its entry.
      const Index index = e / (m * n), i = e % m, j = e / m % n;
      T &before = C.on_host(index)(i, j), &after = C.view(expected.data(), index)(i, j);
      if (beta == Scalar<T>(0)) before = narrowed<T>(Wide(NAN, NAN));
      if (beta == Scalar<T>(1) && e % 13 == 5) {
        before = narrowed<T>(Wide(INFINITY, widened(before).imag()));
        after = narrowed<T>(Wide(INFINITY, widened(after).imag()));
      }
    }
    C.upload();
  }

  // Real entries are summed as integers, which the compiler can vectorise.
  using Entry = std::conditional_t<kIsComplex<T>, Wide, int>;

  static std::vector<Entry> rows_of(Matrix<T> x, bool conjugate) {
    std::vector<Entry> rows(x.rows * x.cols);
    for (Index e = 0; e < std::ssize(rows); ++e) {
      const Wide entry = widened(x(e / x.cols, e % x.cols));
      rows[e] = narrowed<Entry>(conjugate ? std::conj(entry) : entry);
    }
    return rows;
  }

  // Works out the products one after another, and puts the operands on the card.
  void expect_and_upload() {
    expected = C.values;
    const Index m = C.shape.rows, n = C.shape.cols, k = A.shape.cols;
    for (Index index = 0; index < count; ++index) {
      const std::vector<Entry> a = rows_of(A.on_host(index), conjugate_a),
                               b = rows_of(B.on_host(index).transposed(), conjugate_b);
      const Matrix<T> c = C.view(expected.data(), index);
      for (Index e = 0; e < m * n; ++e) {
        const Index i = e % m, j = e / m;
        const Wide sum =
            std::inner_product(a.data() + i * k, a.data() + (i + 1) * k, b.data() + j * k, Entry{});
        c(i, j) = narrowed<T>(widened(alpha) * sum + widened(beta) * widened(c(i, j)));
      }
    }
    for (Matrices<T>* each : {&A, &B, &C}) each->upload();
  }

  cudaError_t queue(cudaStream_t stream = nullptr) {
    return gemm_batched<T>(alpha, {A.on_card(), A.stride, conjugate_a}, {B.on_card(), B.stride, conjugate_b},
                           beta, C.on_card(), C.stride, count, stream);
  }

  // Compares all of C's memory on the host, gaps included.
  testing::AssertionResult is_right() const {
    for (std::size_t e = 0; e < expected.size(); ++e) {
      if (widened(C.values[e]) == widened(expected[e])) continue;
      return testing::AssertionFailure()
             << "element " << e << " is " << widened(C.values[e]) << ", not " << widened(expected[e])
             << ", in " << C.shape.rows << " x " << C.shape.cols << " x " << A.shape.cols << " @ " << count;
    }
    return testing::AssertionSuccess();
  }

  Index count;
  Matrices<T> A, B, C;
  Scalar<T> alpha, beta;
  bool conjugate_a, conjugate_b;
  std::vector<T> expected;
};

}  // namespace gemmlab::cuda::test

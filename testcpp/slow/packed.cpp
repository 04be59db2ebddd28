// A good packed kernel, into which macros put one flaw: ./test_gemm --explain FILE --define KC=8. cases.txt
// lists them.
#include <gemmlab/kernel.h>

#include <algorithm>
#include <cstring>
#include <memory>

enum Flaw {
  kNone,
  kRepacksA,
  kRepacksB,
  kDividesToPack,
  kPacksAcrossColumns,
  kAllocates,
  kZeroes,
  kScalarEdges,
  kScalarUpdate,
  kSwapsInnerLoops,
  kDivides,
  kScalesInLoop,

  kRolledTile,
  kBuildsVectors,

};

#ifndef FLAW
#define FLAW kNone
#endif
#if !defined(BYTES) && defined(__AVX512F__)
#define BYTES 64
#elif !defined(BYTES) && defined(__AVX__)
#define BYTES 32
#elif !defined(BYTES)
#define BYTES 16
#endif
#ifndef MV
#define MV (BYTES == 64 ? 4 : 2)
#endif
#ifndef NR
#define NR 6
#endif
#ifndef MC
#define MC 128
#endif
#ifndef KC
#define KC 256
#endif
#ifndef NC
#define NC 2052
#endif

namespace {

constexpr Flaw kFlaw = FLAW;
constexpr Index kLanes = BYTES / sizeof(double), MR = MV * kLanes;
using Vector [[gnu::vector_size(BYTES), gnu::aligned(8), gnu::may_alias]] = double;

// The compiler cannot know what these hold.
volatile Index unknown_height = MR;
volatile double unknown_one = 1;

template <Index Height>
void pack(Matrix<const double> X, double* to) {
  if (kFlaw == kDividesToPack) {
    const Index rows = round_up(X.rows, Height), height = unknown_height * Height / MR;
    for (Index entry = 0; entry < rows * X.cols; ++entry) {
      const Index i = entry / (height * X.cols) * height + entry % height, p = entry / height % X.cols;
      to[entry] = i < X.rows ? X(i, p) : 0;
    }
  } else if (kFlaw == kPacksAcrossColumns) {
    for (Index i = 0; i < round_up(X.rows, Height); ++i) {
      for (Index p = 0; p < X.cols; ++p)
        to[i / Height * Height * X.cols + p * Height + i % Height] = i < X.rows ? X(i, p) : 0;
    }
  } else {
    for (Index top = 0; top < X.rows; top += Height) {
      const Index height = std::min(Height, X.rows - top);
      for (Index p = 0; p < X.cols; ++p, to += Height) {
        for (Index i = 0; i < height; ++i) to[i] = X(top + i, p);
        for (Index i = height; i < Height; ++i) to[i] = 0;
      }
    }
  }
}

void scalar_tile(Index k, double alpha, const double* a, const double* b, Matrix<double> C) {
  for (Index j = 0; j < C.cols; ++j) {
    for (Index i = 0; i < C.rows; ++i) {
      double sum = 0;
      for (Index p = 0; p < k; ++p) sum += a[p * MR + i] * b[p * NR + j];
      C(i, j) += alpha * sum;
    }
  }
}

Vector load_from_a(const double* a, Index step) {
  if (kFlaw != kBuildsVectors) return *reinterpret_cast<const Vector*>(a);
  Vector lanes;
  for (Index lane = 0; lane < kLanes; ++lane) lanes[lane] = a[lane * step];
  return lanes;
}

void micro_kernel(Index k, double alpha, const double* a, const double* b, Matrix<double> C) {
  const bool whole = C.rows == MR && C.cols == NR && C.row_stride == 1;
  if (kFlaw == kScalarEdges && !whole) return scalar_tile(k, alpha, a, b, C);
  for (Index j = 0; j < C.cols; ++j) {
    for (Index i = 0; i < C.rows; i += 8) __builtin_prefetch(&C(i, j));
  }
  const double one = unknown_one;
  const Index height = kFlaw == kRolledTile ? unknown_height / kLanes : MV;
  Vector sums[NR][MV] = {};
  for (Index p = 0; p < k; ++p, a += MR, b += NR) {
    Vector column[MV];
    for (int v = 0; v < MV; ++v) column[v] = load_from_a(a + v * kLanes, Index(one));
#pragma GCC unroll 32
    for (Index j = 0; j < NR; ++j) {
      for (Index v = 0; v < height; ++v) {
        if (kFlaw == kDivides) {
          sums[j][v] += column[v] * b[j] / one;
        } else {
          sums[j][v] += kFlaw == kScalesInLoop ? column[v] * b[j] * one : column[v] * b[j];
        }
      }
    }
  }
  if (whole && kFlaw != kScalarUpdate) {
#pragma GCC unroll 32
    for (int j = 0; j < NR; ++j) {
      for (int v = 0; v < MV; ++v) reinterpret_cast<Vector*>(&C(0, j))[v] += alpha * sums[j][v];
    }
    return;
  }
  double tile[NR][MR];
#pragma GCC unroll 32
  for (int j = 0; j < NR; ++j) {
    for (int v = 0; v < MV; ++v) reinterpret_cast<Vector*>(tile[j])[v] = sums[j][v];
  }
  for (Index i = 0; i < C.rows; ++i) {
    for (Index j = 0; j < C.cols; ++j) C(i, j) += alpha * tile[j][i];
  }
}

void macro_kernel(Matrix<const double> A, double alpha, double* a, const double* b, Matrix<double> C) {
  const Index k = A.cols;
  const auto tile = [&](Index i, Index j) {
    micro_kernel(k, alpha, a + i * k, b + j * k, C.block(i, j, MR, NR));
  };
  if (kFlaw == kSwapsInnerLoops) {
    for (Index i = 0; i < C.rows; i += MR) {
      for (Index j = 0; j < C.cols; j += NR) tile(i, j);
    }
    return;
  }
  for (Index j = 0; j < C.cols; j += NR) {
    if (kFlaw == kRepacksA) pack<MR>(A, a);
    for (Index i = 0; i < C.rows; i += MR) tile(i, j);
  }
}

struct alignas(64) Buffers {
  double a[round_up(MC, MR) * KC], b[KC * round_up(NC, NR)];
};

}  // namespace

void gemm(double alpha, Matrix<const double> A, Matrix<const double> B, double beta, Matrix<double> C) {
  for (Index j = 0; j < C.cols && beta != 1; ++j) {
    for (Index i = 0; i < C.rows; ++i) C(i, j) = beta == 0 ? 0 : beta * C(i, j);
  }
  if (alpha == 0) return;
  static thread_local const std::unique_ptr<Buffers> packed(new Buffers);
  for (Index j = 0; j < C.cols; j += NC) {
    for (Index p = 0; p < A.cols; p += KC) {
      for (Index i = 0; i < C.rows; i += MC) {
        const std::unique_ptr<double[]> fresh(kFlaw == kAllocates ? new double[5 << 20] : nullptr);
        double* a = fresh ? fresh.get() : packed->a;
        if (kFlaw == kZeroes) std::memset(packed->b, 0, sizeof packed->b);
        if (i == 0 || kFlaw == kRepacksB || kFlaw == kZeroes)
          pack<NR>(B.block(p, j, KC, NC).transposed(), packed->b);
        pack<MR>(A.block(i, p, MC, KC), a);
        macro_kernel(A.block(i, p, MC, KC), alpha, a, packed->b, C.block(i, j, MC, NC));
      }
    }
  }
}

// Plain loops, each slow in its own way: ./test_gemm --explain FILE --define LOOPS=along_rows. cases.txt
// lists them.
#include <gemmlab/kernel.h>

#include <algorithm>
#include <thread>
#include <vector>

#include "step2/five_loops.h"
#include "step3/simd_kernel.h"

#ifndef LOOPS
#define LOOPS along_rows
#endif

namespace loops {

struct Product {
  double alpha;
  Matrix<const double> A, B;
  Matrix<double> C;

  Product part(Index i, Index j, Index rows, Index cols) const {
    return {alpha, A.block(i, 0, rows, A.cols), B.block(0, j, B.rows, cols), C.block(i, j, rows, cols)};
  }
};

inline void fast(const Product& x) { five_loops<MR, NR, simd_micro_kernel>(x.alpha, x.A, x.B, 1, x.C); }

inline void along_rows(const Product& x) {
  for (Index i = 0; i < x.C.rows; ++i) {
    for (Index p = 0; p < x.A.cols; ++p) {
      const double a = x.alpha * x.A(i, p);
      for (Index j = 0; j < x.C.cols; ++j) x.C(i, j) += a * x.B(p, j);
    }
  }
}

inline void down_columns(const Product& x) {
  for (Index j = 0; j < x.C.cols; ++j) {
    for (Index p = 0; p < x.A.cols; ++p) {
      const double b = x.alpha * x.B(p, j);
      for (Index i = 0; i < x.C.rows; ++i) x.C(i, j) += x.A(i, p) * b;
    }
  }
}

// With a row of A copied, both operands are contiguous.
template <bool SumsInC>
void dot_products(const Product& x) {
  std::vector<double> row(x.A.cols);
  for (Index i = 0; i < x.C.rows; ++i) {
    for (Index p = 0; p < x.A.cols; ++p) row[p] = x.alpha * x.A(i, p);
    for (Index j = 0; j < x.C.cols; ++j) {
      double sum = 0;
      for (Index p = 0; p < x.A.cols; ++p) (SumsInC ? x.C(i, j) : sum) += row[p] * x.B(p, j);
      x.C(i, j) += sum;
    }
  }
}
inline void one_sum(const Product& x) { dot_products<false>(x); }
inline void sums_in_c(const Product& x) { dot_products<true>(x); }

inline void in_long_double(const Product& x) {
  for (Index j = 0; j < x.C.cols; ++j) {
    for (Index i = 0; i < x.C.rows; ++i) {
      long double sum = 0;
      for (Index p = 0; p < x.A.cols; ++p) sum += static_cast<long double>(x.A(i, p)) * x.B(p, j);
      x.C(i, j) += x.alpha * double(sum);
    }
  }
}

inline void by_halves(const Product& x) {
  const Index m = x.C.rows, n = x.C.cols, k = x.A.cols;
  if (std::max({m, n, k}) <= 2) return down_columns(x);
  if (k > std::max(m, n)) {
    for (const Index p : {Index{0}, (k + 1) / 2})
      by_halves({x.alpha, x.A.block(0, p, m, (k + 1) / 2), x.B.block(p, 0, (k + 1) / 2, n), x.C});
  } else if (m > n) {
    for (const Index i : {Index{0}, (m + 1) / 2}) by_halves(x.part(i, 0, (m + 1) / 2, n));
  } else {
    for (const Index j : {Index{0}, (n + 1) / 2}) by_halves(x.part(0, j, m, (n + 1) / 2));
  }
}

template <class Share>
void on_threads(const Share& share) {
  std::vector<std::thread> helpers;
  for (int thread = 1; thread < thread_count(); ++thread) helpers.emplace_back(share, thread, thread_count());
  share(0, thread_count());
  for (std::thread& helper : helpers) helper.join();
}

inline void even_shares(const Product& x) {
  on_threads([&](Index thread, Index threads) {
    const Index width = ceil_div(x.C.cols, threads), first = std::min(thread * width, x.C.cols);
    fast(x.part(0, first, x.C.rows, width));
  });
}

inline void threads_for_each_block(const Product& x) {
  for (Index j = 0; j < x.C.cols; j += 256) {
    for (Index i = 0; i < x.C.rows; i += 64) even_shares(x.part(i, j, 64, 256));
  }
}

inline void uneven_shares(const Product& x) {
  on_threads([&](Index thread, Index threads) {
    const Index narrow = x.C.cols / 4 / threads;
    fast(x.part(0, thread * narrow, x.C.rows, thread + 1 < threads ? narrow : x.C.cols));
  });
}

inline void rows_in_turn(const Product& x) {
  on_threads([&](Index thread, Index threads) {
    for (Index j = 0; j < x.C.cols; ++j) {
      for (Index p = 0; p < x.A.cols; ++p) {
        const double b = x.alpha * x.B(p, j);
        for (Index i = thread; i < x.C.rows; i += threads) x.C(i, j) += x.A(i, p) * b;
      }
    }
  });
}

}  // namespace loops

void gemm(double alpha, Matrix<const double> A, Matrix<const double> B, double beta, Matrix<double> C) {
  scale(beta, C);
  if (alpha != 0) loops::LOOPS({alpha, A, B, C});
}

// Prefetches a batch that comes from memory. Its tiles jump about, so the processor's own prefetcher cannot
// follow them. But A, B and C are usually each one long run, which this reads ahead of the work, at its pace.
#pragma once

#include <array>

#include "lib/cpu/base/fitted.h"
#include "lib/cpu/base/product.h"
#include "lib/cpu/kernels/prefetch.h"

namespace gemmlab {

template <class T>
class BatchPrefetcher {
 public:
  BatchPrefetcher(const Product<T>& first, const Batch& batch) {
    const auto entries_of_c = double(first.C.rows * first.C.cols);
    const auto run_of = [&](Matrix<const T> X, Index stride) {
      const bool is_scattered = stride > fitted::kScatteredStridePerMatrix.of(X.rows * X.cols);
      return Run{X.data, stride + fitted::kBatchAheadCacheLines * kPerCacheLine<T>,
                 is_scattered ? 0 : double(stride) / entries_of_c};
    };
    runs_ = {run_of(first.A, batch.a_stride), run_of(first.B, batch.b_stride),
             run_of(first.C, batch.c_stride)};
  }

  // Call it before computing this many more entries of C.
  void advance(Index entries_of_c) {
    entries_begun_ += double(entries_of_c);
    for (Run& run : runs_) {
      const auto due = Index(entries_begun_ * run.elements_per_entry);
      for (; run.prefetched < due; run.prefetched += kPerCacheLine<T>)
        prefetch<Cache::kL1>(run.data, run.ahead + run.prefetched);
    }
  }

 private:
  struct Run {
    const T* data;
    Index ahead;                // elements between the work and the prefetches
    double elements_per_entry;  // of this run, for each entry of C
    Index prefetched = 0;
  };

  std::array<Run, 3> runs_;
  double entries_begun_ = 0;
};

}  // namespace gemmlab

// Kernels for products that are bound by memory. They use each number only a few times, so they skip shared
// memory, and only try to keep many loads in flight.
//
// Rows and columns past an edge are read as the last real one, and their sums are thrown away.
#pragma once

#include "shapes.h"
#include "slices.cuh"
#include "warp_tile.cuh"

namespace gemmlab::cuda {

// A warp that stores straight from its registers writes short runs of memory, which may cover only parts of
// sectors. This puts the sums in order in shared memory first, and then stores runs of 32 elements. A run is
// a column of the tile, or, if C is row-major with no gaps, several of its short rows.
template <int Cols, class T, class Tile>
GEMMLAB_DEVICE void update_in_long_runs(const Product<T>& product, const Tile& tile, Matrix<T> c) {
  constexpr int kPitch = 32 + 8;
  __shared__ Sum<T> in_order[kDirectWarps][kPitch * Cols];
  Sum<T>* const sums = in_order[threadIdx.x / 32];
  const bool down = c.row_stride == 1;
  tile.store(down ? column_major(sums, c.rows, c.cols, kPitch) : row_major(sums, c.rows, c.cols, c.cols));
  __syncwarp();
  const int lane = threadIdx.x % 32, pitch = down ? kPitch : 32;
  const int runs = down ? (lane < c.rows ? c.cols : 0) : (int(c.rows * c.cols) - lane + 31) / 32;
  const Matrix<T> to = column_major(c.data + lane, 1, runs, down ? c.col_stride : 32);
  T values[Cols];
#pragma unroll
  for (int e = 0; e < Cols; ++e) values[e] = e < runs && product.reads_c() ? *address_of(to, 0, e) : T{};
  constexpr int kTogether = kUpdatedTogether<T>;
#pragma unroll
  for (int first = 0; first < Cols; first += kTogether) {
    if (first >= runs) continue;
    Sum<T> own[kTogether];
#pragma unroll
    for (int e = 0; e < kTogether; ++e) own[e] = sums[lane + pitch * (first + e)];
    update_values<kTogether>(product, own, values + first);
#pragma unroll
    for (int e = first; e < first + kTogether; ++e) {
      if (e < runs) *address_of(to, 0, e) = values[e];
    }
  }
}

// A view of rows first, first + period, first + 2 period and so on.
template <class T>
GEMMLAB_DEVICE Matrix<T> every_nth_row(Matrix<T> X, unsigned first, unsigned period) {
  return {address_of(X, first, 0), (X.rows - first + period - 1) >> (__ffs(period) - 1), X.cols,
          X.row_stride * period, X.col_stride};
}

// Each warp takes one tile of C and one slice of k, and loads its fragments straight from global memory.
//
// With an odd leading dimension, the columns of C start at different places in their sectors, and a tile
// would store many partial sectors. But columns that are `period` apart start at the same place. So a tile
// takes such columns, and moves up by a few rows to where their sectors begin.
template <class T, int Rows, int Cols, int Depth, int Warps>
__global__ void __launch_bounds__(32 * kDirectWarps, Warps / kDirectWarps)
    direct_kernel(const __grid_constant__ Product<T> product, unsigned tiles_down, unsigned tiles,
                  unsigned slices, unsigned period, void* workspace) {
  const unsigned task = blockIdx.x * kDirectWarps + threadIdx.x / 32;
  unsigned in_batch = task, slice = 0, down = 0, across = 0;
  if (tiles > 1) {
    in_batch = task / tiles;
    across = task % tiles / tiles_down;
    down = task % tiles % tiles_down;
  }
  if (slices > 1) slice = in_batch % slices, in_batch /= slices;
  wait_for_earlier_kernels();
  if (in_batch >= product.count) return;

  Index top = Index{down} * Rows, left = Index{across} * Cols, rows = Rows;
  Matrix<const T> b = product.bt[in_batch];
  Matrix<T> c = product.c[in_batch];
  if (period > 1) {
    b = every_nth_row(b, across & (period - 1), period);
    c = every_nth_row(c.transposed(), across & (period - 1), period).transposed();
    left = Index{across >> (__ffs(period) - 1)} * Cols;
    (down == 0 ? rows : top) -= reinterpret_cast<std::uintptr_t>(c.data) % kSectorBytes / sizeof(T);
    if (top >= c.rows || left >= c.cols) return;
  }
  const Index k = product.k();
  const Matrix<const T> a = product.a[in_batch].block(top, 0, rows, k);
  b = b.block(left, 0, Cols, k);
  WarpTile<Sum<T>, Rows / 16, Cols / 8, /*SplitCols=*/true> tile;
  // The slices interleave, so that neighbouring warps read neighbouring memory.
#pragma unroll 1
  for (Index first = Index{slice} * Depth; first < k; first += Index{slices} * Depth) {
    const int terms = min(k - first, Index{Depth});
    const auto reader = [&](Matrix<const T> from, Origin origin, bool conjugate) {
      from.data = address_of(from, 0, origin.term) + first * from.col_stride;
      return [=](int i, int p) {
        const T* address = address_of(from, min(origin.row + i, int(from.rows) - 1), p);
        return convert<Sum<T>>(p < terms - origin.term ? *address : T{}, conjugate);
      };
    };
    tile.template add_terms<Depth>(reader(a, tile.a_origin(), product.a.conjugate),
                                   reader(b, tile.b_origin(), product.bt.conjugate));
  }
  if (slices > 1) {
    tile.store(
        partial_sums(product, workspace, Index{in_batch} * slices + slice).block(top, left, Rows, Cols));
    return;
  }
  c = c.block(top, left, rows, Cols);
  if constexpr (Rows == 32 && Cols <= 16) {
    const bool odd_rows = c.col_stride == 1 && c.row_stride == c.cols && c.cols > 4 && c.cols % 4 != 0;
    const bool odd_columns = c.row_stride == 1 && c.col_stride % 4 != 0 && c.cols > 4;
    if (odd_rows || odd_columns) return update_in_long_runs<Cols>(product, tile, c);
  }
  tile.template update<16>(product, c);
}

// For batches of matrices far smaller than an atom. A thread works out the same entry in each of a few
// products. It also fetches one entry of each A and B, for its neighbours to read from shared memory.
template <class T>
__global__ void __launch_bounds__(kEntryThreads) entry_kernel(const __grid_constant__ Product<T> product) {
  using SumType = Sum<T>;
  __shared__ SumType as[kEntriesEach][kEntryThreads], bs[kEntriesEach][kEntryThreads];
  const unsigned m = product.m(), n = product.n(), side_by_side = kEntryThreads / (m * n);
  const unsigned local = threadIdx.x / (m * n), corner = local * m * n, j = (threadIdx.x - corner) / m,
                 i = threadIdx.x - corner - j * m;
  const Index first = Index{blockIdx.x} * side_by_side * kEntriesEach + local;
  const int left = local < side_by_side ? min(product.count - first, Index{kEntryThreads * kEntriesEach}) : 0;
  const auto exists = [&](int e) { return int(e * side_by_side) < left; };
  const auto entry = [&](const auto& batch, int e, unsigned row, unsigned col) {
    return address_of(batch[first], row, col) + e * (side_by_side * batch.stride);
  };
  wait_for_earlier_kernels();

  T values[kEntriesEach];
#pragma unroll
  for (int e = 0; e < kEntriesEach; ++e)
    values[e] = product.reads_c() && exists(e) ? *entry(product.c, e, i, j) : T{};
  SumType sums[kEntriesEach] = {};
  for (unsigned done = 0; done < product.k(); done += min(m, n)) {
    const unsigned terms = min(min(m, n), unsigned(product.k()) - done);
    if (done > 0) __syncthreads();
    T a[kEntriesEach], b[kEntriesEach];
#pragma unroll
    for (int e = 0; e < kEntriesEach; ++e) {
      a[e] = exists(e) && j < terms ? *entry(product.a, e, i, done + j) : T{};
      b[e] = exists(e) && i < terms ? *entry(product.bt, e, j, done + i) : T{};
    }
#pragma unroll
    for (int e = 0; e < kEntriesEach; ++e) {
      as[e][threadIdx.x] = convert<SumType>(a[e], product.a.conjugate);
      bs[e][threadIdx.x] = convert<SumType>(b[e], product.bt.conjugate);
    }
    __syncthreads();
#pragma unroll 1
    for (unsigned p = 0; p < terms && left > 0; ++p) {
#pragma unroll
      for (int e = 0; e < kEntriesEach; ++e)
        add_product(sums[e], as[e][corner + i + p * m], bs[e][corner + p + j * m]);
    }
  }
  update_values<kEntriesEach>(product, sums, values);
#pragma unroll
  for (int e = 0; e < kEntriesEach; ++e) {
    if (exists(e)) *entry(product.c, e, i, j) = values[e];
  }
}

// For one product with a B of at most Width x Width. A thread takes a few whole rows of A and C.
template <class T, int Width>
__global__ void __launch_bounds__(kRowThreads) row_kernel(const __grid_constant__ Product<T> product) {
  using SumType = Sum<T>;
  const int n = product.n(), k = product.k();
  const Index top = Index{blockIdx.x} * kRowThreads * kRowsEach + threadIdx.x;
  const auto A = product.a.first.block(top, 0, kRowThreads * kRowsEach, k);
  const auto C = product.c.first.block(top, 0, kRowThreads * kRowsEach, n);
  const auto exists = [&](int row) { return row * kRowThreads < int(C.rows); };
  wait_for_earlier_kernels();
  T a[kRowsEach][Width], c[Width][kRowsEach];
#pragma unroll
  for (int e = 0; e < kRowsEach * Width; ++e) {
    const int row = e / Width, j = e % Width;
    a[row][j] = exists(row) && j < k ? *address_of(A, row * kRowThreads, j) : T{};
    c[j][row] = exists(row) && j < n && product.reads_c() ? *address_of(C, row * kRowThreads, j) : T{};
  }
#pragma unroll
  for (int j = 0; j < Width; ++j) {
    if (j >= n) break;
    SumType sums[kRowsEach] = {};
#pragma unroll
    for (int p = 0; p < Width; ++p) {
      const SumType b =
          convert<SumType>(p < k ? *address_of(product.bt.first, j, p) : T{}, product.bt.conjugate);
#pragma unroll
      for (int row = 0; row < kRowsEach; ++row)
        add_product(sums[row], convert<SumType>(a[row][p], product.a.conjugate), b);
    }
    update_values<kRowsEach>(product, sums, c[j], T::kParts == 1 || product.reads_c());
  }
#pragma unroll
  for (int e = 0; e < kRowsEach * Width; ++e) {
    if (exists(e / Width) && e % Width < n)
      *address_of(C, e / Width * kRowThreads, e % Width) = c[e % Width][e / Width];
  }
}

// For one product with a C of at most Width x Width and a long k. Each thread sums all of C over its own
// terms, and each block's terms make one slice.
template <class T, int Width>
__global__ void __launch_bounds__(kDotThreads, T::kParts == 1 ? kDotBlocks : 1)
    dot_kernel(const __grid_constant__ Product<T> product, void* workspace) {
  using SumType = Sum<T>;
  constexpr int kTerms = 16 / Width / T::kParts;  // in flight at once
  const int m = product.m(), n = product.n();
  SumType sums[Width * Width] = {};
  wait_for_earlier_kernels();
#pragma unroll 1
  for (Index first = blockIdx.x * kDotThreads * kTerms + threadIdx.x; first < product.k();
       first += gridDim.x * kDotThreads * kTerms) {
    const int left = min(product.k() - first, Index{kDotThreads * kTerms});
    const auto read = [&](Matrix<const T> from, int rows, int i, int term) {
      from.data += first * from.col_stride;
      return i < rows && term * kDotThreads < left ? *address_of(from, i, term * kDotThreads) : T{};
    };
    T a[kTerms][Width], b[kTerms][Width];
#pragma unroll
    for (int e = 0; e < kTerms * Width; ++e) {
      a[e / Width][e % Width] = read(product.a.first, m, e % Width, e / Width);
      b[e / Width][e % Width] = read(product.bt.first, n, e % Width, e / Width);
    }
#pragma unroll
    for (int term = 0; term < kTerms; ++term) {
#pragma unroll
      for (int e = 0; e < Width * Width; ++e) {
        add_product(sums[e], convert<SumType>(a[term][e % Width], product.a.conjugate),
                    convert<SumType>(b[term][e / Width], product.bt.conjugate));
      }
    }
  }
  sum_over_block<kDotThreads>(sums);
#pragma unroll
  for (int e = 0; e < Width * Width; ++e) {
    if (threadIdx.x == 0 && e % Width < m && e / Width < n)
      partial_sums(product, workspace, blockIdx.x)(e % Width, e / Width) = sums[e];
  }
}

}  // namespace gemmlab::cuda

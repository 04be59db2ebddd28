// Packing that adds up blocks, and a micro-kernel that updates several: with these, Strassen's method needs
// no matrices of its own. Where the processor has adders beside its multipliers, Winograd's inner product
//
//   a0 b0 + a1 b1 = (a0 + b1)(a1 + b0) - a0 a1 - b0 b1
//
// gives them a third of the work. The last two terms belong to a row and a column, and packing sums them.
#pragma once

#include "fused_table.h"
#include "prefetch.h"
#include "simd.h"

namespace gemmlab {
namespace {

template <int Bytes, int MV, int NR, bool HasPairs>
struct Fused {
  using V = Vector<double, Bytes>;
  static constexpr Index kLanes = Bytes / sizeof(double), MR = MV * kLanes;

  // One vector of the sum. The same rows are prefetched, `ahead` columns on.
  GEMMLAB_INLINE static V sum_at(const BlockSum<const double>& X, Index i, Index j, Index ahead) {
    V sum{};
    for (int block = 0; block < X.count; ++block) {
      const double* from = X.first[block] + i + j * X.col_stride;
      prefetch(from, ahead * X.col_stride);
      sum = multiply_add(load<V>(from), broadcast<V>(X.weights[block]), sum);
    }
    return sum;
  }

  // A panel starts with its rows' sums of a0 a1. Its columns follow in the order in which they are used.
  static void pack_a(const BlockSum<const double>& __restrict A, Index rows, Terms terms, double* buffer) {
    const auto for_each_vector = [&](const auto& use) GEMMLAB_LAMBDA {
      for (Index top = 0; top < rows; top += MR) {
        GEMMLAB_UNROLL
        for (Index i = 0; i < MR; i += kLanes) use(top + i, buffer + top * (terms.k + 1) + i);
      }
    };
    for_each_vector([](Index, double* to) GEMMLAB_LAMBDA { store(to, V{}); });
    for (Index p = 0; p < terms.pairs; ++p) {
      for_each_vector([&](Index i, double* to) GEMMLAB_LAMBDA {
        V three[3];
        GEMMLAB_UNROLL
        for (int third = 0; third < 3; ++third)
          store(to + (1 + 3 * p + third) * MR,
                three[third] = sum_at(A, i, third * terms.pairs + p, fitted::kFusedAheadColumns));
        store(to, multiply_add(three[0], three[1], load<V>(to)));
      });
    }
    for (Index p = 3 * terms.pairs; p < terms.k; ++p) {
      for_each_vector([&](Index i, double* to) GEMMLAB_LAMBDA {
        store(to + (1 + p) * MR, sum_at(A, i, p, fitted::kFusedPlainAheadColumns));
      });
    }
  }

  // Each column ends with its sum of b0 b1.
  static void pack_b(const BlockSum<const double>& __restrict B, Index cols, Terms terms, double* buffer) {
    for (Index j = 0; j < cols; ++j, buffer += Terms::kPitch) {
      for (Index p = 0; p < terms.k - kLanes; p += kLanes)
        store(buffer + p, sum_at(B, p, j, fitted::kFusedAheadColumns));
      store(buffer + terms.k - kLanes, sum_at(B, terms.k - kLanes, j, fitted::kFusedAheadColumns));
      V products{};
      for (Index p = 0; p < terms.pairs; p += kLanes)
        products = multiply_add(load<V>(buffer + p), load<V>(buffer + terms.pairs + p), products);
      add_up_lanes<1>(&products);
      buffer[terms.k] = products[0];
    }
  }

  using Sums = V[NR][MV];

  // One plain term. A Triple first does two more by the inner product.
  template <bool Triple>
  GEMMLAB_INLINE static void step(Sums& sums, const double* a, const double* b, Index pairs) {
    V first[MV], second[MV];
    if constexpr (Triple) {
      GEMMLAB_UNROLL
      for (int v = 0; v < MV; ++v)
        first[v] = in_register(load<V>(a + v * kLanes)),
        second[v] = in_register(load<V>(a + MR + v * kLanes));
      GEMMLAB_UNROLL
      for (int j = 0; j < NR; ++j) {
        const V b0 = in_register(broadcast<V>(b[j * Terms::kPitch])),
                b1 = in_register(broadcast<V>(b[j * Terms::kPitch + pairs]));
        // At this pace A arrives late from L2. Asking for every other cache line is enough.
        if (2 * j * kPerCacheLine<double> < 3 * MR)
          prefetch<Cache::kL1>(address_of(a, fitted::kFusedAAheadSteps * MR + 2 * j * kPerCacheLine<double>));
        GEMMLAB_UNROLL
        for (int v = 0; v < MV; ++v)
          sums[j][v] = in_register(multiply_add(first[v] + b1, second[v] + b0, sums[j][v]));
        // Keeping these alive stops the compiler from moving a sum into one of their registers, and back.
        in_register(b0), in_register(b1);
      }
      a += 2 * MR;
      b += 2 * pairs;
    }
    GEMMLAB_UNROLL
    for (int v = 0; v < MV; ++v) first[v] = in_register(load<V>(a + v * kLanes));
    GEMMLAB_UNROLL
    for (int j = 0; j < NR; ++j) {
      const V b2 = in_register(broadcast<V>(b[j * Terms::kPitch]));
      GEMMLAB_UNROLL
      for (int v = 0; v < MV; ++v) sums[j][v] = in_register(multiply_add(first[v], b2, sums[j][v]));
      in_register(b2);
    }
  }

  // Every few steps it prefetches a column of C, and in each step a little of what lies at `next_b`.
  template <bool Triple>
  GEMMLAB_INLINE static void run_steps(Sums& sums, const double* a, const double* b, Index steps,
                                       const BlockSum<double>& C, Index corner, std::uintptr_t next_b) {
    const unsigned few = unsigned(steps) / unsigned(C.count * NR) + 1;
    const double* const end = b + steps;
    for (unsigned column = 0; b < end; ++column) {
      const double* const top = C.first[column / NR] + corner + column % NR * C.col_stride;
      prefetch(top, 0);
      GEMMLAB_UNROLL
      for (Index i = MR - 1; i > 0; i -= kPerCacheLine<double>) prefetch(top, i);
      for (const double* const stop = end - b > few ? b + few : end; b < stop;
           ++b, a += Triple ? 3 * MR : MR) {
        prefetch(next_b += fitted::kFusedBBytesPerStep);
        step<Triple>(sums, a, b, steps);
      }
    }
  }

  static void multiply(const double* a, const double* b, Terms terms, const BlockSum<double>& __restrict C,
                       Index corner, Index b_ahead) {
    Sums sums;
    GEMMLAB_UNROLL
    for (int j = 0; j < NR; ++j) {
      GEMMLAB_UNROLL
      for (int v = 0; v < MV; ++v) sums[j][v] = -load<V>(a + v * kLanes) - b[j * Terms::kPitch + terms.k];
    }
    a += MR;
    if (HasPairs && terms.pairs > 0) {
      run_steps<true>(sums, a, b, terms.pairs, C, corner, address_of(b, b_ahead));
      for (Index p = 3 * terms.pairs; p < terms.k; ++p) step<false>(sums, a + p * MR, b + p, 0);
    } else {
      run_steps<false>(sums, a, b, terms.k, C, corner, address_of(b, b_ahead));
    }
    for (int block = 0; block < C.count; ++block) {
      const V weight = broadcast<V>(C.weights[block]);
      double* entries = C.first[block] + corner;
      GEMMLAB_UNROLL
      for (int j = 0; j < NR; ++j, entries += C.col_stride) {
        entries = opaque(entries);
        GEMMLAB_UNROLL
        for (int v = 0; v < MV; ++v)
          store(entries + v * kLanes, multiply_add(sums[j][v], weight, load<V>(entries + v * kLanes)));
      }
    }
  }

  // Magnitudes are ordered as their bits are, with infinity and NaN last.
  static double largest_magnitude(const double* run, Index length) {
    using Bits = decltype(V{} < V{});
    Bits most{};
    const auto take = [&](Index i) GEMMLAB_LAMBDA {
      const Bits bits = load<Bits>(run + i) & INT64_MAX;
      most = bits > most ? bits : most;
    };
    for (Index i = 0; i < length - kLanes; i += kLanes) take(i);
    take(length - kLanes);
    std::int64_t largest = 0;
    for (int lane = 0; lane < kLanes; ++lane) largest = most[lane] > largest ? most[lane] : largest;
    return load<double>(&largest);
  }

  static constexpr FusedKernels kTable{MR, NR, HasPairs, pack_a, pack_b, multiply, largest_magnitude};
};

}  // namespace
}  // namespace gemmlab

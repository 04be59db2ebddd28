// The GPU's micro-kernel: a tile of C in one warp's registers. The tile is made of AtomsDown x AtomsAcross
// atoms. An atom is the 16 x 8 entries that one tensor-core instruction updates, and each lane holds four of
// them (see mma() in ptx.cuh). Without FP64 tensor cores, or with sums in float, each lane works out the same
// entries by itself.
#pragma once

#include "ptx.cuh"

namespace gemmlab::cuda {

GEMMLAB_ANYWHERE constexpr int largest_divisor(int number, int limit) {
  return number % limit == 0 ? limit : largest_divisor(number, limit - 1);
}

// The first element of A, or of B transposed, that a lane reads. The rest lie at constant offsets from it.
struct Origin {
  int row, term;
};

// Four lanes share a row of an atom, and lane t of them holds columns 2 t and 2 t + 1. With SplitCols the
// columns of B are loaded in another order, so that it holds t and t + 4. The four lanes then store
// neighbours together, which suits a narrow or row-major C.
template <class SumType, int AtomsDown, int AtomsAcross, bool SplitCols>
class WarpTile {
  static constexpr bool kOnFp64TensorCores = kHasFp64TensorCores && sizeof(typename SumType::Part) == 8;

 public:
  static constexpr int kEntries = AtomsDown * AtomsAcross * 4;  // in each lane

  GEMMLAB_DEVICE static Origin a_origin() { return {first_row(), kOnFp64TensorCores ? lane() % 4 : 0}; }
  GEMMLAB_DEVICE static Origin b_origin() {
    const int g = lane() / 4;
    return kOnFp64TensorCores ? Origin{SplitCols ? g / 2 + g % 2 * 4 : g, lane() % 4}
                              : Origin{first_col(), 0};
  }

  // Adds K terms to each sum. a(i, p) and b(j, p) give the numbers, of type SumType, at those offsets from
  // the origins.
  template <int K, class A, class B>
  GEMMLAB_DEVICE void add_terms(const A& a, const B& b) {
    if constexpr (kOnFp64TensorCores) {
      add_on_tensor_cores<K>(a, b);
    } else {
#pragma unroll 4
      for (int p = 0; p < K; ++p) {
#pragma unroll
        for (int e = 0; e < kEntries; ++e) add_product(sums[e], a(row_offset(e), p), b(col_offset(e), p));
      }
    }
  }

  // For halves in shared memory, each lane names one line of eight elements in a block of 16 x 16.
  GEMMLAB_DEVICE static Origin halves_origin(bool along_k) {
    const int i = lane() / 8 % 2 * 8, p = lane() / 16 * 8, run = lane() % 8;
    return along_k ? Origin{i + run, p} : Origin{i, p + run};
  }

  // Adds 16 terms. a(i, p) and b(j, p) give references to the halves at those offsets.
  template <bool AAlongK, bool BAlongK, class A, class B>
  GEMMLAB_DEVICE void add_halves(const A& a, const B& b) {
    static_assert(!SplitCols && AtomsAcross % 2 == 0);
    unsigned as[AtomsDown][4], bs[AtomsAcross / 2][4];
#pragma unroll
    for (int m = 0; m < AtomsDown; ++m) load_matrices<!AAlongK>(as[m], &a(16 * m, 0));
#pragma unroll
    for (int n = 0; n < AtomsAcross / 2; ++n) load_matrices<!BAlongK>(bs[n], &b(16 * n, 0));
#pragma unroll
    for (int atom = 0; atom < AtomsDown * AtomsAcross; ++atom) {
      SumType* c = sums + 4 * atom;
      const int n = atom / AtomsDown;
      mma_halves(c[0].part[0], c[1].part[0], c[2].part[0], c[3].part[0], as[atom % AtomsDown],
                 bs[n / 2][n % 2], bs[n / 2][n % 2 + 2]);
    }
  }

  // `C` starts at the tile's corner and is cut to its size. A lane loads up to AtOnce of its entries
  // together.
  template <int AtOnce, class T>
  GEMMLAB_DEVICE void update(const Product<T>& product, Matrix<T> C) const {
    // The usual case has contiguous columns and all its rows. Code just for it takes a quarter of the
    // instructions, which shows in small products.
    if (C.row_stride != 1 || int(C.rows) < 16 * AtomsDown)
      return update_entries<AtOnce, false>(product, C, product.reads_c());
    C.row_stride = 1;
    product.reads_c() ? update_entries<AtOnce, true>(product, C, true)
                      : update_entries<AtOnce, true>(product, C, false);
  }

  GEMMLAB_DEVICE void store(Matrix<SumType> to) const {
#pragma unroll
    for (int e = 0; e < kEntries; ++e) {
      if (inside(to, e)) entry(to, e) = sums[e];
    }
  }

  SumType sums[kEntries] = {};

 private:
  GEMMLAB_DEVICE static int lane() { return threadIdx.x % 32; }

  // An entry's place is the lane's first place plus an offset that is known when compiling.
  GEMMLAB_DEVICE static int first_row() { return lane() / 4; }
  GEMMLAB_DEVICE static int first_col() { return lane() % 4 * (SplitCols ? 1 : 2); }
  GEMMLAB_DEVICE static int row_offset(int e) { return e / 4 % AtomsDown * 16 + e / 2 % 2 * 8; }
  GEMMLAB_DEVICE static int col_offset(int e) { return e / 4 / AtomsDown * 8 + e % 2 * (SplitCols ? 4 : 1); }

  template <class T>
  GEMMLAB_DEVICE static T& entry(Matrix<T> C, int e) {
    C.data = address_of(C, first_row(), first_col());
    return *address_of(C, row_offset(e), col_offset(e));
  }

  template <bool AllRows = false, class T>
  GEMMLAB_DEVICE static bool inside(Matrix<T> C, int e) {
    return (AllRows || row_offset(e) < int(C.rows) - first_row()) &&
           col_offset(e) < int(C.cols) - first_col();
  }

  template <int AtOnce, bool AllRows, class T>
  GEMMLAB_DEVICE void update_entries(const Product<T>& product, Matrix<T> C, bool reads_c) const {
    // The compiler may not move a load above a store to C. So a group's loads are all written first, and wait
    // for memory together.
    constexpr int kGroup = largest_divisor(kEntries, AtOnce), kTogether = kUpdatedTogether<T>;
    static_assert(kGroup % kTogether == 0);
#pragma unroll
    for (int first = 0; first < kEntries; first += kGroup) {
      T values[kGroup] = {};
      if (reads_c) {
#pragma unroll
        for (int e = first; e < first + kGroup; ++e) {
          if (inside<AllRows>(C, e)) values[e - first] = entry(C, e);
        }
      }
#pragma unroll
      for (int e = first; e < first + kGroup; ++e) {
        if (e % kTogether == 0)
          update_values<kTogether>(product, sums + e, values + e - first, reads_c || !AllRows);
        if (inside<AllRows>(C, e)) entry(C, e) = values[e - first];
      }
    }
  }

  // Loads this lane's fragments of A, then those of B, and calls mma() once for each atom. In K terms a lane
  // holds K / 2 numbers of A and K / 4 of B for each atom. For real numbers kParts is 1: the loops over
  // `part` and `pair` then run once, and of_a, of_b and of_c are 0.
  template <int K, class A, class B>
  GEMMLAB_DEVICE void add_on_tensor_cores(const A& a, const B& b) {
    constexpr int kParts = SumType::kParts;
    double as[AtomsDown][kParts][K / 2],
        bs[AtomsAcross][2 * kParts - 1][K / 4];  // B's third part is its second, negated
#pragma unroll
    for (int m = 0; m < AtomsDown; ++m) {
#pragma unroll
      for (int i = 0; i < K / 2; ++i) {
        const SumType value = a(16 * m + i % 2 * 8, i / 2 * 4);
#pragma unroll
        for (int part = 0; part < kParts; ++part) as[m][part][i] = value.part[part];
      }
    }
#pragma unroll
    for (int n = 0; n < AtomsAcross; ++n) {
#pragma unroll
      for (int i = 0; i < K / 4; ++i) {
        const SumType value = b(8 * n, 4 * i);
#pragma unroll
        for (int part = 0; part < 2 * kParts - 1; ++part)
          bs[n][part][i] = part < 2 ? value.part[part % 2] : -value.part[kParts - 1];
      }
    }
#pragma unroll
    for (int pair = 0; pair < kParts * kParts; ++pair) {
      // A complex product is four real ones, of these parts of A and B: re re, re im, im re and im (-im).
      const int of_a = pair / 2, of_b = pair == 3 ? 2 : pair % 2, of_c = pair == 1 || pair == 2;
#pragma unroll
      for (int turn = 0; turn < AtomsDown * AtomsAcross; ++turn) {
        // The atoms are taken in a zigzag, so each mma() shares a fragment with the one before. That saves
        // power.
        const int atom =
            turn / AtomsAcross +
            AtomsDown * (turn / AtomsAcross % 2 ? AtomsAcross - 1 - turn % AtomsAcross : turn % AtomsAcross);
        SumType* c = sums + 4 * atom;
        mma<K>(c[0].part[of_c], c[1].part[of_c], c[2].part[of_c], c[3].part[of_c], as[atom % AtomsDown][of_a],
               bs[atom / AtomsDown][of_b]);
      }
    }
  }
};

}  // namespace gemmlab::cuda

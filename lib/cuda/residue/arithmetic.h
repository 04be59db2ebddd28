// From doubles to residues and back, one number at a time. The kernels and the CPU's tests both run this.
//
// Take moduli p1, p2, ... with no common factors, and let P be their product. By the Chinese remainder
// theorem, an integer x between -P / 2 and P / 2 is fixed by its residues r1, r2, ...:
//
//     x / P = r1 w1 + r2 w2 + ..., less the nearest whole number
//
// where each weight w depends only on the moduli. With 14 moduli, P is about 2^110. Each row of A and column
// of B is scaled to a 2-norm just under sqrt(P / 2), so no entry of their product leaves that range.
#pragma once

#include <gemmlab/matrix.h>

#include <cmath>
#include <cstdint>
#include <cstring>

namespace gemmlab::cuda::residue {

constexpr int kFewestModuli = 14, kMostModuli = 16;

// No scaled entry is larger, so that it fits in 64 bits.
constexpr double kLargestInteger = 0x1p62;

struct Modulus {
  unsigned weights[2];           // 256^i mod p, for the bytes of a 64-bit number
  unsigned unbias[2];            // -2^31 and -2^63 mod p
  unsigned offset;               // a multiple of p that keeps a signed sum of four digests positive
  float reciprocal, complement;  // 1 / p and 256 - p
  double high, low;              // its weight in the Chinese remainder theorem, over P: 36 bits, and the rest
};

// Coprime moduli, whose product is P.
struct Basis {
  int count;
  Modulus moduli[kMostModuli];
  double longest_row;  // no two rows of this 2-norm have a dot product beyond P / 2
  double grain;        // a power of two near P / 2^66: what rebuilding is accurate to
  double high, low;    // P / grain
};

struct RowNorms {
  double sum = 0, squares = 0, largest = 0;

  GEMMLAB_ANYWHERE void add(const RowNorms& other) {
    sum += other.sum, squares += other.squares, largest = fmax(largest, other.largest);
  }
  GEMMLAB_ANYWHERE void add(double entry) { add({fabs(entry), entry * entry, fabs(entry)}); }
};

// How far a row's 2-norm and its largest entry stand above its mean magnitude.
struct Spread {
  double norm = 0, peak = 0;
};

// The spread is infinite for a row with Inf or NaN, or so large or small that something could overflow or
// underflow.
GEMMLAB_ANYWHERE inline Spread spread_of(const RowNorms& row, Index k) {
  if (row.sum == 0) return {};
  if (!(row.squares > 0x1p-900 && row.squares < 0x1p900)) return {INFINITY, INFINITY};
  return {sqrt(row.squares) * double(k) / row.sum, row.largest * double(k) / row.sum};
}

template <class To, class From>
GEMMLAB_ANYWHERE To with_bits_of(From from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

// The largest power of two that keeps the row's 2-norm within longest_row, and its entries within
// kLargestInteger.
GEMMLAB_ANYWHERE inline double scale_of(const RowNorms& row, const Basis& basis) {
  if (row.sum == 0) return 1;
  const double most = fmin(basis.longest_row / sqrt(row.squares), kLargestInteger / row.largest);
  return with_bits_of<double>(with_bits_of<std::uint64_t>(most) >> 52 << 52);
}

GEMMLAB_ANYWHERE inline double inverse_of_scale(double scale) {
  return with_bits_of<double>((std::uint64_t{2 * 1023} << 52) - with_bits_of<std::uint64_t>(scale));
}

// For the certificate: |entry| as a byte, rounded down, on a scale where its row's mean is kMeanMagnitude.
// A row of zeros has no error, so it gets the largest value, and can never be what fails the proof.
constexpr int kMeanMagnitude = 16, kLargestMagnitude = 127;
GEMMLAB_ANYWHERE inline unsigned magnitude_of(double entry, const RowNorms& row, Index k) {
  return row.sum == 0 ? kLargestMagnitude
                      : unsigned(fmin(fabs(entry) * (kMeanMagnitude * double(k) / row.sum),
                                      double(kLargestMagnitude)));
}

GEMMLAB_ANYWHERE inline unsigned add_weighted_bytes(unsigned sum, unsigned bytes, unsigned weights) {
#ifdef __CUDA_ARCH__
  return __dp4a(bytes, weights, sum);
#else
  for (int shift = 0; shift < 32; shift += 8) sum += (bytes >> shift & 255) * (weights >> shift & 255);
  return sum;
#endif
}

// A digest of x is a number below 2^19 with the same residue. It is the sum of the bytes of x, each times the
// residue of its place value.
template <class Integer>
GEMMLAB_ANYWHERE unsigned digest_of(Integer x, const Modulus& modulus) {
  constexpr int kWords = sizeof x / 4;
  const std::uint64_t biased = std::make_unsigned_t<Integer>(x) ^ std::uint64_t{1} << (32 * kWords - 1);
  unsigned sum = modulus.unbias[kWords - 1];
  for (int word = 0; word < kWords; ++word)
    sum = add_weighted_bytes(sum, unsigned(biased >> 32 * word), modulus.weights[word]);
  return sum;
}

// Returns a number whose lowest byte, read as signed, is the residue of `sum` that is nearest to zero. `sum`
// is at most 2^22. The bits of so small an integer are also those of a subnormal float, and arithmetic on
// subnormals rounds to whole numbers. So multiplying by 1 / p gives the rounded quotient q. Then adding
// q (256 - p) leaves the same lowest byte as taking away q p.
GEMMLAB_ANYWHERE inline unsigned residue_of(unsigned sum, const Modulus& modulus) {
#ifdef __CUDA_ARCH__  // in PTX, so that no compiler flag can flush the subnormals
  asm("{ .reg .f32 q; mul.rn.f32 q, %0, %1; fma.rn.f32 %0, q, %2, %0; }"
      : "+r"(sum)
      : "f"(modulus.reciprocal), "f"(modulus.complement));
  return sum;
#else
  const auto tiny = with_bits_of<float>(sum);
  return with_bits_of<unsigned>(fmaf(tiny * modulus.reciprocal, modulus.complement, tiny));
#endif
}

// Rebuilds x / P from the residues of x. They need not be reduced, but must be within 2^11.
class Fraction {
 public:
  GEMMLAB_ANYWHERE void add(int residue, const Modulus& modulus) {
    high_ = fma(double(residue), modulus.high, high_);  // exact
    low_ = fma(double(residue), modulus.low, low_);
  }

  // Returns x in grains. Rounding to a whole number removes the noise, so that what FP64 would get
  // exactly, such as 0, is exact here too.
  GEMMLAB_ANYWHERE double grains(const Basis& basis) const {
    const double near_zero = high_ - rint(high_ + low_);
    return rint(fma(near_zero, basis.high, fma(low_, basis.high, near_zero * basis.low)));
  }

 private:
  double high_ = 0, low_ = 0;
};

}  // namespace gemmlab::cuda::residue

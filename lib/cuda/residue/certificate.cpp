#include "certificate.h"

#include <algorithm>
#include <array>

namespace gemmlab::cuda::residue {
namespace {

constexpr unsigned kModuli[kMostModuli] = {256, 255, 253, 251, 247, 241, 239, 233,
                                           229, 227, 223, 217, 211, 199, 197, 193};
constexpr double kUnitRoundoff = 0x1p-53;

using Huge = __uint128_t;

Modulus make_modulus(unsigned p, Huge product) {
  Modulus modulus{.offset = p << 13, .reciprocal = 1.0F / float(p), .complement = float(256 - p)};
  for (int byte = 0; byte < 8; ++byte)
    modulus.weights[byte / 4] |= unsigned((Huge{1} << 8 * byte) % p) << byte % 4 * 8;
  for (int word = 0; word < 2; ++word) modulus.unbias[word] = p - unsigned((Huge{1} << (32 * word + 31)) % p);
  std::uint64_t inverse = 1;
  while (product / p % p * inverse % p != 1) ++inverse;
  const std::uint64_t whole = (inverse << 36) / p, rest = (inverse << 36) % p;
  modulus.high = double(whole) * 0x1p-36;
  modulus.low = double(rest) / p * 0x1p-36;
  return modulus;
}

Basis make_basis(int count) {
  Huge product = 1;
  for (int i = 0; i < count; ++i) product *= kModuli[i];
  const auto rounded = double(product);
  // The margin covers the rounding of the entries, and of their norm.
  Basis basis{.count = count,
              .longest_row = 0.999 * std::sqrt(rounded / 2),
              .grain = std::ldexp(1, std::ilogb(rounded) - 66)};
  basis.high = rounded / basis.grain;
  basis.low = double(__int128_t(product - Huge(rounded))) / basis.grain;
  for (int i = 0; i < count; ++i) basis.moduli[i] = make_modulus(kModuli[i], product);
  return basis;
}

// The spacing of a row's fixed-point numbers is at most this many times its mean magnitude: see scale_of().
double spacing(const Spread& spread, const Basis& basis) {
  return 2 * std::max(spread.norm / basis.longest_row, spread.peak / kLargestInteger);
}

// Errors and products are in units of (mean |a|) (mean |b|), for an entry's own row and column.
bool is_accurate(const Survey& survey, double k, const Basis& basis) {
  const double a = spacing(survey.worst[0], basis), b = spacing(survey.worst[1], basis);
  // Each factor is off by half a spacing at most. Each piece of k is rebuilt to within a grain.
  const double most_error = k * (a + b) / 2 + a * b * (k / 4 + (k / Sample::kRun + 1) * basis.grain);
  const double least_product = double(survey.least_overlap) / (kMeanMagnitude * kMeanMagnitude);
  // The bound allows k + 2 roundings. A tenth of them is left for alpha, beta and adding up the pieces.
  const bool proved = most_error <= 0.9 * k * kUnitRoundoff * least_product;

  // The typical error must be no larger than FP64's either. Errors of random sign add up as 2-norms do. For
  // uniform entries this measure is 0.9, and the largest error is then under half of cuBLAS's.
  const double typical = std::max(a * survey.worst[1].norm, b * survey.worst[0].norm) / (k * kUnitRoundoff);
  return proved && typical <= 1.5;
}

}  // namespace

const Basis& basis_of(int count) {
  static const std::array<Basis, 3> bases = {make_basis(kFewestModuli), make_basis(kFewestModuli + 1),
                                             make_basis(kMostModuli)};
  return bases.at(count - kFewestModuli);
}

// The error grows as k^1.5 and the bound as k times the sample, so a sample of a few sqrt(k) leaves a margin.
Sample sample_of(Index k) {
  const Index runs = k / Sample::kRun,
              count = std::min(runs, ceil_div(Index(4 * std::sqrt(double(k))), Sample::kRun));
  return {count, runs / count * Sample::kRun};
}

int certified_moduli(const Survey& survey, Index k) {
  for (int count = kFewestModuli; count <= kMostModuli; ++count) {
    if (is_accurate(survey, double(k), basis_of(count))) return count;
  }
  return 0;
}

}  // namespace gemmlab::cuda::residue

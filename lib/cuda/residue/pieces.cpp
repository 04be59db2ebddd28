#include "pieces.h"

#include <algorithm>

#include "lib/common/strassen_table.h"

namespace gemmlab::cuda::residue {
namespace {

// An H100's sustained rates, in multiply-adds and bytes a second.
constexpr double kInt8Rate = 750e12, kFp64Rate = 29e12, kMemoryRate = 2.5e12;
constexpr double kLaunches = 20e-6;  // for each piece
constexpr Index kSquaresAtOnce = 66;
constexpr Index kEpilogue = 256;  // takes as long as this many terms

double seconds(const Pieces& p, Index m, Index n, Index k) {
  const auto down = double(ceil_div(m, p.m << p.levels)), across = double(ceil_div(n, p.n << p.levels));
  const auto deep = double(ceil_div(k, p.k << p.levels));
  const Index squares = round_up(p.planes() * (p.m / kSquare) * (p.n / kSquare), kSquaresAtOnce);
  const double multiplying = double(squares * kSquare * kSquare) * double(p.k + kEpilogue) / kInt8Rate;
  // A's planes serve a whole row of pieces, unless k is cut.
  const double converted = double(p.m * p.k) / (deep == 1 ? across : 1) + double(p.n * p.k + p.m * p.n);
  const double converting = converted * double(p.planes() + (8 << 2 * p.levels)) / kMemoryRate;
  return down * across * deep * (multiplying + converting + kLaunches);
}

}  // namespace

Index Pieces::planes() const { return Index{moduli} * strassen_products(levels); }

std::optional<Pieces> plan_pieces(Index m, Index n, Index k, int moduli, Index bytes) {
  constexpr Index kLongestSide = Index{1} << 17;
  std::optional<Pieces> best;
  for (int levels = 0; levels <= kMostLevels; ++levels) {
    // Calls use(size) for the sizes of 1, 2, 3, 4, 6, 9... equal pieces.
    const auto for_each_size = [&](Index length, Index unit, Index longest, const auto& use) {
      for (Index cuts = ceil_div(length, longest << levels), size = 0; size != unit;
           cuts += std::max<Index>(cuts / 2, 1)) {
        use(size = round_up(ceil_div(length, cuts << levels), unit));
      }
    };
    for_each_size(m, kSquare, kLongestSide, [&](Index rows) {
      for_each_size(n, kSquare, kLongestSide, [&](Index cols) {
        for_each_size(k, kStep, kLongestSum, [&](Index depth) {
          const Pieces pieces{levels, moduli, rows, cols, depth};
          if (pieces.bytes() <= bytes && (!best || seconds(pieces, m, n, k) < seconds(*best, m, n, k)))
            best = pieces;
        });
      });
    });
  }
  return best;
}

bool beats_fp64(const Pieces& pieces, Index m, Index n, Index k) {
  const double surveying = 8 * double(m + n) * double(k) / kMemoryRate + 3 * kLaunches;
  return seconds(pieces, m, n, k) + surveying < 0.95 * double(m) * double(n) * double(k) / kFp64Rate;
}

}  // namespace gemmlab::cuda::residue

#include "pieces.h"

#include <algorithm>

#include "lib/common/strassen_table.h"
#include "lib/cuda/fitted.h"

namespace gemmlab::cuda::residue {
namespace {

using namespace fitted;

double seconds(const Pieces& p, Index m, Index n, Index k) {
  const auto down = double(ceil_div(m, p.m << p.levels)), across = double(ceil_div(n, p.n << p.levels));
  const auto deep = double(ceil_div(k, p.k << p.levels));
  const Index tiles = round_up(p.planes() * (p.m / kClusterTile) * (p.n / kClusterTile), kClustersAtOnce);
  const double multiplying =
      double(tiles * kClusterTile * kClusterTile) * double(p.k + kInt8EpilogueTerms) / kInt8Speed;
  // A's planes serve a whole row of pieces, unless k is cut.
  const double converted = double(p.m * p.k) / (deep == 1 ? across : 1) + double(p.n * p.k + p.m * p.n);
  // Each entry of a plane is one byte, and comes from one double in each of Strassen's blocks.
  const Index blocks = Index{1} << 2 * p.levels;
  const double converting = converted * double(p.planes() + blocks * Index{sizeof(double)}) / kMemorySpeed;
  return down * across * deep * (multiplying + converting + kPieceLaunches);
}

}  // namespace

Index Pieces::planes() const { return Index{moduli} * strassen_products(levels); }

std::optional<Pieces> plan_pieces(Index m, Index n, Index k, int moduli, Index bytes) {
  constexpr Index kLongestPieceSide = Index{1} << 17;
  std::optional<Pieces> best;
  for (int levels = 0; levels <= kMostLevels; ++levels) {
    // Calls use(size) for the sizes of 1, 2, 3, 4, 6, 9... equal pieces.
    const auto for_each_size = [&](Index length, Index unit, Index longest, const auto& use) {
      for (Index cuts = ceil_div(length, longest << levels), size = 0; size != unit;
           cuts += std::max<Index>(cuts / 2, 1)) {
        use(size = round_up(ceil_div(length, cuts << levels), unit));
      }
    };
    for_each_size(m, kClusterTile, kLongestPieceSide, [&](Index rows) {
      for_each_size(n, kClusterTile, kLongestPieceSide, [&](Index cols) {
        for_each_size(k, kStepTerms, kLongestSum, [&](Index depth) {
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
  const double surveying = sizeof(double) * double(m + n) * double(k) / kMemorySpeed + kSurveyLaunches;
  return seconds(pieces, m, n, k) + surveying < kClearGain * double(m) * double(n) * double(k) / kFp64Speed;
}

}  // namespace gemmlab::cuda::residue

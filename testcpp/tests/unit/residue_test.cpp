// The residue method's arithmetic, certificate and plan, from the source that the GPU runs.
#include <gtest/gtest.h>

#include <numeric>
#include <random>
#include <span>

#include "lib/cuda/residue/certificate.h"
#include "lib/cuda/residue/pieces.h"
#include "testcpp/harness/problem/random.h"

namespace gemmlab::cuda::residue {
namespace {

using Row = std::vector<double>;

int modulus_of(const Modulus& p) { return 256 - int(p.complement); }
int as_byte(unsigned word) { return static_cast<std::int8_t>(word); }  // NOLINT(bugprone-signed-char-misuse)

// One entry of C, as the kernels compute it.
struct Dot {
  Dot(const Row& a, const Row& b) {
    const auto k = Index(a.size());
    RowNorms of_a, of_b;
    for (Index p = 0; p < k; ++p) of_a.add(a[p]), of_b.add(b[p]);
    Survey survey{{spread_of(of_a, k), spread_of(of_b, k)}, 0};
    const Sample sample = sample_of(k);
    for (Index e = 0; e < sample.count * Sample::kRun; ++e) {
      const Index p = e / Sample::kRun * sample.stride + e % Sample::kRun;
      survey.least_overlap += int(magnitude_of(a.at(p), of_a, k) * magnitude_of(b.at(p), of_b, k));
    }
    moduli = certified_moduli(survey, k);
    if (moduli == 0) return;

    const Basis& basis = basis_of(moduli);
    const double s = scale_of(of_a, basis), t = scale_of(of_b, basis);
    Fraction fraction;
    for (const Modulus& modulus : std::span(basis.moduli, moduli)) {
      const auto residue = [&](auto integer) {
        return as_byte(residue_of(digest_of(integer, modulus), modulus));
      };
      int sum = 0;
      for (Index p = 0; p < k; ++p) sum += residue(std::llrint(a[p] * s)) * residue(std::llrint(b[p] * t));
      fraction.add(residue(sum), modulus);
    }
    value = fraction.grains(basis) * (basis.grain * inverse_of_scale(s)) * inverse_of_scale(t);
  }

  int moduli;
  double value = NAN;
};

// In units of 2^-53 |a| |b|, against a sum in twice the precision.
double error_of(double value, const Row& a, const Row& b) {
  double high = 0, low = 0, magnitudes = 0;
  for (std::size_t p = 0; p < a.size(); ++p) {
    const volatile double term = a[p] * b[p];  // not to be fused
    const double total = high + term, taken = total - high;
    low += std::fma(a[p], b[p], -term) + (high - (total - taken)) + (term - taken);
    high = total;
    magnitudes += std::abs(term);
  }
  return std::abs(high - value + low) / magnitudes * 0x1p53;
}

template <class Draw>
Row row_of(Index k, const Draw& draw) {
  Row row(k);
  std::generate(row.begin(), row.end(), draw);
  return row;
}

class Residues : public testing::Test {
 protected:
  double uniform() { return double(std::int64_t(random.bits())) * 0x1p-63; }
  Row uniform_row(Index k) {
    return row_of(k, [&] { return uniform(); });
  }

  lab::Random random{10};
};

TEST_F(Residues, AreCongruentAndFitASignedByte) {
  for (const Modulus& modulus : basis_of(kMostModuli).moduli) {
    const int p = modulus_of(modulus);
    for (int round = 0; round < 3000; ++round) {
      const auto wide = std::int64_t(round < 2 ? ~0ULL >> round : random.bits());
      const auto narrow = std::int32_t(wide >> 32);
      const unsigned digest = digest_of(wide, modulus);
      ASSERT_LT(digest, 1U << 19);
      ASSERT_EQ((wide % p - as_byte(residue_of(digest, modulus))) % p, 0);
      ASSERT_EQ((narrow % p - as_byte(residue_of(digest_of(narrow, modulus), modulus))) % p, 0);
      // Where the quotient is hardest to round: beside a half, at the top of the range of Strassen's sums.
      const unsigned sum =
          modulus.offset + (4U << 19) - (modulus.offset + (4U << 19)) % p - round / 2 * p - p / 2 - round % 2;
      ASSERT_EQ((int(sum) - as_byte(residue_of(sum, modulus))) % p, 0) << sum << " mod " << p;
    }
  }
}

// Strassen's sums of up to 16 residues reach the Fraction unreduced.
TEST_F(Residues, RebuildAnyIntegerInRange) {
  for (int count = kFewestModuli; count <= kMostModuli; ++count) {
    const Basis& basis = basis_of(count);
    for (int round = 0; round < 2000; ++round) {
      const double grains =
          std::rint(uniform() * std::ldexp(0.499 * basis.high, -int(random.between(0, 70))));
      const auto integer = __int128_t(grains * basis.grain);
      Fraction fraction;
      for (const Modulus& modulus : std::span(basis.moduli, count)) {
        fraction.add(int(integer % modulus_of(modulus)) + modulus_of(modulus) * int(random.between(-7, 7)),
                     modulus);
      }
      ASSERT_EQ(fraction.grains(basis), grains);
    }
  }
}

TEST_F(Residues, BeatFp64sLargestErrorOnOrdinaryInput) {
  std::mt19937_64 bits(1);
  std::normal_distribution<double> normal;
  const std::pair<std::function<double()>, int> kinds[] = {
      {[&] { return uniform(); }, 14},
      {[&] { return normal(bits); }, 14},
      {[&] { return std::exp(normal(bits)) * (uniform() > 0 ? 1 : -1); }, 15}};
  for (const auto& [draw, most_moduli] : kinds) {
    double own = 0, plain = 0;
    for (int round = 0; round < 300; ++round) {
      const Row a = row_of(500, draw), b = row_of(500, draw);
      const Dot dot(a, b);
      ASSERT_TRUE(dot.moduli >= 14 && dot.moduli <= most_moduli) << dot.moduli;
      own = std::max(own, error_of(dot.value, a, b));
      plain = std::max(plain, error_of(std::inner_product(a.begin(), a.end(), b.begin(), 0.0), a, b));
    }
    EXPECT_LT(own, plain);
  }
}

TEST_F(Residues, MeetTheBoundWheneverTheyAreCertified) {
  int certified = 0, refused = 0;
  for (int round = 0; round < 400; ++round) {
    const Index k = random.between(128, 700);
    const int spread = random.one_of({0, 2, 6, 12, 60}), overall = int(random.between(-500, 500));
    const double share_of_zeros = random.one_of({-1.0, 0.0, 0.9});
    Row a = uniform_row(k), b = uniform_row(k);
    for (Index p = 0; p < k; ++p) {
      const int exponent = int(random.between(-spread, spread));
      a[p] = uniform() < share_of_zeros ? 0 : std::ldexp(a[p], exponent + overall);
      b[p] = std::ldexp(b[p], round % 2 ? -exponent : exponent);
    }
    const Dot dot(a, b);
    ++(dot.moduli > 0 ? certified : refused);
    if (dot.moduli > 0) {
      ASSERT_LE(error_of(dot.value, a, b), double(k)) << "round " << round;
    }
  }
  EXPECT_GT(certified, 80);
  EXPECT_GT(refused, 80);
}

TEST_F(Residues, AreExactWhereFp64Is) {
  const auto integer = [&] { return double(random.between(-1'000'000, 1'000'000)); };
  Row a = row_of(512, integer), b = row_of(512, integer);
  EXPECT_EQ(Dot(a, b).value, std::inner_product(a.begin(), a.end(), b.begin(), 0.0));
  for (int p = 0; p < 256; ++p) a[256 + p] = a[p], b[256 + p] = -b[p];
  EXPECT_EQ(Dot(a, b).value, 0);
  EXPECT_EQ(Dot(Row(512), b).value, 0);
}

TEST_F(Residues, AreRefusedWhereFixedPointFails) {
  const Row ordinary = uniform_row(512);
  for (const double odd : {double(NAN), double(INFINITY), 1e200, 1e12}) {
    Row a = ordinary;
    a[300] = odd;
    EXPECT_EQ(Dot(a, ordinary).moduli, 0) << odd;
  }
  EXPECT_EQ(Dot(Row(512, 0x1p-1060), ordinary).moduli, 0);
  Row even = ordinary, odd = ordinary;
  for (int p = 0; p < 512; ++p) (p % 2 ? even : odd)[p] = 0;
  EXPECT_EQ(Dot(even, odd).moduli, 0);
}

TEST_F(Residues, PiecesFitTheirRoomAndTheKernel) {
  for (int round = 0; round < 300; ++round) {
    const auto side = [&] { return random.between(1, Index{1} << random.between(8, 21)); };
    const Index m = side(), n = side(), k = side(), room = Index{1} << random.between(20, 37);
    const std::optional<Pieces> pieces = plan_pieces(m, n, k, 15, room);
    ASSERT_EQ(pieces.has_value(), room >= (Pieces{0, 15, kClusterTile, kClusterTile, kStepTerms}.bytes()));
    if (!pieces) continue;
    EXPECT_LE(pieces->bytes(), room);
    EXPECT_LE(pieces->k, kLongestSum);
    EXPECT_EQ(pieces->m % kClusterTile + pieces->n % kClusterTile + pieces->k % kStepTerms, 0);
  }
}

TEST_F(Residues, PayOnlyOnLargeProducts) {
  const auto pays = [](Index m, Index n, Index k) {
    return beats_fp64(*plan_pieces(m, n, k, 14, Index{50} << 30), m, n, k);
  };
  EXPECT_TRUE(pays(8192, 8192, 8192));
  EXPECT_FALSE(pays(1024, 1024, 1024));
  EXPECT_FALSE(pays(20'000, 20'000, 256));
}

}  // namespace
}  // namespace gemmlab::cuda::residue

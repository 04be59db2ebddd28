// The residue method on a card. Its arithmetic is tested on the CPU, in testcpp/unit/.
#include "lib/cuda/residue/residue.h"

#include "cases.h"
#include "lib/cuda/device.h"

namespace gemmlab::cuda::test {
namespace {

using namespace residue;
using Outcome = ResidueReport::Path;

class Residues : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_CUDA(current_device(device));
    if (device.card.capability != 90) GTEST_SKIP() << "it needs compute capability 9.0";
  }

  Device device;
  lab::Random random{1};
};

class KernelsOfResidues : public Residues {};

// Small integers, so the result must be exact. The workspace has not a byte to spare.
TEST_F(KernelsOfResidues, AreExactAtEveryLevelAndInPieces) {
  for (int round = 0; round < 9; ++round) {
    const Pieces pieces{round % 3, kFewestModuli + round / 3, kClusterTile * (1 + round % 2), kClusterTile,
                        kStepTerms * (1 + round % 5)};
    const Index m = random.between(1, 700), n = random.between(1, 700), k = random.between(128, 700);
    Case<double> c(m, n, k, 1, random);
    const auto workspace =
        on_device<char>(header_bytes(m, n) + std::max(pieces.bytes(), survey_bytes(m, n, k)));
    const Call call{c.alpha, c.A.on_card(), c.B.on_card().transposed(),
                    c.beta,  c.C.on_card(), workspace.get(),
                    6,       nullptr};
    Survey survey{};
    ASSERT_CUDA(call.survey(survey));
    EXPECT_GT(certified_moduli(survey, k), 0);
    ASSERT_CUDA(call.multiply(pieces));
    ASSERT_CUDA(c.C.download());
    ASSERT_TRUE(c.is_right()) << "round " << round;
  }
}

// Large enough for residues to pay. Integers of 18 bits keep every sum exact, so the FP64 kernel is the
// reference.
class LargeResidues : public Residues {
 protected:
  static constexpr Index m = 7001, n = 6500, k = 7300;

  LargeResidues() {
    for (auto* values : {&a, &b}) {
      for (double& value : *values) value = double(random.between(-250'000, 250'000));
    }
  }

  ResidueReport expect_same_as_fp64(std::size_t bytes = residue_workspace_bytes(m, n, k)) {
    const auto memory = on_device<double>(m * k + k * n + m * n);
    const auto workspace = on_device<char>(bytes + 1);
    double *const A = memory.get(), *const B = A + m * k, *const C = B + k * n;
    cudaMemcpy(A, a.data(), a.size() * sizeof(double), cudaMemcpyDefault);
    cudaMemcpy(B, b.data(), b.size() * sizeof(double), cudaMemcpyDefault);
    const auto result = [&](cudaError_t status) {
      EXPECT_EQ(status, cudaSuccess);
      std::vector<double> c(m * n);
      EXPECT_EQ(cudaMemcpy(c.data(), C, c.size() * sizeof(double), cudaMemcpyDefault), cudaSuccess);
      cudaMemset(C, 0xff, c.size() * sizeof(double));
      std::replace_if(
          c.begin(), c.end(), [](double x) { return std::isnan(x); }, 0.5);
      return c;
    };
    const Matrix<const double> left = row_major(A, m, k, k), right = row_major(B, k, n, n);
    const std::vector<double> expected = result(gemm(-2, left, right, 0, column_major(C, m, n, m)));
    ResidueReport report;
    EXPECT_TRUE(result(gemm_residue(-2, left, right, 0, column_major(C, m, n, m), workspace.get() + 1, bytes,
                                    &report)) == expected);
    return report;
  }

  std::vector<double> a = std::vector<double>(m * k), b = std::vector<double>(k * n);  // by rows
};

TEST_F(LargeResidues, TakeHugeTinyAndZeroRowsInTheirStride) {
  for (Index p = 0; p < k; ++p) a[p] *= 0x1p400, a[k + p] *= 0x1p-400, a[2 * k + p] = 0;
  const ResidueReport report = expect_same_as_fp64();
  EXPECT_EQ(report.path, Outcome::kResidues);
  EXPECT_EQ(report.moduli, 14);
  EXPECT_EQ(report.pieces, 1);
}

TEST_F(LargeResidues, WorkInPiecesUnderACap) {
  EXPECT_GT(expect_same_as_fp64(std::size_t{1} << 30).pieces, 1);
  EXPECT_EQ(expect_same_as_fp64(1 << 20).path, Outcome::kFp64ForWorkspace);
}

TEST_F(LargeResidues, GiveWayOnWhatIsNotAnOrdinaryNumber) {
  for (const double odd : {double(NAN), double(INFINITY), 1e300}) {
    b.back() = odd;
    EXPECT_EQ(expect_same_as_fp64().path, Outcome::kFp64ForAccuracy);
  }
  b.back() = 1;
  std::fill_n(a.begin(), k, 0x1p-1070);
  EXPECT_EQ(expect_same_as_fp64().path, Outcome::kFp64ForAccuracy);
}

TEST_F(LargeResidues, GiveWayWhereOneEntryHasNothingToBeAccurateTo) {
  for (Index p = 0; p < k; ++p) (p % 2 ? a[(m - 1) * k + p] : b[p * n + n - 1]) = 0;
  EXPECT_EQ(expect_same_as_fp64().path, Outcome::kFp64ForAccuracy);
}

TEST_F(LargeResidues, GiveWayOnBadScalingAlongK) {
  for (Index p = 0; p < k; ++p) {
    const double scale = std::ldexp(1, static_cast<int>(random.between(-100, 100)));
    for (Index i = 0; i < m; ++i) a[i * k + p] *= scale;
    for (Index j = 0; j < n; ++j) b[p * n + j] /= scale;
  }
  EXPECT_EQ(expect_same_as_fp64().path, Outcome::kFp64ForAccuracy);
}

TEST_F(Residues, LeaveSmallProductsToFp64) {
  Case<double> c(300, 300, 300, 1, random);
  ResidueReport report{Outcome::kResidues};
  ASSERT_CUDA(
      gemm_residue(c.alpha, c.A.on_card(), c.B.on_card(), c.beta, c.C.on_card(), nullptr, 0, &report));
  ASSERT_CUDA(c.C.download());
  EXPECT_TRUE(c.is_right());
  EXPECT_EQ(report.path, Outcome::kFp64ForShape);
  EXPECT_EQ(residue_workspace_bytes(300, 300, 300), 0U);
}

}  // namespace
}  // namespace gemmlab::cuda::test

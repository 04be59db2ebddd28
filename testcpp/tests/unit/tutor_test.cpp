// The pure pieces of the tutor and of --explain.
#include <gmock/gmock.h>

#include "testcpp/explain/advice.h"
#include "testcpp/harness/checks.h"
#include "testcpp/harness/problem/cases.h"
#include "testcpp/harness/problem/interface.h"
#include "testcpp/harness/process/access.h"
#include "testcpp/plugin/text.h"

namespace lab {
namespace {

using testing::HasSubstr;

TEST(Cases, EveryCheckSurvivesBeingWrittenAndRead) {
  for (const Problem& problem : make_checks({Precision::kDoubleComplex}, 3)) {
    Problem read = parse_case(case_text(problem));
    read.precision = problem.precision;
    ASSERT_TRUE(read == problem) << case_text(problem);
  }
}

TEST(Cases, BadOnesAreRefused) {
  for (const char* text : {"", "beta=0", "5,", "5,beta", "5,beta=", "5,beta=1x", "5,gamma=1", "5,place=here",
                           "5,padding=-1", "5,threads=0"})
    EXPECT_THROW(parse_case(text), UsageError) << text;
}

TEST(Interface, AdaptedChecksAreAllExpressibleAndStillPassACacheBlock) {
  for (const Signature signature : {Signature::kStrided, Signature::kSquare}) {
    const Interface interface { signature, true };
    Index longest = 0;
    for (const Problem& p : interface.adapt(make_checks({}, 4))) {
      ASSERT_TRUE(p.alpha == 1.0 && p.beta == 1.0 && p.transa == 'n' && p.transb == 'n' && p.row_major);
      ASSERT_TRUE(!interface.square() || (p.m == p.n && p.n == p.k && p.padding == 0));
      longest = std::max(longest, p.k);
    }
    EXPECT_GT(longest, 512);
  }
}

TEST(Access, AnAddressBecomesAMatrixAndAnIndex) {
  const Arena arena({1 << 16, 1 << 16, 1 << 16});
  const Call call = arena.place({.m = 17, .n = 2, .k = 4, .transb = 't', .padding = 3});
  const auto text = [&](const Operand& operand, Index i, Index j) {
    return locate(call, &operand.matrix<double>()(i, j))->text;
  };
  EXPECT_EQ(text(call.a, 17, 3), "A(17, 3), one row past the end");
  EXPECT_EQ(text(call.a, 0, 5), "A(0, 5), 2 columns past the end");
  EXPECT_EQ(text(call.b, 1, 2), "B(1, 2), one column past the end");
  EXPECT_EQ(text(call.b, 4, 1), "B(4, 1), one row past the end");
  EXPECT_EQ(text(call.c, -2, 0), "2 elements before C(0, 0)");
  EXPECT_FALSE(locate(call, nullptr));
}

TEST(CudaResources, AreReadFromPtxas) {
  const std::vector<CudaResources> functions = parse_ptxas(
      "ptxas info    : 0 bytes gmem\n"
      "ptxas info    : Compiling entry function '_ZN12_GLOBAL__N_14tileILi8EEEvPd' for 'sm_90a'\n"
      "    24 bytes stack frame, 16 bytes spill stores, 20 bytes spill loads\n"
      "ptxas info    : Used 130 registers, used 1 barriers, 8192 bytes smem\n");
  ASSERT_EQ(functions.size(), 1);
  const CudaResources& f = functions.front();
  EXPECT_EQ(f.name, "tile<8>");
  EXPECT_THAT(
      (std::array{f.capability, f.registers, f.spill_bytes, f.shared_bytes, f.most_warps(), f.warp_slots()}),
      testing::ElementsAre(90, 130, 16, 8192, 12, 64));
}

}  // namespace
}  // namespace lab

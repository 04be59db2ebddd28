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

TEST(HotLoop, IsReadFromX86) {
  const HotLoop loop = find_hot_loop(
      "0000000000001000 <gemm>:\n"
      "    1000:\tvxorpd %xmm0,%xmm0,%xmm0\n"
      "    1004:\tvmovupd (%rax),%ymm2\n"
      "    1008:\tvfmadd231pd -0x20(%rbp),%ymm2,%ymm0\n"
      "    100c:\tvmulpd 0x10(%rip),%ymm2,%ymm3        # 2000 <x>\n"
      "    1010:\tvaddpd %ymm3,%ymm1,%ymm1\n"
      "    1014:\tvmovapd %ymm3,0x40(%rsp)\n"
      "    1018:\tvmovupd %ymm3,(%rdx,%rcx,8)\n"
      "    101c:\tadd    $0x20,%rax\n"
      "    1020:\tjne    1004 <gemm+0x4>\n"
      "    1024:\tjne    1000 <gemm>\n",
      {{0x1000, 0.25}, {0x1008, 0.5}, {0x1020, 0.25}});
  EXPECT_EQ(loop.share, 0.75);
  EXPECT_THAT((std::array{loop.instructions, loop.fmas, loop.other_arithmetic, loop.vector_bits, loop.sums,
                          loop.stores, loop.spills}),
              testing::ElementsAre(8, 1, 2, 256, 2, 1, 2));
}

TEST(HotLoop, IsReadFromArm) {
  const HotLoop loop = find_hot_loop(
      "     a00:\tldp\tq2, q3, [x1], #32\n"
      "     a04:\tfmla\tv0.2d, v2.2d, v3.d[0]\n"
      "     a08:\tfmla\tv1.2d, v2.2d, v3.d[1]\n"
      "     a0c:\tstr\tq1, [sp, #16]\n"
      "     a10:\tb.ne\ta00 <gemm+0x20>  // b.any\n",
      {{0xa04, 1}});
  EXPECT_THAT(
      (std::array{loop.instructions, loop.fmas, loop.vector_bits, loop.sums, loop.stores, loop.spills}),
      testing::ElementsAre(5, 2, 128, 2, 0, 1));
  EXPECT_THROW(find_hot_loop("     a00:\tret\n", {{0xa00, 1}}), Unavailable);
}

TEST(Advice, FollowsTheLadder) {
  Symptoms symptoms{.share_of_roof = 0.1,
                    .widest_bits = 256,
                    .loop = HotLoop{.share = 1, .fmas = 1, .sums = 1},
                    .cliff = 3,
                    .excess_misses = 20};
  EXPECT_THAT(next_step(symptoms), HasSubstr("waits for the one before"));
  symptoms.loop->fmas = symptoms.loop->sums = 12;
  EXPECT_THAT(next_step(symptoms), HasSubstr("#blocked"));
  symptoms.excess_misses = 4;
  EXPECT_THAT(next_step(symptoms), HasSubstr("#packed"));
  symptoms.cliff = 1;
  EXPECT_THAT(next_step(symptoms), HasSubstr("256-bit"));
  symptoms.loop->spills = 8;
  EXPECT_THAT(next_step(symptoms), HasSubstr("spills"));
  symptoms.share_of_roof = 0.9;
  EXPECT_THAT(next_step(symptoms), HasSubstr("near its roof"));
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

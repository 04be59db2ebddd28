// Reading the compilers' assembly, in all three syntaxes.
#include "testcpp/trace/cpu/assembly.h"

#include <gmock/gmock.h>

namespace lab {
namespace {

struct Decoded {
  const char* text;
  Work work;
  Access access = Access::kNone;
  int bytes = 0;
};

constexpr char kX86Start[] = "f:\n\tmovq %rsp, %rbp\n", kAppleStart[] = "\t.section __TEXT,__text\n_f:\n";

Instruction last_of(const std::string& text) { return Assembly(text).instructions().back(); }

void expect_decoded(const std::string& start, const std::vector<Decoded>& cases) {
  for (const Decoded& expected : cases) {
    const Instruction instruction = last_of(start + expected.text);
    EXPECT_EQ(instruction.work, expected.work) << expected.text;
    EXPECT_EQ(instruction.access, expected.access) << expected.text;
    EXPECT_EQ(instruction.bytes, expected.bytes) << expected.text;
  }
}

TEST(Assembly, KnowsWhatX86InstructionsTouch) {
  expect_decoded(kX86Start,
                 {
                     {"vfmadd231pd 64(%rax,%rcx,8), %zmm1, %zmm2", Work::kFma, Access::kLoad, 64},
                     {"vfmadd231pd (%rax){1to8}, %zmm1, %zmm2  # a comment", Work::kFma, Access::kLoad, 8},
                     {"mulss (%rax), %xmm0", Work::kMultiply, Access::kLoad, 4},
                     {"vbroadcastsd 8(%rsi), %ymm3", Work::kMove, Access::kLoad, 8},
                     {"vbroadcastsd %xmm0, %ymm3", Work::kShuffle},
                     {"vmovddup (%rsi), %xmm3", Work::kMove, Access::kLoad, 8},
                     {"vextractf64x4 $1, %zmm0, (%rdi)", Work::kShuffle, Access::kStore, 32},
                     {"vmovhpd %xmm0, 8(%rdi)", Work::kShuffle, Access::kStore, 8},
                     {"vmovupd %ymm0, (%rdi){%k1}", Work::kMove, Access::kStore, 32},
                     {"vcvtps2pd (%rdi), %zmm0", Work::kConvert, Access::kLoad, 32},
                     {"movslq (%rdi), %rax", Work::kInteger, Access::kLoad, 4},
                     {"addl $1, (%rdi)", Work::kInteger, Access::kUpdate, 4},
                     {"cmpq %rax, (%rdi)", Work::kInteger, Access::kLoad, 8},
                     {"lock; cmpxchgq %rcx, (%rdx)", Work::kInteger, Access::kUpdate, 8},
                     {"rep;stosq %rax, %es:(%rdi)", Work::kInteger, Access::kFill, 8},
                     {"call memcpy@PLT", Work::kCall, Access::kCopy},
                     {"leaq 8(%rdi), %rax", Work::kInteger},
                     {"prefetcht0 (%rdi)", Work::kPrefetch},
                     {"movq x@GOTPCREL(%rip), %rax", Work::kInteger},
                     {"idivq %rcx", Work::kIntegerDivide},
                 });
  EXPECT_EQ(last_of(kX86Start + std::string("vgatherdpd (%rax,%ymm1,8), %zmm0{%k1}")).gathered, 8);
  EXPECT_EQ(last_of(kX86Start + std::string("vmaskmovpd (%rax), %ymm1, %ymm0")).mask, "%ymm1");
  EXPECT_TRUE(last_of(kX86Start + std::string("vmovapd %zmm0, -64(%rbp)")).spills());
  EXPECT_FALSE(last_of("f:\nmovq %rdi, %rbp\nvmovapd %zmm0, -64(%rbp)").spills());
}

TEST(Assembly, KnowsWhatArmInstructionsTouch) {
  expect_decoded("f:\n", {
                             {"ldp q0, q1, [x1], 32", Work::kMove, Access::kLoad, 32},
                             {"ld1 {v0.2d - v3.2d}, [x1]", Work::kMove, Access::kLoad, 64},
                             {"ld1r {v0.2d}, [x1]  // a comment", Work::kMove, Access::kLoad, 8},
                             {"st1 {v0.s}[1], [x1]", Work::kMove, Access::kStore, 4},
                             {"str d0, [x1, x2, lsl 3]", Work::kMove, Access::kStore, 8},
                             {"ldrsw x0, [x1, 4]", Work::kInteger, Access::kLoad, 4},
                             {"ldr d0, [x0, #:lo12:.LC0]", Work::kMove},
                             {"bne .L3", Work::kBranch},
                             {"bic x0, x0, x1", Work::kInteger},
                         });
  expect_decoded(kAppleStart, {
                                  {"ld1r.2d { v0 }, [x0], #8", Work::kMove, Access::kLoad, 8},
                                  {"ld2.4s { v0, v1 }, [x0]  ; a comment", Work::kMove, Access::kLoad, 32},
                                  {"bl _bzero", Work::kCall, Access::kFill},
                              });
  for (const std::string& text :
       {std::string("f:\nfmla v0.4s, v1.4s, v2.s[0]"), kAppleStart + std::string("fmla.4s v0, v1, v2[0]")}) {
    EXPECT_EQ(last_of(text).lanes, 4);
    EXPECT_THAT(last_of(text).reads, testing::ElementsAre(0, 1, 2));
  }
}

TEST(Assembly, PutsNoProbeInsideAnExclusivePair) {
  const std::string probed =
      Assembly("f:\n.L1:\nldaxr x0, [x1]\nldr x3, [x2]\nstlxr w2, x0, [x1]\ncbnz w2, .L1\nret").probed(0);
  EXPECT_THAT(probed, testing::HasSubstr("ldaxr x0, [x1]\nldr x3, [x2]\nstlxr"));
}

TEST(Assembly, SplitsBlocksOnlyAtBranchesAndTheirTargets) {
  const Assembly assembly("f:\nmovq %rdi, %rax\n1: addq $1, %rax\n.LVL3:\ncmpq (%rsi), %rax\njne 1b\nret");
  ASSERT_EQ(assembly.blocks().size(), 3);
  EXPECT_EQ(assembly.blocks()[1].witness, 2);
  EXPECT_THAT(assembly.blocks()[1].neighbours, testing::UnorderedElementsAre(0, 2));
}

TEST(Assembly, RefusesWhatItCannotFollow) {
  EXPECT_THROW(Assembly("f:\nld1d z0.d, p0/z, [x0]"), Untraceable);
  EXPECT_THROW(Assembly("f:\n.rept 4\naddq $1, %rdi\n.endr"), Untraceable);
}

}  // namespace
}  // namespace lab

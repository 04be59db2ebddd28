// The command line, the suites, and the small pure pieces of reporting.
#include "testcpp/harness/options.h"

#include <gtest/gtest.h>

#include "testcpp/app/command_line.h"
#include "testcpp/app/csv.h"
#include "testcpp/harness/memory_limit.h"
#include "testcpp/harness/problem/random.h"
#include "testcpp/harness/problem/sizes.h"
#include "testcpp/harness/problem/suites.h"
#include "testcpp/harness/timing.h"
#include "testcpp/plugin/text.h"

namespace lab {
namespace {

Options parse(const std::string& line) {
  std::vector<std::string> words = split("test_gemm " + line, ' ');
  std::vector<char*> argv(words.size());
  std::transform(words.begin(), words.end(), argv.begin(), [](std::string& word) { return word.data(); });
  return parse_options(static_cast<int>(argv.size()), argv.data());
}

std::string shapes(const std::vector<Problem>& problems) {
  std::string text;
  for (const Problem& problem : problems) text += problem.shape_text() + "; ";
  return text;
}

TEST(Sizes, AreReadAsUsersTypeThem) {
  EXPECT_EQ(shapes(parse_sizes("64, 1k,100X7x2K,0,1Mx1x1,8@5")),
            "64 x 64 x 64; 1024 x 1024 x 1024; 100 x 7 x 2048; 0 x 0 x 0; 1048576 x 1 x 1; 8 x 8 x 8, batch "
            "of 5; ");
}

TEST(Sizes, BadOnesAreRefused) {
  for (const char* text : {"", "12x", "x12", "1x2", "1x2x3x4", "-5", "-0", "1.5", "1e3", "K", "64,",
                           "2147483648", "2048M", "99999999999999999999", "8@", "8@0", "8@2@2"}) {
    EXPECT_THROW(parse_sizes(text), UsageError) << text;
  }
  EXPECT_THROW(require_memory_for(parse_sizes("2147483647@2147483647").front()), UsageError);
}

TEST(Sizes, AnyTextIsEitherRefusedOrWithinLimits) {
  Random random(8);
  int accepted = 0;
  for (int round = 0; round < 20'000; ++round) {
    std::string text;
    for (Index length = random.between(0, 14); length > 0; --length)
      text += "0123456789999xxkM@,- "[random.between(0, 20)];
    try {
      for (const Problem& problem : parse_sizes(text)) {
        ASSERT_GE(std::min({problem.m, problem.n, problem.k, problem.batch - 1}), 0) << text;
        ASSERT_LT(std::max({problem.m, problem.n, problem.k, problem.batch}), Index{1} << 31) << text;
        ++accepted;
      }
    } catch (const UsageError&) {
    }
  }
  EXPECT_GT(accepted, 1000);
}

TEST(Options, KernelsSizesAndFlagsComeInAnyOrder) {
  const Options options = parse("packed 100 --threads 3 7 2_loop_order 1K --seed=9");
  EXPECT_EQ(join(options.kernels, " "), "packed 2_loop_order");
  EXPECT_EQ(shapes(options.sizes), "100 x 7 x 1024; ");
  EXPECT_EQ(options.fixed.threads, 3);
  EXPECT_EQ(options.seed, 9);
}

TEST(Options, ClblastsNumbersMeanTheSameAsOurLetters) {
  for (const char* line : {"--precision Z --layout row --transa t --transb C",
                           "--precision 6464 --layout 101 --transa 112 --transb 113"}) {
    const Fixed fixed = parse(line).fixed;
    EXPECT_EQ(fixed.precision, Precision::kDoubleComplex);
    EXPECT_EQ(fixed.applied_to({1, 2, 3}).shape_text(),
              "1 x 2 x 3, row-major, A transposed, B conjugate-transposed");
  }
}

TEST(Suites, FollowTheSeed) {
  EXPECT_EQ(shapes(make_suite("medium", 1)), shapes(make_suite("medium", 1)));
  EXPECT_NE(shapes(make_suite("medium", 1)), shapes(make_suite("medium", 2)));
}

TEST(Suites, KeepToTheirRanges) {
  for (int seed = 0; seed < 50; ++seed) {
    for (const auto& [name, low, high] :
         {std::tuple("small", 2, 32), {"medium", 33, 800}, {"large", 1024, 4096}}) {
      for (const Problem& p : make_suite(name, seed)) {
        ASSERT_TRUE(std::min({p.m, p.n, p.k}) >= low && std::max({p.m, p.n, p.k}) <= high) << p.shape_text();
      }
    }
    for (const Problem& p : make_suite("skinny", seed)) {
      Index sides[] = {p.m, p.n, p.k};
      std::sort(std::begin(sides), std::end(sides));
      ASSERT_TRUE(sides[0] <= 16 &&
                  (sides[1] <= 16 ? sides[2] >= 20'000 : sides[1] >= 1000 && sides[2] <= 2500));
    }
  }
  EXPECT_EQ(make_suite("course", 0).size(), 26);
  EXPECT_EQ(make_suite("clblast", 0).size(), 20 + 20 + 16 + 16 + 8 + 10);
}

TEST(Summary, IgnoresAnOutlier) {
  Result result;
  summarise({11, 9, 500, 10, 8}, result);
  EXPECT_EQ(result.seconds, 10);
  EXPECT_EQ(result.spread, 0.1);
}

TEST(CsvText, StaysText) {
  EXPECT_EQ(csv_text("packed"), "packed");
  EXPECT_EQ(csv_text("a,\"b\""), "\"a,\"\"b\"\"\"");
  EXPECT_EQ(csv_text("=1+1"), "\"'=1+1\"");
}

}  // namespace
}  // namespace lab

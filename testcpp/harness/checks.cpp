#include "checks.h"

#include "inputs.h"
#include "random.h"

namespace lab {

std::vector<Problem> make_checks(const Fixed& fixed, std::uint64_t seed) {
  Random random(seed);
  std::vector<Problem> checks;
  const auto add = [&](Problem problem) {
    problem.seed = random.bits();
    checks.push_back(fixed.applied_to(problem));
  };
  const auto awkward = [&](Index m, Index n, Index k) {
    const bool real = format_of(fixed.precision).parts == 1;
    const auto trans = [&] { return real ? random.one_of({'n', 't'}) : random.one_of({'n', 't', 'c'}); };
    return Problem{.m = m,
                   .n = n,
                   .k = k,
                   .row_major = random.one_of({false, false, true}),
                   .transa = trans(),
                   .transb = trans(),
                   .alpha = random.one_of<Complex>({1, -1, {0.75, -1.5}}),
                   .beta = random.one_of<Complex>({0, 1, {-1.25, 0.5}}),
                   .padding = random.one_of<Index>({0, 0, 1, 3, 8}),
                   .placement = random.one_of(
                       {Placement::kAtEnd, Placement::kAtEnd, Placement::kAtStart, Placement::kMisaligned}),
                   .threads = static_cast<int>(random.between(1, 4))};
  };
  const auto add_for_each_beta = [&](Problem problem) {
    for (const Complex beta : {Complex(1), Complex(0), Complex(-1.25, 0.5)}) {
      problem.beta = beta;
      add(problem);
    }
  };

  // One complication at a time.
  for (const Index size : {1, 2, 3, 5, 8, 13})
    add({.m = size, .n = size, .k = size, .placement = Placement::kAtEnd});
  add({.m = 5, .n = 3, .k = 7, .placement = Placement::kAtEnd});
  add({.m = 5, .n = 3, .k = 7, .alpha = {0.75, -1.5}});
  add({.m = 5, .n = 3, .k = 7, .padding = 2});
  add_for_each_beta({.m = 5, .n = 3, .k = 7});
  add_for_each_beta({.m = 5, .n = 3, .k = 7, .alpha = 0});
  add_for_each_beta({.m = 5, .n = 3, .k = 0});
  add({.m = 0, .n = 3, .k = 7});
  add({.m = 5, .n = 0, .k = 7});
  add({});

  // Every edge of every likely tile, and then tiles with no edge at all.
  for (Index size = 1; size <= 70; ++size) {
    add(awkward(size, random.between(1, size), random.between(1, size)));
    add(awkward(random.between(1, size), size, random.between(1, size)));
  }
  add_for_each_beta({.m = 96, .n = 120, .k = 16, .padding = 1, .placement = Placement::kMisaligned});
  add_for_each_beta({.m = 128, .n = 128, .k = 32, .placement = Placement::kAtEnd});

  // The bound loosens as k grows. Equality does not.
  for (const Values values : {Values::kWideIntegersInA, Values::kWideIntegersInB}) {
    for (const Index k : {9, 300, 20'000}) {
      Problem problem =
          awkward(k < 1000 ? 37 : 9, k < 1000 ? 19 : 7, std::min(k, longest_exact_sum(fixed.precision)));
      problem.alpha = problem.beta = 1;
      problem.values = values;
      add(problem);
    }
  }
  Problem scaled = awkward(130, 134, 138);
  scaled.values = Values::kBadlyScaled;
  add(scaled);

  // Past the first cache block in each dimension, and large enough for threads.
  const auto few = [&] { return random.between(9, 40); };
  for (const Problem& problem :
       {awkward(few(), few(), random.between(1100, 1200)), awkward(random.between(2100, 2200), few(), few()),
        awkward(few(), random.between(8300, 8400), 9)}) {
    // Whatever the seed draws, the usual layout meets both scalars and padding here.
    add({.m = problem.m,
         .n = problem.n,
         .k = problem.k,
         .alpha = {0.75, -1.5},
         .beta = {-1.25, 0.5},
         .padding = 1});
    add_for_each_beta(problem);
  }
  for (const int threads : {2, 3}) {
    Problem problem = awkward(random.between(260, 300), random.between(130, 170), random.between(520, 560));
    problem.threads = threads;
    add(problem);
  }
  return checks;
}

std::vector<Problem> make_few_checks(const Fixed& fixed, std::uint64_t seed) {
  // Edges everywhere, several stages of k, and then more than one group each way.
  std::vector<Problem> checks = {{.m = 3, .n = 2, .k = 1, .beta = 0},
                                 {.m = 19, .n = 9, .k = 67, .alpha = {0.75, -1.5}, .padding = 1},
                                 {.m = 9, .n = 18, .k = 17, .row_major = true, .transb = 't'},
                                 {.m = 67, .n = 66, .k = 3, .transa = 't'}};
  for (Problem& problem : checks) {
    problem.seed = seed++;
    problem = fixed.applied_to(problem);
  }
  return checks;
}

}  // namespace lab

#include "checks.h"

#include "testcpp/harness/problem/inputs.h"
#include "testcpp/harness/problem/random.h"

namespace lab {
namespace {

// No float holds these.
constexpr Complex kAlpha{0.7, -1.3}, kBeta{-1.1, 0.3};

class Checks {
 public:
  Checks(const Fixed& fixed, std::uint64_t seed) : fixed_(fixed), random_(seed) {}

  const std::vector<Problem>& all() const { return checks_; }

  void add_one_complication_at_a_time() {
    for (const Index size : {1, 2, 3, 5, 8, 13})
      add({.m = size, .n = size, .k = size, .placement = Placement::kAtEnd});
    add({.m = 5, .n = 3, .k = 7, .placement = Placement::kAtEnd});
    add({.m = 5, .n = 3, .k = 7, .alpha = kAlpha});
    add({.m = 5, .n = 3, .k = 7, .padding = 2});
    add_for_each_beta({.m = 5, .n = 3, .k = 7});
    add_for_each_beta({.m = 5, .n = 3, .k = 7, .alpha = 0});
    add_for_each_beta({.m = 5, .n = 3, .k = 0});
    add({.m = 0, .n = 3, .k = 7});
    add({.m = 5, .n = 0, .k = 7});
    add({});
    add({.m = 5, .n = 3, .k = 7, .alpha = kAlpha * 1e-20, .beta = kBeta * 1e-20});
    add({.m = 5, .n = 3, .k = 7, .alpha = 1 + 1e-10, .beta = 1 - 1e-10});
  }

  void add_every_edge_of_every_likely_tile() {
    for (Index size = 1; size <= 70; ++size) {
      add(awkward(size, random_.between(1, size), random_.between(1, size)));
      add(awkward(random_.between(1, size), size, random_.between(1, size)));
    }
    for (int round = 0; round < 3; ++round) {
      add(awkward(0, few(), few()));
      add(awkward(few(), 0, few()));
      add(awkward(few(), few(), 0));
    }
  }

  // A kernel picks its fast paths by the strides and the scalars, so each choice meets whole tiles.
  void add_whole_tiles() {
    add_for_each_beta({.m = 96, .n = 120, .k = 16, .padding = 1, .placement = Placement::kMisaligned});
    add_for_each_beta({.m = 128, .n = 128, .k = 32, .placement = Placement::kAtEnd});
    for (const Index side : {33, 65}) {
      for (int layouts = 0; layouts < 8; ++layouts) {
        for (int spaced = -1; spaced < 3; ++spaced) {
          Problem problem = awkward(side, side - 8, random_.between(4, 9));
          set_layouts(problem, layouts);
          problem.make_strides_plain();
          if (spaced >= 0) problem.steps[spaced] = 2;
          add(problem);
        }
      }
    }
  }

  void add_unusual_values() {
    // The bound loosens as k grows. Equality does not.
    for (const Values values : {Values::kWideIntegersInA, Values::kWideIntegersInB}) {
      for (const Index k : {9, 300, 20'000}) {
        Problem problem =
            awkward(k < 1000 ? 37 : 9, k < 1000 ? 19 : 7, std::min(k, longest_exact_sum(fixed_.precision)));
        problem.alpha = problem.beta = 1;
        problem.values = values;
        add(problem);
      }
    }
    add_for_each_beta({.m = 35, .n = 26, .k = 3, .values = Values::kSparse});
    add({.m = 35, .n = 26, .k = 19, .alpha = kAlpha, .values = Values::kSparse});
    Problem scaled = awkward(130, 134, 138);
    scaled.values = Values::kBadlyScaled;
    add(scaled);
  }

  // The sizes and the addresses repeat, and so does every entry but one.
  void add_repeated_calls() {
    for (const Index size : {12, 72}) {
      const Problem problem{.m = size, .n = size, .k = size, .seed = random_.bits()};
      for (const Edit edit : {Edit::kNone, Edit::kInA, Edit::kNone, Edit::kInB})
        checks_.emplace_back(fixed_.applied_to(problem)).edit = edit;
    }
  }

  void add_one_long_dimension() {
    for (const Problem& problem : {awkward(few(), few(), past(1100)), awkward(past(2100), few(), few()),
                                   awkward(few(), past(8300), 9)}) {
      add(usual(problem.m, problem.n, problem.k));
      add_for_each_beta(problem);
    }
    add(usual(past(8300), few(), 3));
    add(usual(few(), few(), past(4100)));
  }

  // Between them these are multiples of nearly every block, so that no partial one is left, or the thinnest.
  void add_whole_blocks() {
    for (const Index length : {8192, 7680, 6000, 4032, 8160}) {
      add(usual(length, 3, 2));
      add(usual(3, length, 2));
      add(usual(3, 2, length));
      add(usual(length + 1, 3, 2));
      add(usual(3, length + 1, 2));
      add(usual(3, 2, length + 1));
    }
  }

  // The thin ones fill a packing buffer for few multiply-adds, so that even a sanitized build has time for
  // them.
  void add_full_buffers() {
    add(usual(past(520), 2, past(520)));
    add(usual(2, past(520), past(520)));
    add(usual(2, past(2050), past(260)));
    // A last block of one step may get a path of its own. This is one past a multiple of most blocks.
    add(usual(past(260), 2, 1537));
    add(usual(2, past(260), 1537));
  }

  void add_work_for_threads() {
    for (const int threads : {2, 3}) {
      Problem problem = awkward(past(260), past(130), past(520));
      problem.threads = threads;
      add(problem);
    }
  }

  // A loop over one kind of block may go wrong only in the second turn of another.
  void add_pairs_of_cache_blocks() {
    const auto thin = [&] { return random_.between(9, 13); };
    add(usual(past(4100), thin(), past(1030)));
    add(usual(past(4100), past(520), 2));
    add(usual(past(1030), past(4100), 2));
    add(usual(thin(), past(4100), past(1030)));
    // Blocks so wide are not also tall or deep: their buffer would outgrow any cache.
    add(usual(past(390), past(8200), 2));
    add(usual(thin(), past(8200), past(390)));
  }

  // A shortcut for one value of a scalar may test for the wrong value, which no random draw would hit.
  void add_round_scalars() {
    for (const double value : {2.0, -2.0, 0.5, -0.5, -1.0, 3.0, 4.0, 10.0}) {
      add({.m = 35, .n = 26, .k = 3, .alpha = value, .beta = kBeta});
      add({.m = 35, .n = 26, .k = 3, .alpha = kAlpha, .beta = value});
    }
  }

  // A path for small matrices must look at all three sides, in whichever layout makes it copy one.
  void add_one_long_side_in_each_layout() {
    for (const int layouts : {0b000, 0b001, 0b110, 0b111}) {
      for (Problem problem : {usual(past(300), 15, 16), usual(15, past(300), 16), usual(15, 16, past(300))}) {
        set_layouts(problem, layouts);
        add(problem);
      }
    }
  }

  // Only in a single row or column can the two strides be equal.
  void add_equal_strides() {
    for (const bool row_major : {false, true}) {
      for (const Index step : {1, 2, 3}) {
        for (Problem problem : {usual(1, 9, 1), usual(9, 1, 1)}) {
          problem.row_major = row_major;
          problem.padding = 0;
          problem.steps = {step, step, step};
          add(problem);
        }
      }
    }
  }

  // A stride of 0 repeats one row or column.
  void add_zero_strides() {
    for (int layouts = 0; layouts < 8; ++layouts) {
      Problem problem = usual(few(), few(), few());
      set_layouts(problem, layouts);
      problem.steps[layouts / 2 % 2] = 0;
      add(problem);
    }
    add({.m = 1, .n = 1, .k = 5, .steps = {0, 0, 0}});
  }

  // With tiles of 4, 6, 12 or 24, the last thread's share is a single row or column.
  void add_thin_last_shares() {
    for (Problem problem : {usual(696, 25, 696), usual(25, 696, 696)}) {
      problem.threads = 3;
      add(problem);
    }
  }

  // A kernel may take whole batches, by another path than single products.
  void add_batches() {
    for (const Index batch : {2, 5}) {
      Problem problem = usual(few(), few(), few());
      problem.batch = batch;
      add(problem);
    }
  }

  // Several steps along k, several blocks each way, and whole aligned tiles, which a kernel may load as
  // vectors.
  void add_what_a_gpu_kernel_meets() {
    add_for_each_beta({.m = 35, .n = 26, .k = 70, .alpha = kAlpha});
    add(usual(261, 135, 19));
    add(usual(133, 259, 5));
    for (const Index size : {16, 17, 31, 32, 33, 47, 63, 65, 70}) {
      add(awkward(size, random_.between(1, size), random_.between(1, 40)));
      add(awkward(random_.between(1, size), size, random_.between(1, 40)));
    }
    add({.m = 256, .n = 128, .k = 64, .alpha = kAlpha, .beta = 0});
    add({.m = 128, .n = 256, .k = 32, .beta = kBeta, .padding = 8});
    add({.m = 128, .n = 128, .k = 32, .placement = Placement::kMisaligned});
    add({.m = 128, .n = 128, .k = 32, .padding = 1});
    for (int layouts = 1; layouts < 8; ++layouts) {
      Problem problem{.m = 64, .n = 32, .k = 16, .alpha = kAlpha, .beta = kBeta};
      set_layouts(problem, layouts);
      add(problem);
    }
    add({.m = 19, .n = 9, .k = 11, .steps = {2, 3, 2}, .backward = {true, false, true}});
    for (const Values values :
         {Values::kWideIntegersInA, Values::kWideIntegersInB, Values::kSparse, Values::kBadlyScaled})
      add({.m = 37, .n = 19, .k = 9, .values = values});
    add(usual(past(1100), 3, 2));
    add(usual(3, past(1100), 2));
    add(usual(3, 2, past(1030)));
  }

 private:
  static void set_layouts(Problem& problem, int bits) {
    problem.row_major = bits & 1;
    problem.transa = bits & 2 ? 't' : 'n';
    problem.transb = bits & 4 ? 't' : 'n';
  }

  Index few() { return random_.between(9, 40); }
  Index past(Index block) { return block + random_.between(0, 40); }

  Complex scalar() {
    const auto part = [&] { return random_.one_of({-1, 1}) * (0.25 + 2 * random_.fraction()); };
    return {part(), part()};
  }

  // Whatever the seed draws, the usual layout meets both scalars and padding.
  static Problem usual(Index m, Index n, Index k) {
    return {.m = m, .n = n, .k = k, .alpha = kAlpha, .beta = kBeta, .padding = 1};
  }

  // All else is drawn from the whole contract of kernel.h.
  Problem awkward(Index m, Index n, Index k) {
    const bool real = format_of(fixed_.precision).parts == 1;
    const auto trans = [&] { return real ? random_.one_of({'n', 't'}) : random_.one_of({'n', 't', 'c'}); };
    Problem problem{.m = m,
                    .n = n,
                    .k = k,
                    .row_major = random_.one_of({false, false, true}),
                    .transa = trans(),
                    .transb = trans(),
                    .alpha = random_.one_of<Complex>({1, 1, -1, scalar(), scalar(), scalar()}),
                    .beta = random_.one_of<Complex>({0, 0, 1, 1, -1, scalar(), scalar()}),
                    .padding = random_.one_of<Index>({0, 0, 1, 3, 8}),
                    .placement = random_.one_of(
                        {Placement::kAtEnd, Placement::kAtEnd, Placement::kAtStart, Placement::kMisaligned}),
                    .threads = static_cast<int>(random_.between(1, 4))};
    if (random_.between(0, 3) > 0) return problem;
    for (Index& step : problem.steps) step = random_.one_of({1, 2, 3});
    for (bool& backward : problem.backward) backward = random_.one_of({false, false, true});
    return problem;
  }

  void add(Problem problem) {
    problem.seed = random_.bits();
    checks_.push_back(fixed_.applied_to(problem));
  }

  void add_for_each_beta(Problem problem) {
    for (const Complex beta : {Complex(1), Complex(0), kBeta}) {
      problem.beta = beta;
      add(problem);
    }
  }

  const Fixed& fixed_;
  Random random_;
  std::vector<Problem> checks_;
};

}  // namespace

std::vector<Problem> make_checks(const Fixed& fixed, std::uint64_t seed, bool on_cpu) {
  Checks checks(fixed, seed);
  checks.add_one_complication_at_a_time();
  checks.add_every_edge_of_every_likely_tile();
  checks.add_whole_tiles();
  checks.add_repeated_calls();
  checks.add_full_buffers();
  checks.add_whole_blocks();
  checks.add_unusual_values();
  checks.add_one_long_dimension();
  checks.add_work_for_threads();
  if (!on_cpu) return checks.all();
  checks.add_pairs_of_cache_blocks();
  checks.add_round_scalars();
  checks.add_one_long_side_in_each_layout();
  checks.add_equal_strides();
  checks.add_zero_strides();
  checks.add_thin_last_shares();
  checks.add_batches();
  return checks.all();
}

std::vector<Problem> make_simulator_checks(const Fixed& fixed, std::uint64_t seed) {
  Checks checks(fixed, seed);
  checks.add_one_complication_at_a_time();
  checks.add_what_a_gpu_kernel_meets();
  return checks.all();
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

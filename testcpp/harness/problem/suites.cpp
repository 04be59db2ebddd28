#include "suites.h"

#include <cmath>

#include "random.h"
#include "testcpp/plugin/text.h"

namespace lab {
namespace {

using Problems = std::vector<Problem>;

struct Source : Random {
  bool for_gpu;
};

Problem cube(Index size) { return {size, size, size}; }

// Successive shapes take the four pairs of transposes in turn.
template <class Draw>
Problems drawn(int count, const Draw& draw) {
  Problems problems;
  for (int index = 0; index < count; ++index) {
    problems.push_back(draw(index / 4));
    problems.back().transa = "nt"[index % 2];
    problems.back().transb = "nt"[index / 2 % 2];
  }
  return problems;
}

Problems between(int count, Index low, Index high, Random& random) {
  return drawn(count, [&](int) {
    return Problem{random.between(low, high), random.between(low, high), random.between(low, high)};
  });
}

Problems small(Source& random) { return between(64, 2, 32, random); }
Problems medium(Source& random) { return between(40, 33, 800, random); }

Problems large(Source& random) {
  Problems problems = between(8, 1024, 2400, random);
  problems.push_back(cube(4096));
  return problems;
}

// Each dimension takes a turn as the only thin one, and then as the only long one.
Problems skinny(Source& random) {
  return drawn(24, [&](int kind) {
    Index sizes[3];
    for (int dimension = 0; dimension < 3; ++dimension) {
      const bool odd_one = dimension == kind % 3;
      sizes[dimension] = odd_one == (kind < 3) ? random.between(2, 16)
                         : kind < 3            ? random.between(1000, 2500)
                         : random.for_gpu      ? 4'000'000
                                               : random.between(20'000, 200'000);
    }
    return Problem{sizes[0], sizes[1], sizes[2]};
  });
}

// Each size is log-uniform: 1 to 8 is as likely as 256 to 2048. So it draws what the other suites leave out.
Problems wide(Source& random) {
  const double least = random.for_gpu ? 16 : 1, most = random.for_gpu ? 8192 : 2048;
  const auto size = [&] { return Index(least * std::pow((most + 1) / least, random.fraction())); };
  return drawn(random.for_gpu ? 100 : 200, [&](int) { return Problem{size(), size(), size()}; });
}

// The sizes of Berkeley's CS267.
Problems course(Source&) {
  Problems problems;
  for (const Index size : {31,  32,  96,  97,  127, 128, 129, 191, 192, 229, 255, 256, 257,
                           319, 320, 321, 417, 479, 480, 511, 512, 639, 640, 767, 768, 769}) {
    problems.push_back(cube(size));
  }
  return problems;
}

Problems batched(Source& source) {
  const Index elements = source.for_gpu ? 40'000'000 : 16'384;  // in each operand; on a CPU they stay in L2
  Problems problems;
  for (const Index size : {2, 3, 4, 6, 8, 9, 12, 16, 17, 24, 32}) {
    problems.push_back({size, size, size, elements / (size * size)});
  }
  return problems;
}

// The six panels of CLBlast's GEMM benchmark.
Problems clblast(Source&) {
  Problems problems;
  for (const Index step : {128, 129}) {
    for (Index multiple = 1; multiple <= 20; ++multiple) problems.push_back(cube(step * multiple));
  }
  for (const Index first : {512, 2048}) {
    for (Index size = first; size < first + 16; ++size) problems.push_back(cube(size));
  }
  for (const bool row_major : {true, false}) {
    for (Problem problem : drawn(4, [](int) { return cube(1024); })) {
      problem.row_major = row_major;
      problems.push_back(problem);
    }
  }
  for (Index size = 8; size <= 4096; size *= 2) problems.push_back(cube(size));
  return problems;
}

constexpr struct {
  const char* name;
  Problems (*make)(Source&);
} kSuites[] = {{"small", small}, {"medium", medium}, {"large", large},     {"skinny", skinny},
               {"wide", wide},   {"course", course}, {"batched", batched}, {"clblast", clblast}};

}  // namespace

std::vector<std::string> suite_names() {
  std::vector<std::string> names;
  for (const auto& suite : kSuites) names.emplace_back(suite.name);
  return names;
}

std::vector<Problem> make_suite(const std::string& name, std::uint64_t seed, bool for_gpu) {
  Source random{Random(seed), for_gpu};
  for (const auto& suite : kSuites) {
    if (lower_case(name) == suite.name) return suite.make(random);
  }
  throw UsageError("unknown suite '" + name + "': the suites are " + join(suite_names(), ", "));
}

}  // namespace lab

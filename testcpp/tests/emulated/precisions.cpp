// GEMM in every precision, for an emulated processor. It needs no test library built for that processor, and
// its products are small enough to emulate in seconds. Its argument names the instruction set to expect.
#include <cstdio>
#include <cstring>

#include "testcpp/tests/unit/matrices.h"

namespace gemmlab::test {
namespace {

template <class T>
bool is_right(Index m, Index n, Index k, lab::Random& random) {
  Case<T> problem(m, n, k, random);
  if (problem.result([](const Product<T>& product) { call_gemm(product, 2); }) == problem.expected())
    return true;
  std::printf("Wrong in precision %c at %ld x %ld x %ld\n", precision_of<T>(), long{m}, long{n}, long{k});
  return false;
}

template <class T>
int count_wrong() {
  lab::Random random(1);
  int wrong = 0;
  // Every height and width of tile, with a k for the small path and one for the five loops.
  for (Index m = 1; m <= 18; ++m) {
    for (Index n = 1; n <= 9; ++n) {
      for (const Index k : {random.between(1, 8), random.between(65, 80)})
        wrong += !is_right<T>(m, n, k, random);
    }
  }
  // Each side long in turn, and then all three.
  constexpr Index kShapes[][3] = {{1100, 7, 5}, {7, 1100, 5}, {9, 7, 1100}, {70, 41, 67}};
  for (int round = 0; round < 4; ++round) {
    for (const auto& [m, n, k] : kShapes) wrong += !is_right<T>(m, n, k, random);
  }
  return wrong;
}

}  // namespace
}  // namespace gemmlab::test

int main(int argc, char** argv) {
  using namespace gemmlab;
  int wrong = 0;
#define COUNT_WRONG(T) wrong += test::count_wrong<T>();
  GEMMLAB_FOR_ALL_TYPES(COUNT_WRONG)
  std::printf("%d products were wrong with the %s kernels\n", wrong, instruction_set());
  return wrong == 0 && argc == 2 && std::strcmp(argv[1], instruction_set()) == 0 ? 0 : 1;
}

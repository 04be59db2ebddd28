// What can be learnt of A B without computing it.
#include <algorithm>

#include "compute_error.h"
#include "testcpp/harness/problem/inputs.h"
#include "testcpp/harness/problem/sweep.h"

namespace lab {
namespace {

// The four corners, where edge cases live, and then entries at random.
template <class Wide>
void add_samples(const Problem& problem, Random& random, Expected<Wide>& expected) {
  const Input<Wide> A(problem, kA), B(problem, kB);
  const Index count = std::clamp<Index>(4'000'000 / std::max<Index>(problem.k, 1), 8, 512);
  for (Index sample = 0; sample < count; ++sample) {
    const bool corner = sample < 4;
    expected.samples.push_back({corner ? problem.batch - 1 : random.between(0, problem.batch - 1),
                                corner ? sample % 2 * (problem.m - 1) : random.between(0, problem.m - 1),
                                corner ? sample / 2 * (problem.n - 1) : random.between(0, problem.n - 1),
                                {}});
  }
  in_parallel(count, problem.k, [&](Index begin, Index end) {
    for (Index sample = begin; sample < end; ++sample) {
      auto& [in_batch, i, j, entry] = expected.samples[sample];
      for (Index p = 0; p < problem.k; ++p) {
        const Wide term = A(in_batch, i, p) * B(in_batch, p, j);
        entry.product += term;
        entry.absolute_product += magnitude(term);
      }
    }
  });
}

// The input times x, with the sum of each row's squares.
template <class Wide, class Vector>
std::vector<Entry<Wide>> times(const Input<Wide>& input, Index in_batch, const Vector& x) {
  std::vector<Entry<Wide>> rows(input.rows);
  in_parallel(input.rows, input.cols, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      Entry<Wide> row{};
      for (Index j = 0; j < input.cols; ++j) {
        const Wide value = input(in_batch, i, j);
        row.product += value * x(j);
        row.absolute_product += std::norm(value);
      }
      rows[i] = row;
    }
  });
  return rows;
}

}  // namespace

template <class Wide>
Expected<Wide> sample_product(const Problem& problem, std::uint64_t seed) {
  Expected<Wide> expected;
  if (problem.m == 0 || problem.n == 0) return expected;
  Random random(random_bits(seed, 5));
  add_samples(problem, random, expected);
  for (Index j = 0; j < problem.n; ++j) expected.signs.push_back(random.one_of({-1.0, 1.0}));

  for (Index in_batch = 0; in_batch < problem.batch; ++in_batch) {
    const auto bx = times(Input<Wide>(problem, kB), in_batch, [&](Index j) { return expected.signs[j]; });
    double b_squares = 0;
    for (const Entry<Wide>& row : bx) b_squares += row.absolute_product;
    // By Cauchy and Schwarz, row i of |A| |B| is no longer than row i of A times all of B.
    for (const auto& row :
         times(Input<Wide>(problem, kA), in_batch, [&](Index p) { return bx[p].product; })) {
      expected.row_sums.push_back({row.product, std::sqrt(row.absolute_product * b_squares)});
    }
  }
  return expected;
}

template Expected<double> sample_product(const Problem&, std::uint64_t);
template Expected<Complex> sample_product(const Problem&, std::uint64_t);

}  // namespace lab

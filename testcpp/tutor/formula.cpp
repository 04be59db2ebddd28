// Even a wrong kernel nearly always computes a sum of products. With most inputs set to zero, few terms are
// left. So halving the range of inputs that are not zero leads to each wrong term.
#include "formula.h"

#include <functional>

#include "testcpp/plugin/text.h"

namespace lab {
namespace {

constexpr std::size_t kMostTerms = 6;

struct Range {
  Index begin = 0, end = 0;  // in a matrix's entries, column after column
};

class TermSearch {
 public:
  TermSearch(const Problem& problem, Cell cell, Probe& probe)
      : full_(problem), probe_(probe), formula_{cell} {}

  std::optional<Formula> run() {
    if (error({}, {}, {}) != 0 || error(all(full_.A), {}, {}) != 0 || error({}, all(full_.B), {}) != 0)
      return {};
    const Cell cell = formula_.cell;
    const double alpha = full_.problem.alpha.real(), beta = full_.problem.beta.real();
    for_each_culprit(
        all(full_.C), [&](Range c) { return error({}, {}, c); },
        [&](Range c, double excess) {
          const Cell at = cell_of(full_.C, c);
          const double right = at.i == cell.i && at.j == cell.j ? beta : 0;
          formula_.terms.push_back({true, at, {}, right + excess / full_.C(at.i, at.j), right});
        });
    for_each_culprit(
        all(full_.A), [&](Range a) { return error(a, all(full_.B), {}); },
        [&](Range a, double) {
          for_each_culprit(
              all(full_.B), [&](Range b) { return error(a, b, {}); },
              [&](Range b, double excess) {
                const Cell x = cell_of(full_.A, a), y = cell_of(full_.B, b);
                const double right = x.i == cell.i && x.j == y.i && y.j == cell.j ? alpha : 0;
                formula_.terms.push_back(
                    {false, x, y, right + excess / (full_.A(x.i, x.j) * full_.B(y.i, y.j)), right});
              });
        });
    // The weight of a term that is no plain product, such as a square, would depend on the inputs.
    const auto is_plain = [&](const Term& term) {
      const auto whole = [](double x) { return std::abs(x) < 64.5 && std::abs(x - std::round(x)) < 1e-9; };
      return whole(term.weight) || whole(term.weight / alpha) || whole(term.weight / beta) ||
             whole(term.weight / alpha / beta);
    };
    if (!sound_ || formula_.terms.empty() ||
        !std::all_of(formula_.terms.begin(), formula_.terms.end(), is_plain))
      return {};
    return formula_;
  }

 private:
  static Range all(const Dense& matrix) { return {0, std::ssize(matrix.entries)}; }
  static Cell cell_of(const Dense& matrix, Range one) {
    return {one.begin % matrix.rows, one.begin / matrix.rows};
  }

  // By how much the entry is off when all inputs outside these ranges are zero.
  double error(Range a, Range b, Range c) {
    Experiment x = full_;
    for (const auto& [matrix, kept] : {std::pair(&x.A, a), {&x.B, b}, {&x.C, c}}) {
      std::fill(matrix->entries.begin(), matrix->entries.begin() + kept.begin, 0);
      std::fill(matrix->entries.begin() + kept.end, matrix->entries.end(), 0);
    }
    const Output output = probe_.run(x, false);
    const auto [i, j] = formula_.cell;
    sound_ = sound_ && output.finished && std::isfinite(output.C(i, j));
    if (!sound_) return 0;
    double sum = 0;
    for (Index p = 0; p < x.problem.k; ++p) sum += x.A(i, p) * x.B(p, j);
    const double right = x.problem.alpha.real() * sum + x.problem.beta.real() * x.C(i, j);
    return same(output.C(i, j), right) ? 0 : output.C(i, j) - right;
  }

  // Calls `found` for each single entry of the range on which the error depends.
  void for_each_culprit(Range range, const std::function<double(Range)>& error_with,
                        const std::function<void(Range, double)>& found) {
    const double excess = range.begin < range.end && formula_.complete ? error_with(range) : 0;
    if (excess == 0) return;
    formula_.complete = formula_.terms.size() < kMostTerms;
    if (!formula_.complete) return;
    if (range.end - range.begin == 1) return found(range, excess);
    const Index middle = (range.begin + range.end) / 2;
    for_each_culprit({range.begin, middle}, error_with, found);
    for_each_culprit({middle, range.end}, error_with, found);
  }

  const Experiment full_;
  Probe& probe_;
  Formula formula_;
  bool sound_ = true;
};

}  // namespace

std::string Term::text() const {
  return old_c ? format("the old C(%td, %td)", a.i, a.j)
               : format("A(%td, %td) B(%td, %td)", a.i, a.j, b.i, b.j);
}

std::string Formula::text() const {
  std::vector<std::string> lacking, foreign, clauses;
  for (const Term& term : terms) {
    if (term.is_lost()) {
      lacking.push_back(term.text());
    } else if (term.right_weight == 0) {
      foreign.push_back((same(term.weight, 1) ? "" : format("%g times ", term.weight)) + term.text());
    } else {
      clauses.push_back(
          format("has %s times %g, not %g", term.text().c_str(), term.weight, term.right_weight));
    }
  }
  if (!foreign.empty()) clauses.insert(clauses.begin(), "wrongly has " + join(foreign, " + "));
  if (!lacking.empty()) clauses.insert(clauses.begin(), "lacks " + join(lacking, " + "));
  return format("C(%td, %td) ", cell.i, cell.j) + join(clauses, "; it ") + (complete ? "" : "; and so on");
}

std::optional<Formula> find_formula(const Problem& problem, Probe& probe) {
  const Output output = probe.run(problem);
  return output.wrong.empty() ? std::nullopt : TermSearch(problem, output.wrong.front(), probe).run();
}

}  // namespace lab

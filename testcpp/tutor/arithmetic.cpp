// Hypotheses about the arithmetic itself: its types, and its operators.
#include "causes.h"

namespace lab {
namespace {

constexpr char kBoundLesson[] = "checking.md#the-bound";

// The entry, when each input is multiplied by a factor.
double entry_with(const Problem& problem, Cell cell, std::array<double, 3> factors, Probe& probe,
                  std::uint64_t seed = 0) {
  Experiment x(problem, seed);
  for (const auto& [matrix, factor] : {std::pair(&x.A, factors[0]), {&x.B, factors[1]}, {&x.C, factors[2]}}) {
    for (double& entry : matrix->entries) entry *= factor;
  }
  const Output output = probe.run(x, false);
  return output.finished ? output.C(cell.i, cell.j) : NAN;
}

}  // namespace

Finding narrow_type(const Failure& failure, Probe& probe) {
  const Problem& problem = failure.problem;
  const std::vector<std::string> warnings = {"float-conversion", "implicit-float-conversion",
                                             "absolute-value", "literal-conversion"};
  // With whole numbers everywhere, no type is too narrow.
  Experiment x(problem);
  const auto is_whole = [](Complex scalar) { return scalar == std::trunc(scalar.real()); };
  if (!is_whole(problem.alpha)) x.problem.alpha = 2;
  if (!is_whole(problem.beta)) x.problem.beta = 3;
  if (!probe.run(x).right()) return {};
  const auto digits_or_none = [&](const std::string& what, double error) -> Finding {
    if (error == 0) return {};
    if (error < 1e-5 && is_wide(problem.precision)) {
      return Cause{
          "float",
          kBoundLesson,
          format("%s is a float: it is exact on small integers, but otherwise right to only %.0f digits, "
                 "not 16. Check the types of the variables, the buffers and the casts.",
                 what.c_str(), std::floor(-std::log10(error))),
          {},
          warnings};
    }
    return Cause{
        "integer",
        kBoundLesson,
        what +
            " is an integer: it is right on whole numbers, and loses fractions. Check the types of "
            "the variables. `auto sum = 0` is an int, and so is a sum that std::accumulate starts at 0.",
        {},
        warnings};
  };
  if (const Output output = probe.run(problem); output.finished && !output.right()) {
    Problem cut = problem;
    cut.alpha = std::trunc(problem.alpha.real()), cut.beta = std::trunc(problem.beta.real());
    const Output with_cut = probe.run(cut);
    if (output.worst_error >= 1e-5 && !(with_cut.right() && with_cut.C.entries == output.C.entries))
      return {};
    return digits_or_none(is_whole(problem.alpha) ? "What holds beta" : "What holds alpha",
                          output.worst_error);
  }
  // A power of two changes no digit, so only an integer minds it.
  for (Dense* matrix : {&x.A, &x.B, &x.C}) {
    for (double& entry : matrix->entries) entry /= 1024;
  }
  if (const double error = probe.run(x).worst_error; error > 1e-5) return digits_or_none("Something", error);
  if (!is_wide(problem.precision)) return {};
  for (Dense* matrix : {&x.A, &x.B, &x.C}) {
    for (double& entry : matrix->entries) entry /= 517;
  }
  const double error = probe.run(x).worst_error;
  return error < 1e-5 ? digits_or_none("Something", error) : std::nullopt;
}

// A sum of products is zero when A or B is, and triples when either does.
Finding wrong_operator(const Failure& failure, Probe& probe) {
  const Problem& problem = failure.problem;
  const Output output = probe.run(problem);
  if (output.wrong.empty() || failure.varies) return {};
  const Cell cell = output.wrong.front();
  const auto with = [&](double a, double b, double c = 0) {
    return entry_with(problem, cell, {a, b, c}, probe);
  };
  const auto cause = [&](const std::string& fact, const char* question) {
    return Cause{"not-a-product", "step1.md#naive",
                 format("C(%td, %td) ", cell.i, cell.j) + fact + ". " + question};
  };
  const bool is_cuda = !probe.subject.on_cpu && !probe.subject.opencl;
  const double plain = with(1, 1);
  if (with(0, 0) != 0 || !std::isfinite(plain)) return {};
  for (const Which which : {kA, kB}) {
    const auto alone = [&](double factor) { return which == kA ? with(factor, 0) : with(0, factor); };
    const double once = alone(1);
    if (once == 0 || !std::isfinite(once)) continue;
    const char own = "AB"[which], other = "BA"[which];
    if (same(alone(3), 9 * once)) {
      return cause(
          format("gets entries of %c times entries of %c itself", own, own),
          format("Does %c stand where %c should, or does a copy of %c land on that of %c?%s", own, other, own,
                 other, is_cuda ? " All extern __shared__ arrays start at the same address." : "")
              .c_str());
    }
    return cause(format("gets entries of %c that are not multiplied by %c", own, other),
                 "Is there a + for a *, a store to the wrong buffer, or are a fused multiply-add's arguments "
                 "in the wrong order? fma(a, b, sum) is a * b + sum.");
  }
  if (!same(with(1, 1, 1), plain + with(0, 0, 1)) && std::isfinite(with(1, 1, 1)))
    return cause("has the old C multiplied by entries of A or B",
                 "Is there a * for a +, does C stand where A or B should, or are a fused multiply-add's "
                 "arguments in the wrong order?");
  if (plain != 0 && (!same(with(3, 1), 3 * plain) || !same(with(1, 3), 3 * plain)))
    return cause("is not a sum of products: it does not triple when A or B does",
                 "Is there a * for a +, or a sum that is multiplied again?");
  return {};
}

}  // namespace lab

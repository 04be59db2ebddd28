// Checks a kernel's packing, micro-kernel and macro-kernel, each alone.
#include <cstring>

#include "testcpp/harness/problem/inputs.h"
#include "testcpp/harness/problem/sweep.h"
#include "testcpp/harness/trial.h"
#include "testcpp/plugin/text.h"
#include "tutor.h"

namespace lab {
namespace {

constexpr int kTallestPanel = 256;

// Whole tiles first, since a student writes the edges last. For a packer, m is the block's rows.
std::vector<Problem> cases_for(Task task, Index mr, Index nr, const Options& options) {
  const Index tiles = task == Task::kMicroKernel ? 1 : 3;
  std::vector<Problem> cases;
  for (const Index k : {1, 2, 8, 13}) cases.push_back({mr, nr, k});
  cases.push_back({.m = tiles * mr, .n = tiles * nr, .k = 5, .alpha = 0.75, .padding = 1});
  Random random(options.seed);
  for (Index round = 0; round < 2 * std::max(mr, nr) + 24; ++round) {
    cases.push_back(
        {.m = random.between(0, tiles - 1) * mr + round % mr + 1,
         .n = random.between(0, tiles - 1) * nr + (round < nr ? round + 1 : random.between(1, nr)),
         .k = random.between(1, round % 8 == 7 ? 64 : 20),
         .row_major = options.fixed.row_major.value_or(round >= mr && round % 3 == 2),
         .alpha = random.one_of({1.0, -0.75}),
         .padding = random.one_of({0, 1, 3}),
         .placement = random.one_of({Placement::kAtEnd, Placement::kAtStart, Placement::kMisaligned})});
  }
  for (Problem& problem : cases) problem.seed = random.bits();
  return cases;
}

Verdict check_packing(Task task, Panels panels, Problem problem, Worker& worker, Reference& reference,
                      double timeout) {
  if (task == Task::kPackB) problem.row_major = !problem.row_major;  // B is packed transposed
  const Index rows = gemmlab::round_up(problem.m, panels.height), k = problem.k;
  Call call = Trial(problem, reference).call();
  call.task = task;
  call.c = reference.arena().place({.m = rows * k, .n = 1, .placement = Placement::kAtStart}).c;
  std::memset(call.c.data, kNanByte, call.c.bytes);
  lay_canaries(call);

  Verdict verdict = worker.run(call, timeout).verdict;
  const Matrix<const double> block = call.a.matrix<const double>();
  const auto* buffer = static_cast<const double*>(call.c.data);
  for (Index at = 0; at < rows * k && verdict.passed(); ++at) {
    const Index i = at % rows, p = at / rows, index = panels.index(i, p, k);
    if (buffer[index] == (i < problem.m ? block(i, p) : 0)) continue;
    std::string found =
        std::isnan(buffer[index]) ? "was never written, or is NaN" : format("is %g", buffer[index]);
    sweep_range(call.a, 0, problem.m * k, [&](Index, Index row, Index step, Index) {
      if (block(row, step) == buffer[index]) found = format("holds block(%td, %td)", row, step);
    });
    verdict = {Status::kWrong, format("buffer[%td] %s; it should be ", index, found.c_str()) +
                                   (i < problem.m ? format("block(%td, %td)", i, p) : "0, as padding")};
  }
  if (verdict.passed() && !check_canaries(call).passed())
    verdict = {Status::kWrong, format("it wrote past the buffer's %td entries", rows * k)};
  if (verdict.status == Status::kCrash) verdict.reason += " (A is the block, and C the buffer)";
  if (!verdict.passed())
    verdict.reason += format("\nwith a %td x %td block, stored by %s", problem.m, k,
                             problem.row_major ? "rows" : "columns");
  return verdict;
}

Verdict check_part(Task task, const Entrant& entrant, const Options& options, Reference& reference) {
  const Parts& parts = entrant.worker->parts();
  const auto [lowest, highest] = std::minmax(parts.a.height, parts.b.height);
  if (lowest < 1 || highest > kTallestPanel)
    return {Status::kWrong, format("kernel_parts() must give panel heights from 1 to %d", kTallestPanel)};
  const bool packs = task == Task::kPackA || task == Task::kPackB;
  const Panels panels = task == Task::kPackB ? parts.b : parts.a;
  Worker worker(entrant.kernel.libraries, reference.arena(), entrant.worker->terms());
  for (const Problem& problem : cases_for(task, panels.height, packs ? 1 : parts.b.height, options)) {
    Verdict verdict = packs ? check_packing(task, panels, problem, worker, reference, options.timeout)
                            : Trial(problem, reference).check(worker, options.timeout, task).verdict;
    if (!verdict.passed()) return verdict;
  }
  return {};
}

}  // namespace

std::optional<PartVerdicts> check_parts(const Entrant& entrant, const Options& options,
                                        Reference& reference) {
  const Parts& parts = entrant.worker->parts();
  const std::array<bool, 4> given{!!parts.pack_a, !!parts.pack_b, !!parts.micro_kernel, !!parts.macro_kernel};
  if (given == std::array<bool, 4>{} && parts.a.height == 0) return {};
  PartVerdicts result{parts.a, parts.b};
  for (std::size_t part = 0; part < given.size(); ++part) {
    const auto task = static_cast<Task>(static_cast<std::size_t>(Task::kPackA) + part);
    result.verdicts[part] =
        given[part] ? check_part(task, entrant, options, reference) : Verdict{Status::kSkipped};
  }
  return result;
}

}  // namespace lab

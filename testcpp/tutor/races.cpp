// Hypotheses about threads that get in each other's way.
#include "causes.h"

namespace lab {
namespace {

constexpr char kThreadsLesson[] = "step3.md#threads";
constexpr int kRounds = 16;

int count_wrong(const Experiment& x, Probe& probe) {
  int wrong = 0;
  for (int round = 0; round < kRounds; ++round) wrong += !probe.run(x).right();
  return wrong;
}

// With ones in A and B, an entry counts its terms. A race alone can only lose some.
bool adds_too_much_everywhere(Problem problem, Probe& probe) {
  problem.alpha = problem.beta = 1;
  Experiment x(with_whole_tiles(problem));
  x.A.fill(1), x.B.fill(1), x.C.fill(0);
  const Output output = probe.run(x, false);
  const auto too_much = [&](double count) {
    return count > double(x.problem.k) && count <= double(16 * x.problem.k);
  };
  return output.finished && !probe.uses_second_build() &&
         std::all_of(output.C.entries.begin(), output.C.entries.end(), too_much);
}

// A thread that uses another's copy of an operand is still right if all of that operand's entries are equal.
std::optional<Which> operand_in_shared_buffer(const Problem& problem, Probe& probe) {
  const Experiment x(with_whole_tiles(problem));
  if (count_wrong(x, probe) < kRounds / 2) return {};
  for (const Which which : {kA, kB}) {
    Experiment flat = x;
    (which == kA ? flat.A : flat.B).fill(1);
    if (count_wrong(flat, probe) == 0) return which;
  }
  return {};
}

}  // namespace

// On a CPU device the work-items run in a fixed order, so this race need not vary. Oclgrind sees it anywhere.
Finding missing_barrier(const Failure& failure, Probe& probe) {
  if (!probe.subject.opencl || (failure.problem.flops() > 1e6 && !failure.found_by_oclgrind())) return {};
  const std::vector<std::string> report = split(
      (failure.found_by_oclgrind() ? failure.seen.verdict : probe.simulate(failure.problem)).reason, '\n');
  if (report.front() != "Oclgrind: Read-write data race at local memory" || report.size() < 3) return {};
  const auto place = [&](int index) { return report[index].substr(0, report[index].find(": ")); };
  return Cause{
      "missing-barrier", "opencl.md#local_tiles",
      "A barrier is missing between " + place(1) + " and " + place(2) +
          ": one work-item reads local memory while another writes it. Each round needs one after the tiles "
          "are filled, and one before they are filled again."};
}

Finding rare_race(const Failure& failure, Probe&) {
  if (failure.reproduced || !failure.uses_threads || failure.seen.verdict.status != Status::kWrong) return {};
  return Cause{"race", kThreadsLesson,
               "It uses threads, and the same inputs passed when they were tried again. So its threads "
               "probably race, though seldom."};
}

Finding race(const Failure& failure, Probe& probe) {
  bool varies = failure.varies && (failure.seen.had_threads || failure.problem.threads > 1);
  // A small case may leave the threads only one way to go wrong.
  if (!varies && (failure.problem.threads > 1 ||
                  (failure.seen.had_threads && probe.subject.on_cpu && !failure.formula))) {
    const Experiment x(with_whole_tiles(failure.problem));
    const Output first = probe.run(x, false);
    for (int round = 0; round < kRounds && !varies && !first.has_nan(); ++round)
      varies = probe.run(x, false).C.entries != first.C.entries;
  }
  if (!varies) return {};
  if (probe.subject.on_cpu && adds_too_much_everywhere(failure.problem, probe)) {
    return Cause{
        "computed-twice", kThreadsLesson,
        "Every entry of C gets its sum more than once, so several threads do all of the work. Each needs a "
        "share of its own: in OpenMP, `parallel` without `for` has all of them do everything."};
  }
  const std::string fact = "Its threads race: the same inputs give different results from run to run. ";
  if (probe.uses_second_build()) {
    return Cause{"race", kThreadsLesson,
                 fact +
                     "Do they share an inner loop's counter or a sum that is declared outside the parallel "
                     "region? Then declare it inside. Or do two add to one entry of C, as when the loop "
                     "over k is shared out?"};
  }
  try {
    if (const std::optional<Which> which =
            probe.subject.on_cpu ? operand_in_shared_buffer(failure.problem, probe) : std::nullopt) {
      return Cause{
          "race", kThreadsLesson,
          fact + format("One overwrites a buffer or a variable with entries of %c while another still "
                        "reads it. Give each its own, or add a barrier before it is filled again.",
                        "AB"[*which])};
    }
  } catch (OutOfTime) {
    // That it is a race is known all the same.
  }
  return Cause{"race", kThreadsLesson,
               fact +
                   "Do two of them add to one entry of C, as when the loop over k is shared out or their "
                   "shares overlap? Do they share a variable or a buffer, or is a barrier missing?"};
}

}  // namespace lab

// The part of a Contest that concerns the simulator.
#include "simulation.h"

#include <map>

#include "contest.h"
#include "groups.h"
#include "table.h"
#include "testcpp/explain/explain.h"
#include "testcpp/harness/checking.h"
#include "testcpp/harness/progress.h"
#include "testcpp/harness/symbols.h"
#include "testcpp/harness/trial.h"
#include "testcpp/plugin/text.h"
#include "testcpp/tutor/gpu_bugs.h"

namespace lab {
namespace {

constexpr double kMostSimulatedMultiplyAdds = 1 << 30;
constexpr Index kLongestSimulatedSide = 1 << 14, kLargestSimulatedMatrix = 1 << 22;
constexpr Index kSideCountedBesideDevice = 256;
constexpr std::size_t kMostSites = 20'000;

bool is_small_enough(const Problem& problem) {
  return problem.flops() / 2 <= kMostSimulatedMultiplyAdds &&
         std::max({problem.m, problem.n, problem.k}) <= kLongestSimulatedSide &&
         double(problem.m * problem.n) * double(problem.batch) <= kLargestSimulatedMatrix;
}

std::vector<GpuCounts::Line> by_line(const std::vector<SiteCounts>& sites, const Kernel& kernel,
                                     const SourceLines& source) {
  std::vector<CodeOffset> offsets(sites.size());
  std::transform(sites.begin(), sites.end(), offsets.begin(),
                 [](const SiteCounts& site) { return site.code; });
  const std::vector<Stack> stacks = frames_at(kernel.libraries.front(), offsets);
  std::map<std::tuple<std::string, int, AccessKind>, GpuCounts::Line> merged;
  for (std::size_t index = 0; index < sites.size(); ++index) {
    const Stack stack = source.own(stacks[index]);
    if (stack.empty()) continue;
    const Frame at = source.in_outermost_file(stack);
    const AccessKind kind = sites[index].kind;
    merged.try_emplace({at.file, at.line, kind}, GpuCounts::Line{at, kind, {}}).first->second.counts +=
        sites[index].counts;
  }
  std::vector<GpuCounts::Line> lines;
  lines.reserve(merged.size());
  for (const auto& [place, line] : merged) lines.push_back(line);
  return lines;
}

// The result is judged too. An entrant that fails gets that verdict.
Result count_problem(Entrant& entrant, const Problem& problem, Reference& reference, double timeout,
                     const SourceLines& source) {
  if (!entrant.verdict.passed()) return {entrant.verdict.status};
  show_progress("counting " + entrant.kernel.name + " at " + problem.shape_text());
  const Reply reply =
      Trial(problem, reference).count(*entrant.worker, timeout + most_seconds_to_simulate(problem));
  entrant.verdict = reply.verdict;
  entrant.caught = Caught::in(reply);
  if (!entrant.verdict.passed()) return {entrant.verdict.status};

  GpuCounts counts{problem};
  std::vector<SiteCounts> sites;
  for (bool page_was_full = true; page_was_full && sites.size() < kMostSites;) {
    const Reply page = entrant.worker->run({.task = Task::kCounts}, timeout);
    if (!page.verdict.passed()) return {(entrant.verdict = page.verdict).status};
    counts.launches = page.outcome.counts.launches;
    for (const SiteCounts& site : page.outcome.counts.sites) {
      page_was_full = site.counts.requests > 0 && unsigned(site.kind) < kAccessKinds;
      if (page_was_full) counts.totals[site.kind] += sites.emplace_back(site).counts;
    }
  }
  counts.lines = by_line(sites, entrant.kernel, source);
  return {.counts = entrant.counts = counts};
}

std::string quotient_text(double dividend, double divisor) {
  return divisor > 0 ? format("%.3g", dividend / divisor) : "";
}

void print_totals(const Measurement& measurement, const std::vector<Entrant>& entrants) {
  int width = 6;
  for (const Entrant& entrant : entrants) width = std::max(width, int(entrant.kernel.name.size()));
  const auto print_row = [&](const std::array<std::string, 7>& cells) {
    print_trimmed(format("  %-*s  %-11s %9s %10s %9s %9s %11s", width, cells[0].c_str(), cells[1].c_str(),
                         cells[2].c_str(), cells[3].c_str(), cells[4].c_str(), cells[5].c_str(),
                         cells[6].c_str()));
  };
  std::printf("\n%s, simulated\n", measurement.problem.shape_text().c_str());
  print_row({"", "", "sectors", "bank", "bytes per", "multiply-add", ""});
  print_row({"kernel", "verdict", "per load", "conflicts", "global", "shared", "overlapped"});
  for (std::size_t index = 0; index < entrants.size(); ++index) {
    const Result& result = measurement.results[index];
    std::array<std::string, 7> cells = {entrants[index].kernel.name, verdict_text(result.status)};
    if (const std::optional<GpuCounts>& counts = result.counts) {
      const AccessCounts& loads = counts->totals[kGlobalLoad];
      cells[2] = quotient_text(double(loads.transactions), double(loads.requests));
      cells[3] = std::to_string(counts->bank_conflicts());
      cells[4] = quotient_text(counts->global_bytes(), counts->multiply_adds());
      cells[5] = quotient_text(counts->shared_bytes(), counts->multiply_adds());
      if (const std::int64_t staged = std::min(loads.bytes, counts->totals[kSharedStore].bytes); staged > 0)
        cells[6] = format(
            "%.0f%%", 100.0 * double(std::min(counts->launches.overlapped_bytes, staged)) / double(staged));
    }
    print_row(cells);
  }
  std::fflush(stdout);
}

void print_counts_by_line(const Entrant& entrant, const SourceLines& source) {
  constexpr const char* kKinds[kAccessKinds] = {"global load", "global store", "shared load", "shared store",
                                                "global atomic"};
  const GpuCounts& counts = *entrant.counts;
  std::printf("\n%s at %s, line by line\n", entrant.kernel.name.c_str(), counts.problem.shape_text().c_str());
  if (counts.lines.empty())
    return void(std::puts("  no source lines were found: that needs addr2line, or atos on a Mac"));
  std::printf("  %-13s %9s  %-26s %s\n", "", "requests", "for each request", "bytes per multiply-add");
  const Frame* last = nullptr;
  for (const auto& [at, kind, line] : counts.lines) {
    if (!last || last->line != at.line || last->file != at.file)
      std::printf("  %s: %s\n", source.place(at).c_str(), source.text(at).c_str());
    last = &at;
    const bool is_shared = kind == kSharedLoad || kind == kSharedStore;
    const auto requests = double(line.requests);
    const std::string cost =
        quotient_text(double(line.transactions), requests) + (is_shared ? " wavefronts" : " sectors") +
        (line.transactions > line.fewest_transactions
             ? ", " + quotient_text(double(line.fewest_transactions), requests) + " at best"
             : "");
    std::printf("  %13s %9s  %-26s %s\n", kKinds[kind], std::to_string(line.requests).c_str(), cost.c_str(),
                quotient_text(double(is_shared ? line.bytes : 32 * line.transactions), counts.multiply_adds())
                    .c_str());
  }
}

}  // namespace

void require_small_enough_to_simulate(const Problem& problem) {
  if (!is_small_enough(problem)) {
    throw UsageError(problem.shape_text() +
                     " is too large for the simulator, which takes the multiply-adds of 1024 cubed, "
                     "sides up to 16384, and a C of 2048 squared. Counts hardly change past --sizes 256");
  }
}

void Contest::count_and_report(Csv& csv) {
  const SourceLines source(project_.root());
  for (const Problem& problem : problems_) {
    Measurement measurement{problem};
    for (Entrant& entrant : entrants_)
      measurement.results.push_back(count_problem(entrant, problem, reference_, options_.timeout, source));
    diagnose_failures();
    csv.add(measurement, entrants_, conditions_);
    if (!options_.check_only) print_totals(measurement, entrants_);
  }
  if (problems_.empty()) csv.add_verdicts(options_.fixed.precision, entrants_, conditions_);
  if (options_.check_only) print_verdicts(entrants_);
  require_a_runner();
  for (const Entrant& entrant : entrants_) {
    if (options_.check_only || !entrant.verdict.passed() || !entrant.counts) continue;
    if (options_.explain || entrants_.size() == 1) print_counts_by_line(entrant, source);
    if (options_.explain) explain_simulated(entrant, project_);
  }
  print_reasons(entrants_);
}

// A device lets most races pass. The kernel fails only for a bug that the simulator saw happen: any other
// trouble there may be the simulator's own, and the device's checks will tell.
void Contest::check_in_simulator(Entrant& entrant) {
  Kernel twin = entrant.kernel;
  twin.device = Device::kSimulated;
  twin.libraries = {entrant.kernel.simulation};
  twin.wants_simulation = false;
  if (entrant.kernel.simulation.empty())
    return void(entrant.why_not_simulated = "it does not build for the simulator, as --simulate shows");
  if (!options_.cases.empty() && !std::all_of(checks_.begin(), checks_.end(), is_small_enough))
    return void(entrant.why_not_simulated = "the case is too large for the simulator");
  std::vector<Problem> to_count;
  if (options_.explain) {
    Problem& problem = to_count.emplace_back(problems_.back());
    for (Index* side : {&problem.m, &problem.n, &problem.k})
      *side = std::min(*side, kSideCountedBesideDevice);
    problem.batch = 1;
  }
  Contest contest(project_, options_, {twin}, {kSimulatedGpu}, problems_to_check_simulated(options_),
                  to_count);
  contest.check_entrants();
  Entrant& simulated = contest.entrants_.front();
  const SourceLines source(project_.root());
  for (const Problem& problem : to_count)
    count_problem(simulated, problem, contest.reference_, options_.timeout, source);
  entrant.counts = simulated.counts;
  if (simulated.verdict.passed()) return;

  const GpuBug::Kind kind = simulated.caught ? simulated.caught->bug.kind : GpuBug::kNone;
  // An OpenCL device has limits of its own.
  if (kind == GpuBug::kCannotRun || (kind == GpuBug::kBadLaunch && twin.is_opencl())) {
    if (kind == GpuBug::kBadLaunch) simulated.caught->seen = "this launch: " + simulated.caught->seen;
    entrant.why_not_simulated = why_not_simulated(simulated, source);
    return;
  }
  if (kind != GpuBug::kNone || simulated.verdict.status == Status::kWrong) contest.diagnose_failures();
  // On a device, a variable that was never set is zero by luck, or varies as if threads raced.
  if (simulated.diagnosis && (kind != GpuBug::kNone || simulated.diagnosis->cause == "uninitialised")) {
    entrant.verdict = simulated.verdict;
    entrant.diagnosis = simulated.diagnosis;
  } else {
    entrant.why_not_simulated = "in the simulator, " + split(simulated.verdict.reason, '\n').front();
  }
}

}  // namespace lab

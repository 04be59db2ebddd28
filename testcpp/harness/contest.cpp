#include "contest.h"

#include <algorithm>

#include "progress.h"
#include "table.h"
#include "text.h"
#include "timing.h"
#include "trial.h"

namespace lab {
namespace {

RegionSizes room_for_all(const std::vector<Problem>& checks, const std::vector<Problem>& problems) {
  RegionSizes room{4 << 20, 4 << 20, 4 << 20};  // for vetting the reference
  for (const auto* list : {&checks, &problems}) {
    for (const Problem& problem : *list) {
      const RegionSizes needed = Reference::room_for(problem);
      for (int which = 0; which < 3; ++which) room[which] = std::max(room[which], needed[which]);
    }
  }
  return room;
}

}  // namespace

Contest::Contest(const Project& project, const Options& options, const std::vector<Kernel>& kernels,
                 const Machine& machine, std::vector<Problem> checks, std::vector<Problem> problems)
    : options_(options),
      checks_(std::move(checks)),
      problems_(std::move(problems)),
      threads_(problems_.empty() ? options.fixed.threads.value_or(1) : problems_.front().threads),
      arena_(room_for_all(checks_, problems_)),
      reference_(arena_) {
  for (const Kernel& kernel : kernels) enter(kernel);
  if (!options.check_only)
    peak_ = std::make_unique<Worker>(std::vector{machine.peak_plug_in}, arena_,
                                     Worker::Terms{threads_, false, options.in_process});
  choose_reference(project);
  conditions_ = {
      .machine = machine.name,
      .reference = reference_.name(),
      .seed = options.seed,
      .command = options.command(options.kernels.empty() ? project.default_selection() : options.kernels)};
}

void Contest::enter(const Kernel& kernel) {
  show_progress("loading " + kernel.name);
  Entrant entrant{kernel};
  if (!kernel.source.empty() && kernel.libraries.empty()) {
    entrant.verdict = {Status::kBuildError, "it does not compile or link; the compiler's messages are above"};
  } else {
    // Peers are spared the guard pages, which some released libraries would touch. A GPU has its own guards.
    entrant.worker = std::make_unique<Worker>(
        kernel.libraries, arena_,
        Worker::Terms{threads_, !kernel.peer && kernel.device == Device::kCpu, options_.in_process});
    const Verdict& loading = entrant.worker->loading();
    if (loading.status == Status::kSkipped) {
      if (kernel.optional) return;
      throw UsageError("cannot load " + kernel.name + ": " +
                       (kernel.libraries.size() == 1 ? loading.reason : "it is not installed"));
    }
    if (!loading.passed()) entrant.verdict = loading;
  }
  entrants_.push_back(std::move(entrant));
}

void Contest::choose_reference(const Project& project) {
  const std::string& wanted = options_.reference;
  if (wanted == "builtin" || wanted == "built-in" || (wanted.empty() && options_.in_process)) return;
  for (const KnownBlas& blas : known_blas_libraries(project)) {
    if (!wanted.empty() && wanted != lower_case(blas.name)) continue;
    const Verdict verdict = reference_.adopt(blas);
    if (verdict.passed()) return;
    const std::string why =
        verdict.status == Status::kSkipped ? "it is not installed" : "it fails a simple product";
    if (!wanted.empty()) throw UsageError(blas.name + " cannot be the reference: " + why);
  }
  if (!wanted.empty())
    throw UsageError("--ref takes openblas, blis, mkl, netlib or builtin, not '" + wanted + "'");
}

void Contest::check() {
  for (const Problem& problem : checks_) {
    const Trial trial(problem, reference_);
    for (Entrant& entrant : entrants_) {
      if (entrant.kernel.peer || !entrant.verdict.passed()) continue;
      show_progress(format("check %td of %zu: %s", &problem - checks_.data() + 1, checks_.size(),
                           entrant.kernel.name.c_str()));
      // A GPU kernel's first call may wait for the driver to compile it.
      const Reply reply = trial.run(
          *entrant.worker, 0, 1,
          options_.timeout * (&problem == checks_.data() && entrant.kernel.device != Device::kCpu ? 12 : 1));
      entrant.verdict = reply.verdict;
      entrant.uses_threads = entrant.uses_threads || reply.outcome.uses_threads;
    }
  }
  show_progress("");
  require_a_runner();
}

// A run in which every kernel was skipped must not look like a pass.
void Contest::require_a_runner() const {
  const auto sits_out = [](const Entrant& e) {
    return e.kernel.peer || e.verdict.status == Status::kSkipped;
  };
  if (std::all_of(entrants_.begin(), entrants_.end(), sits_out)) {
    throw UsageError("cannot run " + entrants_.front().kernel.name + ": " + entrants_.front().verdict.reason);
  }
}

void Contest::print_conditions() const {
  const Device device = entrants_.front().kernel.device;
  const std::string how = device == Device::kCuda ? "timed on the card"
                          : device == Device::kCudaFromHost
                              ? "timed from pinned host memory"
                              : format("%d thread%s", threads_, threads_ == 1 ? "" : "s");
  std::printf("Machine:   %s, %s, %s precision", conditions_.machine.c_str(), how.c_str(),
              format_of(options_.fixed.precision).name);
  const bool sampled = !std::all_of(problems_.begin(), problems_.end(),
                                    [&](const Problem& p) { return reference_.affords(p); });
  std::printf("\nReference: %s%s\n", reference_.name().c_str(),
              sampled ? "; for the largest shapes, sampled entries and a Freivalds product" : "");
  std::printf("Checks:    %zu cases for each kernel%s; --seed %s repeats them\n", checks_.size(),
              options_.check_only ? "" : ", and every timed result", std::to_string(options_.seed).c_str());
  if (options_.check_only) return;
  std::vector<std::string> peers;
  for (const Entrant& entrant : entrants_) {
    if (!entrant.kernel.peer) continue;
    peers.push_back(with_version(entrant.kernel.name, entrant.version()));
  }
  const char* none =
      options_.peers.empty() ? "none found; `make setup` or `make peers` installs them" : "none";
  std::printf("Peers:     %s\n", peers.empty() ? none : join(peers, ", ").c_str());
}

void Contest::time_and_report(Csv& csv) {
  std::fflush(stdout);
  if (peak_ && !options_.csv.empty())
    conditions_.bandwidths =
        peak_->run({.task = Task::kBandwidth, .threads = threads_}, 60).outcome.bandwidths;
  Table table(entrants_, problems_);
  for (const Problem& problem : problems_) {
    const std::string label = format("shape %td of %zu: ", &problem - problems_.data() + 1, problems_.size());
    const Heat heat = time_problem(problem, entrants_, {options_, reference_, peak_.get()}, label);
    show_progress("");
    csv.add(heat, entrants_, conditions_);
    if (!options_.check_only) table.add(heat);
  }
  if (problems_.empty()) csv.add_verdicts(options_.fixed.precision, entrants_, conditions_);
  options_.check_only ? print_verdicts(entrants_) : table.finish();
  require_a_runner();
  print_reasons(entrants_);
}

bool Contest::failed() const {
  return std::any_of(entrants_.begin(), entrants_.end(), [](const Entrant& entrant) {
    return !entrant.kernel.peer && is_failure(entrant.verdict.status);
  });
}

}  // namespace lab

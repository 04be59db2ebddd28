#include "contest.h"

#include <algorithm>

#include "progress.h"
#include "table.h"
#include "testcpp/explain/explain.h"
#include "testcpp/tutor/tutor.h"
#include "text.h"
#include "timing.h"
#include "trial.h"

namespace lab {

Contest::Contest(Project& project, const Options& options, const std::vector<Kernel>& kernels,
                 const Machine& machine, std::vector<Problem> checks, std::vector<Problem> problems)
    : project_(project),
      options_(options),
      checks_(std::move(checks)),
      problems_(std::move(problems)),
      threads_(problems_.empty() ? options.fixed.threads.value_or(1) : problems_.front().threads),
      arena_(Reference::room_for_all(checks_, problems_)),
      reference_(arena_) {
  for (const Kernel& kernel : kernels) enter(kernel);
  if (!options.check_only)
    peak_ = std::make_unique<Worker>(std::vector{machine.peak_plug_in}, arena_,
                                     Worker::Terms{threads_, false, options.in_process});
  choose_reference();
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
    // A BLAS that was asked for by name is the user's own, and loads other files.
    if (options_.untrusted && kernel.libraries.size() == 1)
      distrust(kernel.libraries.front(), {kernel.device == Device::kCpu, threads_});
    // Peers are spared the guard pages, which some released libraries would touch. A GPU has its own guards.
    const bool slow_to_answer =
        kernel.compiles_as_it_goes() || (kernel.device == Device::kOpenCl && options_.simulated);
    entrant.worker = std::make_unique<Worker>(
        kernel.libraries, arena_,
        Worker::Terms{.threads = threads_,
                      .guarded = !kernel.peer && kernel.device == Device::kCpu,
                      .in_process = options_.in_process,
                      .compile_seconds = slow_to_answer ? kCompileTimeouts * options_.timeout : 0});
    const Verdict& loading = entrant.worker->loading();
    if (loading.status == Status::kSkipped) {
      if (kernel.optional) return;
      throw UsageError("cannot load " + kernel.name + ": " +
                       (kernel.libraries.size() == 1 ? loading.reason : "it is not installed"));
    }
    if (!loading.passed()) entrant.verdict = loading;
    entrant.interface = {entrant.worker->signature(), options_.fixed.row_major.value_or(false)};
    const auto takes = [&](const Problem& problem) { return entrant.interface.takes(problem); };
    const std::vector<Problem> asked = !options_.cases.empty() ? checks_
                                       : !problems_.empty()    ? problems_
                                                               : std::vector{options_.fixed.applied_to({})};
    if (std::none_of(asked.begin(), asked.end(), takes))
      entrant.verdict = {Status::kSkipped, "its signature can express only " + entrant.interface.limits()};
  }
  entrants_.push_back(std::move(entrant));
}

void Contest::choose_reference() {
  const std::string& wanted = options_.reference;
  if (wanted == "builtin" || wanted == "built-in" || (wanted.empty() && options_.in_process)) return;
  for (const KnownBlas& blas : known_blas_libraries(project_)) {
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
  for (const Signature signature : {Signature::kFull, Signature::kStrided, Signature::kSquare})
    check(signature);
  for (Entrant& entrant : entrants_) {
    const bool wanted = options_.cases.empty() && options_.fixed.precision == Precision::kDouble;
    if (wanted && entrant.worker && !entrant.kernel.peer)
      entrant.parts = check_parts(entrant, options_, reference_);
  }
  diagnose_failures();
  require_a_runner();
}

void Contest::check(Signature signature) {
  std::vector<Entrant*> passing;
  for (Entrant& entrant : entrants_) {
    if (!entrant.kernel.peer && entrant.verdict.passed() && entrant.interface.signature == signature)
      passing.push_back(&entrant);
  }
  if (passing.empty()) return;
  const Interface& interface = passing.front()->interface;
  const std::vector<Problem> checks = options_.cases.empty() ? interface.adapt(checks_) : checks_;
  for (std::size_t index = 0; index < checks.size() && !passing.empty(); ++index) {
    if (!interface.takes(checks[index])) continue;
    const Trial trial(checks[index], reference_);
    std::erase_if(passing, [&](Entrant* entrant) {
      if (entrant->method() == Method::kNormwise && checks[index].values != Values::kUniform &&
          options_.cases.empty())
        return false;
      show_progress(format("check %zu of %zu: %s", index + 1, checks.size(), entrant->kernel.name.c_str()));
      // A GPU kernel's first call may wait for the driver to compile it.
      const bool compiles = index == 0 && entrant->kernel.device != Device::kCpu;
      Reply reply = trial.check(*entrant->worker, options_.timeout * (compiles ? kCompileTimeouts : 1));
      // A race needs several chances.
      const bool may_race =
          reply.outcome.had_threads && entrant->kernel.device == Device::kCpu && checks[index].threads > 1;
      for (int again = 0; again < 5 && may_race && reply.verdict.passed(); ++again)
        reply = trial.check(*entrant->worker, options_.timeout);
      entrant->verdict = reply.verdict;
      entrant->uses_threads = entrant->uses_threads || reply.outcome.uses_threads;
      return !reply.verdict.passed();
    });
  }
}

// The tutor needs processes of its own, which would confuse a debugger.
void Contest::diagnose_failures() {
  for (Entrant& entrant : entrants_) {
    if (!entrant.verdict.problem || entrant.diagnosis || entrant.kernel.peer || options_.in_process) continue;
    show_progress("looking for the cause in " + entrant.kernel.name);
    entrant.diagnosis = diagnose(entrant, options_, reference_, threads_);
  }
  show_progress("");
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
  const std::string how = device == Device::kCuda     ? "timed on the card"
                          : device == Device::kOpenCl ? "through OpenCL"
                          : device == Device::kCudaFromHost
                              ? "timed from pinned host memory"
                              : format("%d thread%s", threads_, threads_ == 1 ? "" : "s");
  std::printf("Machine:   %s, %s, %s precision", conditions_.machine.c_str(), how.c_str(),
              format_of(options_.fixed.precision).name);
  const bool sampled = !std::all_of(problems_.begin(), problems_.end(),
                                    [&](const Problem& p) { return reference_.affords(p); });
  std::printf("\nReference: %s%s\n", reference_.name().c_str(),
              sampled ? "; for the largest shapes, sampled entries and a Freivalds product" : "");
  for (const Entrant& entrant : entrants_) {
    if (!entrant.kernel.tuned.empty())
      std::printf("Tuned:     %s with %s\n", entrant.kernel.name.c_str(), entrant.kernel.tuned.c_str());
  }
  if (!options_.cases.empty()) return;
  std::printf("Checks:    %zu cases for each kernel%s; --seed %s repeats them\n", checks_.size(),
              options_.check_only ? "" : ", and every timed result", std::to_string(options_.seed).c_str());
  for (const Entrant& entrant : entrants_) {
    if (entrant.interface.signature == Signature::kFull || entrant.kernel.peer) continue;
    std::printf("           %zu for %s, which gets only %s\n", entrant.interface.adapt(checks_).size(),
                entrant.kernel.name.c_str(), entrant.interface.limits().c_str());
  }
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
  Outcome ceilings;
  if (peak_ && !options_.untrusted && (options_.explain || !options_.csv.empty()))
    ceilings = peak_->run({.task = Task::kBandwidth, .threads = threads_}, 60).outcome;
  conditions_.bandwidths = ceilings.bandwidths;
  Table table(entrants_, problems_);
  for (const Problem& problem : problems_) {
    const std::string label = format("shape %td of %zu: ", &problem - problems_.data() + 1, problems_.size());
    const Heat heat = time_problem(problem, entrants_, {options_, reference_, peak_.get()}, label);
    diagnose_failures();
    csv.add(heat, entrants_, conditions_);
    if (!options_.check_only) table.add(heat);
  }
  if (problems_.empty()) csv.add_verdicts(options_.fixed.precision, entrants_, conditions_);
  options_.check_only ? print_verdicts(entrants_) : table.finish();
  require_a_runner();
  if (options_.explain) explain_all(table.heats(), ceilings);
  print_parts(entrants_, options_.check_only);
  print_reasons(entrants_);
}

// Each kernel on the last shape that it ran.
void Contest::explain_all(const std::vector<Heat>& heats, const Outcome& ceilings) {
  for (std::size_t index = 0; index < entrants_.size(); ++index) {
    const auto ran = [&](const Heat& heat) { return heat.results[index].flops_rate > 0; };
    const auto heat = std::find_if(heats.rbegin(), heats.rend(), ran);
    if (heat == heats.rend() || entrants_[index].kernel.peer || !entrants_[index].verdict.passed()) continue;
    explain(entrants_[index], *heat, heat->results[index], ceilings, {options_, reference_, peak_.get()},
            project_);
  }
  diagnose_failures();
}

bool Contest::failed() const {
  return std::any_of(entrants_.begin(), entrants_.end(),
                     [](const Entrant& entrant) { return !entrant.kernel.peer && entrant.failed(); });
}

}  // namespace lab

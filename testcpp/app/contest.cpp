#include "contest.h"

#include <algorithm>
#include <utility>

#include "command_line.h"
#include "table.h"
#include "testcpp/explain/explain.h"
#include "testcpp/harness/checking.h"
#include "testcpp/harness/peers.h"
#include "testcpp/harness/problem/cases.h"
#include "testcpp/harness/progress.h"
#include "testcpp/harness/timing.h"
#include "testcpp/plugin/text.h"
#include "testcpp/tutor/gpu_bugs.h"
#include "testcpp/tutor/tutor.h"

namespace lab {
namespace {

constexpr std::size_t kMostPrintedLines = 40, kMostPrintedLinesInReplay = 2000;

}  // namespace

Contest::Contest(Project& project, const Options& options, const std::vector<Kernel>& kernels,
                 const Machine& machine, std::vector<Problem> checks, std::vector<Problem> problems)
    : project_(project),
      options_(options),
      checks_(std::move(checks)),
      problems_(std::move(problems)),
      threads_(problems_.empty() ? options.fixed.threads.value_or(1) : problems_.front().threads),
      arena_(Reference::room_for_all(checks_, problems_), options.untrusted ? -1 : Arena::new_memory_file()),
      reference_(arena_) {
  if (options.untrusted) shield_harness();
  for (const Kernel& kernel : kernels) enter(kernel, machine);
  leave_out_peers_if_all_are_slow();
  if (!options.check_only && !is_simulated())
    peak_ = std::make_unique<Worker>(std::vector{machine.peak_plug_in}, arena_,
                                     Worker::Terms{threads_, false, options.in_process});
  choose_reference();
  conditions_ = {.machine = machine.name,
                 .reference = reference_.name(),
                 .seed = options.seed,
                 .command = repeating_command(
                     options, options.kernels.empty() ? project.default_selection() : options.kernels)};
}

Worker::Terms Contest::terms_for(const Kernel& kernel) const {
  const bool on_cpu = kernel.device == Device::kCpu;
  const bool slow_to_answer =
      kernel.compiles_as_it_goes() || (kernel.device == Device::kOpenCl && options_.oclgrind);
  const bool simulated = kernel.device == Device::kSimulated;
  // A BLAS that was asked for by name is the user's own, and loads other files.
  const bool distrusted = options_.untrusted && kernel.libraries.size() == 1;
  // Peers are spared the guard pages, which some released libraries would touch. A GPU has its own guards.
  return {.threads = threads_,
          .guarded = !kernel.peer && on_cpu,
          .in_process = options_.in_process,
          .most_printed_lines = options_.cases.empty() ? kMostPrintedLines : kMostPrintedLinesInReplay,
          .compile_seconds = slow_to_answer ? kCompileTimeouts * options_.timeout : 0,
          .lockdown = distrusted ? std::optional(Lockdown{on_cpu || simulated, threads_}) : std::nullopt};
}

void Contest::enter(const Kernel& kernel, const Machine& machine) {
  show_progress("loading " + kernel.name);
  Entrant entrant{kernel};
  if (!kernel.source.empty() && kernel.libraries.empty()) {
    entrant.verdict = {Status::kBuildError, "it does not compile or link; the compiler's messages are above"};
    if (kernel.device == Device::kSimulated)
      entrant.verdict.reason += ".\nThe simulator has only the parts of CUDA that docs/simulator.md lists";
    return entrants_.push_back(std::move(entrant));
  }
  Worker::Terms terms = terms_for(kernel);
  if (kernel.known_blas && !options_.check_only && !options_.in_process) {
    const PeerSetting setting = best_setting(kernel, machine, reference_);
    terms.environment = setting.environment;
    if (kernel.peer && !setting.handicap.empty()) handicaps_[kernel.name] = setting.handicap;
  }
  entrant.worker = std::make_unique<Worker>(kernel.libraries, arena_, terms);
  const Verdict& loading = entrant.worker->loading();
  if (loading.status == Status::kSkipped) {
    if (kernel.optional) return;
    throw UsageError("cannot load " + kernel.name + ": " +
                     (kernel.libraries.size() == 1 ? loading.reason : "it is not installed"));
  }
  if (!loading.passed()) entrant.verdict = loading;
  entrant.interface = entrant.worker->interface(options_.fixed);
  const auto takes = [&](const Problem& problem) { return entrant.interface.takes(problem); };
  const std::vector<Problem> asked = !options_.cases.empty() ? checks_
                                     : !problems_.empty()    ? problems_
                                                          : std::vector{options_.fixed.applied_to({1, 1, 1})};
  if (std::none_of(asked.begin(), asked.end(), takes))
    entrant.verdict = {Status::kSkipped, "its signature can express only " + entrant.interface.limits()};
  entrants_.push_back(std::move(entrant));
}

// Beside a sound peer a slow one does no harm, since ratios are to the best. Alone, it would flatter.
void Contest::leave_out_peers_if_all_are_slow() {
  const auto is_sound_peer = [&](const Entrant& e) {
    return e.kernel.peer && !handicaps_.contains(e.kernel.name);
  };
  if (std::any_of(entrants_.begin(), entrants_.end(), is_sound_peer)) return handicaps_.clear();
  std::erase_if(entrants_, [](const Entrant& entrant) { return entrant.kernel.peer; });
}

void Contest::choose_reference() {
  const std::string& wanted = options_.reference;
  if (wanted == "builtin" || wanted == "built-in" ||
      (wanted.empty() && (options_.in_process || is_simulated())))
    return;
  for (const KnownBlas& blas : known_blas_libraries(project_)) {
    if (!wanted.empty() && wanted != lower_case(blas.name)) continue;
    const Verdict verdict = reference_.adopt(blas);
    if (verdict.passed()) return;
    const std::string why =
        verdict.status == Status::kSkipped ? "it is not installed" : "it fails a simple product";
    if (!wanted.empty()) throw UsageError(blas.name + " cannot be the reference: " + why);
  }
  if (!wanted.empty())
    throw UsageError("--ref takes openblas, blis, mkl, accelerate, netlib or builtin, not '" + wanted + "'");
}

void Contest::check_entrants() {
  std::vector<Entrant*> waiting;
  for (Entrant& entrant : entrants_) {
    if (!entrant.kernel.peer && entrant.verdict.passed()) waiting.push_back(&entrant);
  }
  while (!waiting.empty()) {
    const Interface interface = waiting.front()->interface;
    const auto shares_it = [&](const Entrant* entrant) { return entrant->interface == interface; };
    std::vector<Entrant*> alike;
    std::copy_if(waiting.begin(), waiting.end(), std::back_inserter(alike), shares_it);
    std::erase_if(waiting, shares_it);
    run_checks(alike, checks_, reference_, {options_.timeout, !options_.cases.empty()});
  }
}

void Contest::check() {
  for (Entrant& entrant : entrants_) {
    if (entrant.kernel.wants_simulation && entrant.verdict.passed()) check_in_simulator(entrant);
  }
  check_entrants();
  for (Entrant& entrant : entrants_) {
    const bool wanted = options_.cases.empty() && options_.fixed.precision == Precision::kDouble;
    if (wanted && entrant.worker && !entrant.kernel.peer)
      entrant.parts = check_parts(entrant, options_, reference_);
  }
  diagnose_failures();
  for (Entrant& entrant : entrants_) {
    if (entrant.diagnosis && entrant.diagnosis->whole_tiles && !problems_.empty() && !options_.untrusted)
      go_on_with_whole_tiles(entrant);
  }
  require_a_runner();
}

void Contest::go_on_with_whole_tiles(Entrant& entrant) {
  entrant.failed_contract = std::exchange(entrant.verdict, {});
  entrant.interface.multiples = *entrant.diagnosis->whole_tiles;
  entrant.worker = std::make_unique<Worker>(entrant.kernel.libraries, arena_, entrant.worker->terms());
}

// The tutor needs processes of its own, which would confuse a debugger.
void Contest::diagnose_failures() {
  for (Entrant& entrant : entrants_) {
    if (entrant.caught && entrant.verdict.status == Status::kSkipped)
      entrant.verdict.reason = why_not_simulated(entrant, SourceLines(project_.root()));
    if (!entrant.verdict.problem || entrant.diagnosis || entrant.kernel.peer ||
        (options_.in_process && !entrant.caught))
      continue;
    show_progress("looking for the cause in " + entrant.kernel.name);
    entrant.diagnosis = diagnose(entrant, options_, reference_, project_.root());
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
                          : is_simulated()            ? "which counts and does not time"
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
  for (const Entrant& entrant : entrants_) {
    if (!entrant.why_not_simulated.empty())
      std::printf("Races:     %s was not checked for races: %s\n", entrant.kernel.name.c_str(),
                  entrant.why_not_simulated.c_str());
  }
  if (!options_.cases.empty()) return;
  print_checks();
  if (!options_.check_only && !is_simulated()) print_peers();
}

void Contest::print_checks() const {
  std::printf("Checks:    up to %zu cases for each kernel%s; --seed %s repeats them\n", checks_.size(),
              options_.check_only ? ""
              : is_simulated()    ? ", and every counted result"
                                  : ", and every timed result",
              std::to_string(options_.seed).c_str());
  for (const Entrant& entrant : entrants_) {
    if (entrant.kernel.peer || !entrant.verdict.passed() || entrant.failed_contract) continue;
    const char* name = entrant.kernel.name.c_str();
    if (entrant.interface.signature != Signature::kFull)
      std::printf("           %td for %s, which gets only %s\n", entrant.checked.cases, name,
                  entrant.interface.limits().c_str());
    if (const std::vector<Problem>& too_slow = entrant.checked.too_slow; !too_slow.empty()) {
      std::printf("           %s is too slow for %zu of them; to run one, add --case %s\n", name,
                  too_slow.size(),
                  case_text({too_slow.front().m, too_slow.front().n, too_slow.front().k}).c_str());
    }
    if (entrant.kernel.wants_second_build && entrant.checked.in_second_build == 0)
      std::printf(
          "           %s does not build or run with the address sanitizer, so its own buffers went "
          "unwatched\n",
          name);
  }
}

void Contest::print_peers() const {
  std::vector<std::string> peers;
  for (const Entrant& entrant : entrants_) {
    if (entrant.kernel.peer) peers.push_back(with_version(entrant.kernel.name, entrant.version()));
  }
  for (const auto& [name, handicap] : handicaps_) peers.push_back(name + " is left out, since " + handicap);
  const char* none =
      options_.peers.empty() ? "none found; `make setup` or `make peers` installs them" : "none";
  std::printf("Peers:     %s\n",
              peers.empty() ? none : join(peers, handicaps_.empty() ? ", " : "; ").c_str());
}

void Contest::time_and_report(Csv& csv) {
  std::fflush(stdout);
  if (is_simulated()) return count_and_report(csv);
  Outcome ceilings;
  if (peak_ && !options_.untrusted && (options_.explain || !options_.csv.empty()))
    ceilings = peak_->run({.task = Task::kBandwidth, .threads = threads_}, 60).outcome;
  conditions_.bandwidths = ceilings.bandwidths;
  Table table(entrants_, problems_);
  for (const Problem& problem : problems_) {
    const std::string label = format("shape %td of %zu: ", &problem - problems_.data() + 1, problems_.size());
    Measurement measurement = time_problem(problem, entrants_, {options_, reference_, peak_.get()}, label);
    withhold_unsound_figures(measurement, entrants_);
    diagnose_failures();
    csv.add(measurement, entrants_, conditions_);
    if (!options_.check_only) table.add(measurement);
  }
  if (problems_.empty()) csv.add_verdicts(options_.fixed.precision, entrants_, conditions_);
  options_.check_only ? print_verdicts(entrants_) : table.finish();
  require_a_runner();
  if (options_.explain) explain_all(table.measurements(), ceilings);
  print_parts(entrants_, options_.check_only);
  print_reasons(entrants_);
}

// Each kernel on the last shape that it ran.
void Contest::explain_all(const std::vector<Measurement>& measurements, const Outcome& ceilings) {
  for (std::size_t index = 0; index < entrants_.size(); ++index) {
    const auto ran = [&](const Measurement& measurement) {
      return measurement.results[index].flops_rate > 0 ||
             measurement.results[index].withheld == Withheld::kBusy;
    };
    const auto measurement = std::find_if(measurements.rbegin(), measurements.rend(), ran);
    if (measurement == measurements.rend() || entrants_[index].kernel.peer ||
        !entrants_[index].verdict.passed())
      continue;
    explain(entrants_[index], *measurement, measurement->results[index], ceilings,
            {options_, reference_, peak_.get()}, project_);
  }
  diagnose_failures();
}

bool Contest::failed() const {
  return std::any_of(entrants_.begin(), entrants_.end(),
                     [](const Entrant& entrant) { return !entrant.kernel.peer && entrant.failed(); });
}

}  // namespace lab

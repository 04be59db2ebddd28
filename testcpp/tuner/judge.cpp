#include "judge.h"

#include <utility>

#include "testcpp/app/groups.h"
#include "testcpp/harness/checking.h"
#include "testcpp/plugin/text.h"

namespace lab {
namespace {

constexpr double kSampleSeconds = 0.02;
constexpr double kLongestCheckSeconds = 0.1;

// A library may keep its tuned kernel for large products, which the checks are not. This one has edges.
Problem awkward_neighbour(Problem problem) {
  problem.m += 1;
  problem.n = std::max<Index>(problem.n - 1, 1);
  problem.k = std::min<Index>(problem.k, 258) + 3;
  problem.alpha = {0.75, -1.5};
  problem.beta = 0;
  problem.padding = 1;
  return problem;
}

const Outcome& passed(const Reply& reply) {
  const Verdict& verdict = reply.verdict;
  if (verdict.passed()) return reply.outcome;
  if (verdict.status == Status::kSkipped) throw UsageError("the kernel cannot run: " + verdict.reason);
  const std::string where = verdict.problem ? " at " + verdict.problem->shape_text() : "";
  throw Invalid(name_of(verdict.status) + where + ": " + join(split(verdict.reason, '\n'), " "));
}

}  // namespace

Judge::Judge(const Subject& subject, const Options& options)
    : subject_(subject),
      options_(options),
      checks_(problems_to_check(options, subject.kernel().device == Device::kCpu)),
      arena_(Reference::room_for_all(checks_)),
      timed_(subject.problem()),
      awkward_(awkward_neighbour(subject.problem())),
      fastest_call_(subject.problem().flops() / kCrawl) {}

// One that takes a hundred times as long as the best may as well hang.
double Judge::timeout() const {
  return options_.timeout + std::min(100 * fastest_call_, subject_.problem().flops() / kCrawl);
}

Runner Judge::load(const Build& build, bool guarded) {
  if (build.plug_in.empty()) throw Invalid("build-error: " + build.complaint);
  const double compile_seconds =
      subject_.kernel().compiles_as_it_goes() ? kCompileTimeouts * options_.timeout : 0;
  Runner runner{std::make_unique<Worker>(std::vector{build.plug_in}, arena_,
                                         Worker::Terms{.threads = subject_.problem().threads,
                                                       .guarded = guarded,

                                                       .compile_seconds = compile_seconds,
                                                       .environment = build.environment})};
  passed({runner.worker->loading(), {}});
  return runner;
}

Runner Judge::check(const Build& build) {
  const bool on_cpu = subject_.kernel().device == Device::kCpu;
  Runner runner = load(build, on_cpu);
  const Interface interface = runner.worker->interface(options_.fixed);
  if (!interface.takes(subject_.problem()))
    throw UsageError("the kernel's signature can express only " + interface.limits());
  // A search checks many candidates, so it gives up on a large case sooner than ./test_gemm does.
  Entrant entrant{.kernel = {.device = subject_.kernel().device},
                  .worker = std::move(runner.worker),
                  .interface = interface};
  run_checks({&entrant}, checks_, reference_,
             {.timeout = options_.timeout, .longest_case = kLongestCheckSeconds});
  passed({entrant.verdict, {}});
  runner.worker = std::move(entrant.worker);
  if (on_cpu) runner = load(build);  // without guard pages, which only the checks' arena has
  if (interface.signature == Signature::kFull) passed(awkward_.trial.check(*runner.worker, timeout()));
  return runner;
}

double Judge::seconds_of_call(Runner& runner) {
  const auto sample = [&](Index warm_ups, Index repeats) {
    const double seconds = passed(timed_.trial.run(*runner.worker, warm_ups, repeats, timeout())).seconds;
    return std::max(seconds, 1e-9) / double(repeats);
  };
  if (runner.repeats == 0) {
    const double first = sample(fastest_call_ > 100 * kSampleSeconds ? 0 : 1, 1);
    runner.repeats = std::clamp<Index>(Index(kSampleSeconds / first), 1,
                                       std::max<Index>(most_checkable_calls(subject_.problem()) - 1, 1));
  }
  const double seconds = sample(runner.repeats > 1 ? 1 : 0, runner.repeats);
  fastest_call_ = std::min(fastest_call_, seconds);
  return seconds;
}

}  // namespace lab

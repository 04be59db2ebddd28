#include "explain_cpu.h"

#include "counts.h"
#include "report.h"
#include "testcpp/explain/lines.h"

namespace lab {
namespace {

constexpr std::size_t kMostFindings = 3;
constexpr double kCliff = 1.25;

// A product this small stays in the caches from call to call, as it does when it is timed.
constexpr double kMostWarmFlops = 4e7;

// Neighbouring shapes are timed only if that is quick. Otherwise those of this cube are.
constexpr double kMostSecondsForCliffs = 0.3;
constexpr Index kStandInSide = 256;

// A slow kernel is examined on only as many columns as make a product of size 1024.
Problem affordable(const Subject& subject) {
  constexpr double kMostFlops = 2.2e9;
  Problem problem = subject.problem;
  if (problem.flops() < 4 * kMostFlops || subject.entrant.known_fast) return problem;
  problem.n =
      std::min(problem.n, std::max<Index>(48, Index(double(problem.n) * kMostFlops / problem.flops())));
  if (!subject.entrant.interface.takes(problem)) return subject.problem;
  print_line("Shape:", [&] { return "what follows is for " + problem.shape_text() + ", to save time"; });
  return problem;
}

// Edges come last, so a trace that is cut short may miss them. If they are slow, it is made again for longer.
constexpr double kMostUntraced = 0.1, kPatience = 5;

double untraced_share(const Trace& trace, const Profile& profile) {
  double share = 0;
  for (std::size_t number = 0; number < profile.shares.size(); ++number) {
    if (trace.by_instruction[number].instructions == 0) share += profile.shares[number];
  }
  return share;
}

class Examination {
 public:
  Examination(const Subject& subject, Project& project)
      : subject_(subject),
        project_(project),
        build_(build_traced(subject.entrant.kernel, project)),
        evidence_(gather(affordable(subject))) {}

  void print() {
    const Report report(evidence_, build_, project_);
    print_line("Time:", [&] {
      if (evidence_.share_of(evidence_.code_where([](int) { return true; })) == 0)
        throw Unavailable("this system does not tell where a signal arrived");
      return report.time_text();
    });
    print_line("Caches:", [&] { return report.traffic_text(subject_.ceilings.bandwidths); });
    print_line("Hot loop:", [&] { return report.hot_loop_text(); });
    print_line("Cliffs:", [&] { return cliffs_text(); });
    print_line("Try next:", [&] { return advice_text(report); });
  }

 private:
  Trace checked_trace(const Problem& problem, double patience) const {
    show_progress("tracing at " + problem.shape_text());
    Trace trace = trace_call(build_, problem,
                             {.caches = caches_to_model(subject_.options),
                              .warm = problem.flops() < kMostWarmFlops,
                              .patience = patience});
    if (!trace.verdict.passed())
      throw Untraceable("it fails with probes, which may be a race: " + trace.verdict.reason);
    require_own_arithmetic(trace);
    return trace;
  }

  Evidence gather(const Problem& problem) const {
    Trace trace = checked_trace(problem, 1);
    show_progress("sampling at " + problem.shape_text());
    Profile profile = profile_call(build_, problem, trace.thread_shares.size() > 1);
    if (!trace.complete && untraced_share(trace, profile) > kMostUntraced)
      trace = checked_trace(problem, kPatience);
    return {std::move(trace),
            std::move(profile),
            {subject_.peak_flops, subject_.ceilings.vector_bits, subject_.machine_is_busy}};
  }

  // One thread's CPU time is not lengthened by waiting for a busy core.
  double rate_of(const Problem& problem, const Profile& profile) const {
    return problem.flops() /
           (evidence_.trace.thread_shares.size() > 1 ? profile.seconds : profile.cpu_seconds);
  }
  double rate_at(const Problem& problem) const try {
    return rate_of(problem, profile_call(build_, problem, false, false));
  } catch (const Untraceable& why) {
    throw Unavailable(why.what());
  }

  // 8 less is no power of two, and 1 less is no whole number of tiles.
  std::string cliffs_text() {
    if (subject_.machine_is_busy) throw Unavailable("the machine was too busy to time them");
    Problem middle = evidence_.trace.problem;
    const bool stands_in = evidence_.profile.cpu_seconds > kMostSecondsForCliffs;
    if (stands_in) middle.m = middle.n = middle.k = kStandInSide, middle.batch = 1;
    const double rate = rate_at(middle);
    std::string rates = format("%.3g at %s", rate / 1e9, middle.shape_text().c_str());
    double fastest = rate, slowest = rate;
    for (const Index less : {1, 8}) {
      Problem near = middle;
      for (Index* side : {&near.m, &near.n, &near.k}) *side -= *side > 8 * less ? less : 0;
      if (near == middle || !subject_.entrant.interface.takes(near)) continue;
      const double near_rate = rate_at(near);
      rates += format(", %.3g with sides %td less", near_rate / 1e9, less);
      fastest = std::max(fastest, near_rate);
      if (near_rate < slowest && near_rate < rate / kCliff)
        slow_neighbour_ = near, slowdown_ = rate / near_rate;
      slowest = std::min(slowest, near_rate);
    }
    const std::string verdict =
        fastest > kCliff * rate ? format("yes, this size is %.1fx slower than a neighbour", fastest / rate)
        : slow_neighbour_       ? format("yes, a neighbouring size is %.1fx slower", slowdown_)
                                : "none between neighbouring sizes";
    return verdict + "\nGFLOP/s: " + rates;
  }

  // A slow path for the edges may not run at all at the shape that was asked for.
  std::string neighbours_finding(const Findings& known) const try {
    const Evidence evidence = gather(*slow_neighbour_);
    Findings findings = findings_in(evidence);
    if (evidence.loop.code != evidence_.loop.code) {
      findings = {{"slow-edges", 1 - 1 / slowdown_,
                   "Such a size takes another path altogether. Pad the packed panels with zeros, so that the "
                   "fast micro-kernel serves every size: docs/step2.md#packed",
                   evidence.loop.code}};
    }
    for (Finding finding : findings) {
      if (finding.loss < 2 * kLeastLoss || std::any_of(known.begin(), known.end(), [&](const Finding& other) {
            return other.cause == finding.cause;
          }))
        continue;
      finding.text = format("This is at %s, where it is %.1fx slower. ",
                            slow_neighbour_->shape_text().c_str(), slowdown_) +
                     finding.text;
      return Report(evidence, build_, project_).finding_text(finding);
    }
    return "";
  } catch (const Untraceable&) {
    return "";
  }

  std::string advice_text(const Report& report) const {
    Findings findings = findings_in(evidence_);
    std::vector<std::string> steps;
    for (const Finding& finding : findings) {
      if (steps.size() < kMostFindings) steps.push_back(report.finding_text(finding));
    }
    if (const std::string step = slow_neighbour_ ? neighbours_finding(findings) : ""; !step.empty())
      steps.push_back(step);
    if (!steps.empty()) return numbered(steps);
    if (subject_.is_near_roof) return "Nothing: it is near its roof, and the trace shows no fault.";
    return wrapped(
        "Nothing: the trace shows no one fault. What is left is spread over the parts under Time: "
        "docs/step3.md#tuned");
  }

  const Subject& subject_;
  Project& project_;
  TracedBuild build_;
  Evidence evidence_;
  std::optional<Problem> slow_neighbour_;
  double slowdown_ = 1;
};

}  // namespace

void explain_cpu_kernel(const Subject& subject, Project& project) try {
  if (subject.entrant.kernel.source.empty()) throw Untraceable("it has no source file");
  Examination(subject, project).print();
} catch (const Untraceable& why) {
  print_line("Trace:", [&] { return wrapped(format("left out: %s", why.what())); });
  if (subject.is_near_roof) print_line("Try next:", [] { return "Nothing: it is near its roof."; });
}

}  // namespace lab

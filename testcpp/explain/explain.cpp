#include "explain.h"

#include <gemmlab/caches.h>

#include "advice.h"
#include "testcpp/harness/progress.h"
#include "testcpp/plugin/text.h"

namespace lab {
namespace {

constexpr const char* kLevels[] = {"L1", "L2", "L3", "memory"};

// A line that cannot be had says why, and the others go on.
template <class Text>
void print_line(const char* label, const Text& text) {
  show_progress(format("%s ...", label));
  std::string lines;
  try {
    lines = text();
  } catch (const Unavailable& why) {
    lines = format("left out: %s", why.what());
  }
  show_progress("");
  std::printf("  %-11s%s\n", label, indented(lines, std::string(13, ' ')).c_str());
  std::fflush(stdout);
}

// Three digits, and no exponent.
std::string figure(double value) { return format(value < 1000 ? "%.3g" : "%.0f", value); }

// Small enough for a simulator, and still larger than most L2 caches.
Problem cut_down(Problem problem) {
  for (Index* side : {&problem.m, &problem.n, &problem.k}) *side = std::min<Index>(*side, 400);
  problem.batch = std::clamp<Index>(Index(double(problem.batch) * 1.3e8 / problem.flops()), 1, problem.batch);
  problem.threads = 1;
  return problem;
}

std::string roofline(const Measurement& measurement, double rate, const Bandwidths& bandwidths,
                     Symptoms& symptoms) {
  const gemmlab::Caches caches = gemmlab::this_cores_caches();
  const Problem& problem = measurement.problem;
  const double bytes = problem.least_bytes(), intensity = problem.flops() / bytes;
  const long room[] = {caches.l1 * problem.threads, caches.l2 * problem.threads, caches.l3};
  int home = 0;
  while (home < 3 && (bandwidths[home] == 0 || bytes > double(room[home]))) ++home;
  const double roof = std::min(measurement.peak_flops, intensity * bandwidths[home]);
  symptoms.share_of_roof = rate / roof;
  std::vector<std::string> levels;
  for (int level = 0; level < 4; ++level) {
    if (bandwidths[level] > 0) levels.push_back(format("%s %.0f", kLevels[level], bandwidths[level] / 1e9));
  }
  return format("%s GFLOP/s is %.1f%% of its roof, %.0f GFLOP/s, which is set by %s\n",
                figure(rate / 1e9).c_str(), 100 * rate / roof, roof / 1e9,
                roof < measurement.peak_flops ? format("%s's bandwidth", kLevels[home]).c_str()
                                              : "the arithmetic peak") +
         format("the shape allows %.3g flops for each byte from %s, and the peak needs %.3g\n", intensity,
                kLevels[home], measurement.peak_flops / bandwidths[home]) +
         "measured GB/s: " + join(levels, ", ");
}

std::string loop_text(const HotLoop& loop, int widest_bits) {
  const std::string width = loop.vector_bits ? format("%d-bit vectors", loop.vector_bits) : "scalar";
  return format("%.0f%% of the time; %s (this processor has %d bits)\n", 100 * loop.share, width.c_str(),
                widest_bits) +
         format(
             "instructions %d, FMAs %d, other adds and multiplies %d, independent sums %d, stores %d, spills "
             "%d",
             loop.instructions, loop.fmas, loop.other_arithmetic, loop.sums, loop.stores, loop.spills);
}

// The predictions are those of docs/step2.md, for a matrix A that does not fit in the cache.
std::string misses_text(const Misses& misses, const Problem& problem, const Bandwidths& bandwidths,
                        Symptoms& symptoms) {
  const auto megabytes = [&](Index mc, Index kc, Index nc) {
    const auto times = [](Index size, Index block) { return double(gemmlab::ceil_div(size, block)); };
    const auto m = double(problem.m), n = double(problem.n), k = double(problem.k);
    const double entries =
        m * k * times(problem.n, nc) + k * n * times(problem.m, mc) + m * n * times(problem.k, kc);
    return entries * double(problem.batch * format_of(problem.precision).bytes()) / 1e6;
  };
  const Index all = Index{1} << 40;
  const double packed = megabytes(128, 256, 2048),
               beyond_l2 = bandwidths[2] > 0 ? bandwidths[2] : bandwidths[3];
  symptoms.excess_misses = misses.l2_bytes / 1e6 / packed;
  return "at " + problem.shape_text() + (misses.rebuilt ? ", built without AVX-512" : "") +
         ", cachegrind counts " + figure(misses.l1_bytes / 1e6) + " MB of L1 misses and " +
         figure(misses.l2_bytes / 1e6) + " MB of L2 misses\n" + "step 2 predicts MB: plain loops " +
         figure(megabytes(all, all, 1)) + ", register tile " + figure(megabytes(all, all, 3)) + ", blocked " +
         figure(megabytes(128, 16, all)) + ", packed " + figure(packed) + "\n" +
         format(
             "this traffic alone would hold it to %.0f GFLOP/s",
             problem.flops() / std::max(misses.l1_bytes / bandwidths[1], misses.l2_bytes / beyond_l2) / 1e9);
}

std::string cliffs_text(Entrant& entrant, Problem problem, double rate, const TimingSetup& setup,
                        Symptoms& symptoms) {
  std::vector<Entrant> alone;
  alone.push_back(std::move(entrant));
  problem.batch = 1;
  std::vector<std::string> pairs;
  bool busy = false;
  for (const Index size : {256, 512, 1024}) {
    const auto rate_at = [&](Index side) {
      problem.m = problem.n = problem.k = side;
      const Result result = time_problem(problem, alone, setup, "").results.front();
      busy = busy || result.withheld == Withheld::kBusy;
      return result.flops_rate;
    };
    const double near = rate_at(size - 8), on = rate_at(size);
    if (on == 0) break;
    pairs.push_back(format("%.3g at %td and %.3g at %td", near / 1e9, size - 8, on / 1e9, size));
    symptoms.cliff = std::max(symptoms.cliff, near / on);
    if (size == 256) symptoms.fall = near / rate;
  }
  entrant = std::move(alone.front());
  if (!entrant.verdict.passed()) throw Unavailable("it failed on one of these sizes");
  symptoms.machine_was_busy = busy;
  if (busy) throw Unavailable("the machine was too busy to time them");
  return (symptoms.cliff > kCliff ? format("yes, up to %.1fx slower at a power of two", symptoms.cliff)
                                  : "none at powers of two") +
         "\nGFLOP/s: " + join(pairs, ", ");
}

// Returns the advice that follows from them, if any does.
std::string print_cuda_resources(const Kernel& kernel, Project& project) {
  std::string advice;
  print_line("Resources:", [&] {
    std::vector<std::string> lines;
    for (const CudaResources& f : cuda_resources(kernel, project)) {
      lines.push_back(
          format("%s, for sm_%d:\n  %d registers, %d bytes of spills, %d bytes of static shared memory; "
                 "occupancy at most %d%% (%d of %d warps)",
                 f.name.c_str(), f.capability, f.registers, f.spill_bytes, f.shared_bytes,
                 100 * f.most_warps() / f.warp_slots(), f.most_warps(), f.warp_slots()));
      if (const std::string step = next_step(f); advice.empty() || f.spill_bytes > 0) advice = step;
    }
    return join(lines, "\n");
  });
  return advice;
}

}  // namespace

void explain_without_card(const Kernel& kernel, Project& project) {
  std::printf("%s, from the compiler alone: it was neither checked nor timed\n", kernel.name.c_str());
  const std::string advice = print_cuda_resources(kernel, project);
  if (!advice.empty()) print_line("Try next:", [&] { return wrapped(advice); });
}

void explain(Entrant& entrant, const Measurement& measurement, const Result& result, const Outcome& ceilings,
             const TimingSetup& setup, Project& project) {
  std::printf("\n%s at %s\n", entrant.kernel.name.c_str(), measurement.problem.shape_text().c_str());
  Symptoms symptoms{.widest_bits = ceilings.vector_bits};
  print_line("Roofline:",
             [&] { return roofline(measurement, result.flops_rate, ceilings.bandwidths, symptoms); });
  if (entrant.kernel.device != Device::kCpu) {
    const std::string advice = entrant.kernel.device == Device::kOpenCl
                                   ? "Compare it with the rung of docs/opencl.md that is next faster."
                                   : print_cuda_resources(entrant.kernel, project);
    const bool done = symptoms.share_of_roof >= kNearTheRoof;
    if (done || !advice.empty())
      print_line("Try next:", [&] { return done ? "It is near its roof." : wrapped(advice); });
    return;
  }
  Problem timed = measurement.problem;
  timed.n = result.timed_n;
  timed.threads = 1;
  const Problem small = cut_down(measurement.problem);
  print_line("Hot loop:", [&] {
    symptoms.loop = profile(entrant.kernel, result.seconds < 1 ? timed : small, setup.reference);
    return loop_text(*symptoms.loop, symptoms.widest_bits);
  });
  print_line("Caches:", [&] {
    return misses_text(simulate_caches(entrant.kernel, small, project), small, ceilings.bandwidths, symptoms);
  });
  print_line("Cliffs:",
             [&] { return cliffs_text(entrant, measurement.problem, result.flops_rate, setup, symptoms); });
  symptoms.small = std::min({measurement.problem.m, measurement.problem.n, measurement.problem.k}) < 128;
  print_line("Try next:", [&] {
    if (symptoms.machine_was_busy)
      throw Unavailable("the advice rests on those timings. Run it again when the machine is idle");
    return wrapped(next_step(symptoms));
  });
}

}  // namespace lab

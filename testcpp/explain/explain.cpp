#include "explain.h"

#include <gemmlab/caches.h>

#include "advice.h"
#include "cpu_explainer.h"
#include "lines.h"
#include "testcpp/tutor/source_lines.h"

namespace lab {
namespace {

constexpr const char* kLevels[] = {"L1", "L2", "L3", "memory"};
constexpr double kNearTheRoof = 0.75;

// Three digits, and no exponent.
std::string figure(double value) { return format(value < 1000 ? "%.3g" : "%.0f", value); }

std::string roofline(const Measurement& measurement, double rate, const Bandwidths& bandwidths,
                     double& share_of_roof) {
  const gemmlab::Caches caches = gemmlab::this_cores_caches();
  const Problem& problem = measurement.problem;
  const double bytes = problem.least_bytes(), intensity = problem.flops() / bytes;
  const long room[] = {caches.l1 * problem.threads, caches.l2 * problem.threads, caches.l3};
  int home = 0;
  while (home < 3 && (bandwidths[home] == 0 || bytes > double(room[home]))) ++home;
  const double roof = std::min(measurement.peak_flops, intensity * bandwidths[home]);
  share_of_roof = rate / roof;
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

// Returns the function whose advice matters most, if any was found.
std::optional<CudaResources> print_cuda_resources(const Kernel& kernel, Project& project) {
  std::optional<CudaResources> chosen;
  print_line("Resources:", [&] {
    std::vector<std::string> lines;
    for (const CudaResources& f : cuda_resources(kernel, project)) {
      lines.push_back(
          format("%s, for sm_%d:\n  %d registers, %d bytes of spills, %d bytes of static shared memory; "
                 "occupancy at most %d%% (%d of %d warps)",
                 f.name.c_str(), f.capability, f.registers, f.spill_bytes, f.shared_bytes,
                 100 * f.most_warps() / f.warp_slots(), f.most_warps(), f.warp_slots()));
      if (!chosen || f.spill_bytes > 0) chosen = f;
    }
    return join(lines, "\n");
  });
  return chosen;
}

std::string counts_text(const GpuCounts& counts) {
  return format(
      "at %s: %.3g bytes of global and %.3g of shared memory for each multiply-add\n%ld bank conflicts",
      counts.problem.shape_text().c_str(), counts.global_bytes() / counts.multiply_adds(),
      counts.shared_bytes() / counts.multiply_adds(), long(counts.bank_conflicts()));
}

// The simulator's counts decide. The compiler knows of spills, and is all there is without them.
void explain_gpu_kernel(const Kernel& kernel, const std::optional<GpuCounts>& counts, bool is_near_roof,
                        Project& project) {
  const bool is_opencl = kernel.is_opencl();
  if (counts) print_line("Counts:", [&] { return counts_text(*counts); });
  const std::optional<CudaResources> function =
      !is_opencl && project.has("nvcc") ? print_cuda_resources(kernel, project) : std::nullopt;
  std::vector<std::string> steps;
  if (function && (!counts || function->spill_bytes > 0)) steps.push_back(wrapped(next_step(*function)));
  const SourceLines lines(project.root());
  for (const GpuAdvice& advice : counts ? advice_from(*counts, is_opencl) : std::vector<GpuAdvice>()) {
    const std::string waste =
        advice.waste > 0 ? format(", about %.0f%% of its memory transactions", 100 * advice.waste) : "";
    steps.push_back(advice.cause + waste + "\n" + wrapped(advice.text) +
                    (advice.at ? "\nat " + lines.quote(*advice.at) : ""));
  }
  print_line("Try next:", [&]() -> std::string {
    if (is_near_roof) return "Nothing: it is near its roof.";
    if (!steps.empty()) return numbered(steps);
    if (!counts) throw Unavailable("the advice rests on the simulator's counts, and it has none");
    return wrapped(
        format("Nothing: the counts show no fault. What is left is to fit the tile and the grid to the "
               "shape, on a card: docs/%s.md#tuned",
               is_opencl ? "opencl" : "cuda"));
  });
}

// Other programs can only lower a measured peak, so the best of a few is the true one.
double peak_of_one_core(Worker& peak, Precision precision) {
  double best = 0;
  for (int turn = 0; turn < 10; ++turn)
    best = std::max(best, peak.run({.precision = precision}, 60).outcome.peak_flops);
  return best;
}

}  // namespace

void explain_simulated(const Entrant& entrant, Project& project) {
  std::puts("");
  explain_gpu_kernel(entrant.kernel, entrant.counts, false, project);
}

void explain(const Entrant& entrant, const Measurement& measurement, const Result& result,
             const Outcome& ceilings, const TimingSetup& setup, Project& project) {
  const bool on_cpu = entrant.kernel.device == Device::kCpu, busy = result.withheld == Withheld::kBusy;
  const CpuExplainer* explainer = on_cpu ? &cpu_explainer(project, setup.options) : nullptr;
  std::printf("\n%s at %s\n", entrant.kernel.name.c_str(), measurement.problem.shape_text().c_str());
  double share_of_roof = 0;
  print_line("Roofline:", [&] {
    if (busy)
      throw Unavailable(
          "the machine was too busy to time it. The counts hold, but the shares of time are rough");
    return roofline(measurement, result.flops_rate, ceilings.bandwidths, share_of_roof);
  });
  const bool is_near_roof = share_of_roof >= kNearTheRoof;
  if (!explainer) return explain_gpu_kernel(entrant.kernel, entrant.counts, is_near_roof, project);
  explainer->explain({entrant, measurement.problem, setup.options, ceilings,
                      peak_of_one_core(*setup.peak, measurement.problem.precision), is_near_roof, busy},
                     project);
}

}  // namespace lab

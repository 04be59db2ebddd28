#include "peers.h"

#include "ref/kernel_sets.h"
#include "testcpp/plugin/text.h"
#include "trial.h"

namespace lab {
namespace {

// On a product of this size a BLAS with kernels for the processor makes two thirds of the peak or more.
constexpr Problem kProduct{.m = 384, .n = 384, .k = 384};
constexpr double kLeastShareOfPeak = 0.5;

struct Speed {
  std::string version;
  double flops_rate = 0;  // 0 if it did not run, or was wrong
};

// By CPU time, so that a busy machine does not change the choice.
Speed speed_of(const Kernel& peer, const PeerSetting& setting, Reference& reference, int cpu) {
  Worker worker(peer.libraries, reference.arena(), {.environment = setting.environment});
  Speed speed{worker.version()};
  if (!worker.loading().passed()) return speed;
  const Trial trial(kProduct, reference, kProduct.seed);
  worker.move_to(cpu);
  for (int call = 0; call < 4; ++call) {
    const Reply reply = trial.run(worker, 0, 1, kProduct.flops() / kCrawl);
    if (!reply.verdict.passed()) return {speed.version};
    speed.flops_rate = std::max(speed.flops_rate, kProduct.flops() / reply.outcome.cpu_seconds);
  }
  return speed;
}

}  // namespace

PeerSetting best_setting(const Kernel& peer, const Machine& machine, Reference& reference) {
  const int cpu = current_cpu();
  PeerSetting best;
  Speed speed = speed_of(peer, best, reference, cpu);
  if (speed.flops_rate == 0) return best;

  const char* variable = kernel_set_variable(peer.name);
  const bool user_chose = variable && std::getenv(variable);
  for (const std::string& set :
       variable && !user_chose ? wider_kernel_sets(peer.name, speed.version) : std::vector<std::string>()) {
    const PeerSetting setting{{{variable, set}}};
    const Speed other = speed_of(peer, setting, reference, cpu);
    if (other.flops_rate > (is_fallback_set(speed.version) ? 0 : speed.flops_rate))
      best = setting, speed = other;
  }

  if (is_fallback_set(speed.version)) {
    best.handicap = user_chose ? format("%s holds it to kernels for a far older processor", variable)
                               : "it has no kernels for this processor";
  } else if (!user_chose) {
    Worker peak({machine.peak_plug_in}, reference.arena(), {});
    peak.move_to(cpu);
    const double peak_flops = peak.run({}, 60).outcome.peak_flops;
    if (speed.flops_rate < kLeastShareOfPeak * peak_flops)
      best.handicap =
          format("it makes only %.0f%% of this processor's peak", 100 * speed.flops_rate / peak_flops);
  }
  return best;
}

}  // namespace lab

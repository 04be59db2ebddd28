// Linked with each CPU rung to make it a plug-in. A rung whose gemm() has the wrong signature fails here.
#include <gemmlab/kernel.h>

#include <atomic>

#include "call.h"

namespace {

int threads = 1;
std::atomic<bool> asked_for_threads;

}  // namespace

int thread_count() {
  asked_for_threads.store(true, std::memory_order_relaxed);
  return threads;
}

void gemmlab_run(const lab::Call* call, lab::Outcome* outcome) {
  if (call->precision != lab::Precision::kDouble) {
    *outcome = lab::Outcome::because(lab::Outcome::kUnsupported, "it works in double precision only");
    return;
  }
  threads = call->threads;
  outcome->seconds = lab::time_on_cpu(*call, [&](Index index) {
    gemm(call->alpha[0], call->a.matrix<const double>(index), call->b.matrix<const double>(index),
         call->beta[0], call->c.matrix<double>(index));
  });
  outcome->uses_threads = asked_for_threads;
}

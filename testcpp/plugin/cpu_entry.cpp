// Linked with each CPU kernel to make it a plug-in.
#include <gemmlab/kernel.h>

#include <atomic>

#include "call.h"

// A kernel defines one of these. The other is then null.
// NOLINTBEGIN(readability-redundant-declaration)
[[gnu::weak]] void gemm(double, Matrix<const double>, Matrix<const double>, double, Matrix<double>);
namespace lab {
[[gnu::weak]] void launch(const Call&);
}
// NOLINTEND(readability-redundant-declaration)

namespace {

int threads = 1;
std::atomic<bool> asked_for_threads;

}  // namespace

int thread_count() {
  asked_for_threads.store(true, std::memory_order_relaxed);
  return threads;
}

void gemmlab_open(lab::Outcome* outcome) {
  if (!gemm && !lab::launch) *outcome = lab::Outcome::because(lab::Outcome::kNoEntry, "it defines no gemm()");
}

void gemmlab_run(const lab::Call* call, lab::Outcome* outcome) {
  threads = call->threads;
  if (lab::launch) {
    outcome->seconds = lab::time_batches(*call, [&] { lab::launch(*call); });
  } else if (call->precision != lab::Precision::kDouble) {
    *outcome = lab::Outcome::because(lab::Outcome::kUnsupported, "it works in double precision only");
  } else {
    outcome->seconds = lab::time_on_cpu(*call, [&](Index index) {
      gemm(call->alpha[0], call->a.matrix<const double>(index), call->b.matrix<const double>(index),
           call->beta[0], call->c.matrix<double>(index));
    });
  }
  outcome->uses_threads = asked_for_threads;
}

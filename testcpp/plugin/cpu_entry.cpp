// Linked with each CPU kernel to make it a plug-in.
#include <gemmlab/kernel.h>

#include <atomic>

#include "call.h"
#include "courses.h"
#include "parts.h"

// Those that the kernel does not define are null.
// NOLINTBEGIN(readability-redundant-declaration)
[[gnu::weak]] void gemm(double, Matrix<const double>, Matrix<const double>, double, Matrix<double>);
[[gnu::weak]] Parts kernel_parts();
[[gnu::weak]] gemmlab::Method kernel_method();
namespace lab {
[[gnu::weak]] void launch(const Call&);
}
// NOLINTEND(readability-redundant-declaration)

namespace {

using lab::Outcome;

constexpr char kNoEntry[] =
    "it defines none of these entry points:\n"
    "  void gemm(double alpha, Matrix<const double> A, Matrix<const double> B, double beta, Matrix<double> "
    "C)\n"
    "  void square_dgemm(int n, double* A, double* B, double* C)\n"
    "  void bl_dgemm(int m, int n, int k, double* A, int lda, double* B, int ldb, double* C, int ldc)\n"
    "  void MY_MMult, with bl_dgemm's arguments\n"
    "  the BLAS's dgemm_, with C linkage";

const lab::CourseKernel course;
int threads = 1;
lab::Task task;
std::atomic<bool> asked_for_threads;

}  // namespace

int thread_count() {
  asked_for_threads.store(true, std::memory_order_relaxed);
  return threads;
}

void given_micro_kernel(Index k, double alpha, const double* a, const double* b, Matrix<double> C) {
  if (task != lab::Task::kMacroKernel) return;
  const Parts parts = kernel_parts();
  for (Index j = 0; j < C.cols && j < parts.b.height; ++j) {
    for (Index i = 0; i < C.rows && i < parts.a.height; ++i) {
      for (Index p = 0; p < k; ++p) C(i, j) += alpha * a[parts.a.index(i, p, k)] * b[parts.b.index(j, p, k)];
    }
  }
}

void gemmlab_open(Outcome* outcome) {
  if (kernel_parts) outcome->parts = kernel_parts();
  if (kernel_method) outcome->method = kernel_method();
  if (gemm || lab::launch) return;
  if (course.strided || course.square) {
    outcome->signature = course.strided ? lab::Signature::kStrided : lab::Signature::kSquare;
  } else if (!kernel_parts) {
    *outcome = Outcome::because(Outcome::kNoEntry, kNoEntry);
  }
}

void gemmlab_run(const lab::Call* call, Outcome* outcome) {
  threads = call->threads;
  task = call->task;
  if (task != lab::Task::kProduct) {
    lab::run_part(kernel_parts(), *call);
  } else if (lab::launch) {
    *outcome = lab::or_why_stopped(
        [&] { return Outcome{.seconds = lab::time_batches(*call, [&] { lab::launch(*call); })}; });
  } else if (call->precision != lab::Precision::kDouble) {
    *outcome = Outcome::because(Outcome::kUnsupported, "it works in double precision only");
  } else if (gemm) {
    outcome->seconds = lab::time_on_cpu(*call, [&](Index index) {
      gemm(call->alpha[0], call->a.matrix<const double>(index), call->b.matrix<const double>(index),
           call->beta[0], call->c.matrix<double>(index));
    });
  } else if (course.strided || course.square) {
    outcome->seconds = lab::time_on_cpu(*call, [&](Index index) { course(*call, index); });
  } else {
    *outcome = Outcome::because(Outcome::kNoEntry, kNoEntry);
  }
  outcome->uses_threads = asked_for_threads;
}

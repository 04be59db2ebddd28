// Linked with each CPU kernel to make it a plug-in.
#include <gemmlab/kernel.h>

#include <atomic>

#include "call.h"
#include "courses.h"
#include "parts.h"

// Those that the kernel does not define are null.
// NOLINTBEGIN(readability-redundant-declaration)
[[gnu::weak]] void gemm(double, Matrix<const double>, Matrix<const double>, double, Matrix<double>);
[[gnu::weak]] void gemm(float, Matrix<const float>, Matrix<const float>, float, Matrix<float>);
[[gnu::weak]] Parts kernel_parts();
[[gnu::weak]] gemmlab::Method kernel_method();
namespace lab {
[[gnu::weak]] void launch(const Call&);
}
extern "C" [[gnu::weak]] void gemmlab_is_starter_library();
// NOLINTEND(readability-redundant-declaration)

namespace {

using lab::Outcome;

constexpr char kNoEntry[] =
    "it defines none of these entry points:\n"
    "  void gemm(double alpha, Matrix<const double> A, Matrix<const double> B, double beta, Matrix<double> "
    "C)\n"
    "  void square_dgemm(int n, double* A, double* B, double* C)\n"
    "  void bl_dgemm(int m, int n, int k, double* A, int lda, double* B, int ldb, double* C, int ldc)\n"
    "  void MY_MMult or MyGemm, with bl_dgemm's arguments\n"
    "  the BLAS's dgemm_ or sgemm_, with C linkage\n"
    "Each may take floats in place of doubles.";

// What the kernel defines on one type of number.
template <class Real>
struct EntryPoints {
  void (*full)(Real, Matrix<const Real>, Matrix<const Real>, Real, Matrix<Real>);
  lab::CourseKernel<Real> course = {};

  bool exist() const { return full || course.exists(); }
  const char* name() const { return full ? "gemm" : course.name(); }
  lab::Signature signature() const { return full || !exist() ? lab::Signature::kFull : course.signature(); }

  double time(const lab::Call& call) const {
    if (!full) return lab::time_on_cpu(call, [&](Index index) { course(call, index); });
    const Matrix<const Real> A = call.a.matrix<const Real>(), B = call.b.matrix<const Real>();
    const Matrix<Real> C = call.c.matrix<Real>();
    const auto moved = [](auto matrix, Index elements) { return matrix.data += elements, matrix; };
    return lab::time_on_cpu(call, [&](Index index) {
      full(Real(call.alpha[0]), moved(A, index * call.a.batch_stride), moved(B, index * call.b.batch_stride),
           Real(call.beta[0]), moved(C, index * call.c.batch_stride));
    });
  }
};

const EntryPoints<double> in_double{gemm};
const EntryPoints<float> in_single{gemm};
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
  outcome->entry_point = lab::launch         ? "lab::launch"
                         : in_double.exist() ? in_double.name()
                                             : in_single.name();
  if (lab::launch) return;
  outcome->only_single = in_single.exist() && !in_double.exist();
  outcome->signature = outcome->only_single ? in_single.signature() : in_double.signature();
  if (!in_double.exist() && !in_single.exist() && !kernel_parts)
    *outcome = Outcome::because(Outcome::kNoEntry, kNoEntry);
}

bool gemmlab_takes_any_strides() {
  return !lab::launch && (in_double.full || (in_single.full && !in_double.exist()));
}

void gemmlab_run(const lab::Call* call, Outcome* outcome) {
  threads = call->threads;
  task = call->task;
  if (task != lab::Task::kProduct) {
    lab::run_part(kernel_parts(), *call);
  } else if (gemmlab_is_starter_library && call->precision != lab::Precision::kDouble) {
    *outcome = Outcome::because(
        Outcome::kUnsupported, "it was built with only double precision: name the rung, and add --precision");
  } else if (lab::launch) {
    *outcome = lab::or_why_stopped(
        [&] { return Outcome{.seconds = lab::time_batches(*call, [&] { lab::launch(*call); })}; });
  } else if (call->precision == lab::Precision::kDouble && in_double.exist()) {
    outcome->seconds = in_double.time(*call);
  } else if (call->precision == lab::Precision::kSingle && in_single.exist()) {
    outcome->seconds = in_single.time(*call);
  } else if (in_double.exist() || in_single.exist()) {
    *outcome =
        Outcome::because(Outcome::kUnsupported, lab::precisions_taken(in_double.exist(), in_single.exist()));
  } else {
    *outcome = Outcome::because(Outcome::kNoEntry, kNoEntry);
  }
  outcome->uses_threads = asked_for_threads;
}

#include "blas.h"

#include <dlfcn.h>

#include <cctype>
#include <cstdlib>
#include <sstream>

#include "column_major.h"

namespace lab {
namespace {

// The last two arguments are the lengths of the two strings, which Fortran expects.
using FortranGemm = void(const char*, const char*, const int*, const int*, const int*, const void*,
                         const void*, const int*, const void*, const int*, const void*, void*, const int*,
                         std::size_t, std::size_t);

template <class Function>
Function* find(void* library, const std::string& name) {
  return reinterpret_cast<Function*>(dlsym(library, name.c_str()));
}

template <class Real>
double time_gemm(FortranGemm* gemm, const Call& call, Index parts) {
  const ColumnMajorCall x(call);
  const auto transa = static_cast<char>(std::toupper(x.transa)),
             transb = static_cast<char>(std::toupper(x.transb));
  const Real alpha[] = {Real(call.alpha[0]), Real(call.alpha[1])};
  const Real beta[] = {Real(call.beta[0]), Real(call.beta[1])};
  return time_on_cpu(call, [&](Index index) {
    const auto at = [&](const Operand& operand) {
      return static_cast<Real*>(operand.data) + index * operand.batch_stride * parts;
    };
    gemm(&transa, &transb, &x.m, &x.n, &x.k, alpha, at(x.a), &x.lda, at(x.b), &x.ldb, beta, at(x.c), &x.ldc,
         1, 1);
  });
}

// The word that follows `marker` in `text`.
std::string word_after(const std::string& text, const std::string& marker) {
  std::string word;
  const std::size_t at = text.find(marker);
  if (at != std::string::npos) std::istringstream(text.substr(at + marker.size())) >> word;
  return word;
}

}  // namespace

bool is_blas(void* library) { return dlsym(library, "dgemm_") || dlsym(library, "sgemm_"); }
bool has_only_sgemm(void* library) { return !dlsym(library, "dgemm_"); }

Outcome run_blas(void* library, const Call& call) {
  const std::string name = static_cast<char>(call.precision) + std::string("gemm_");
  FortranGemm* gemm = find<FortranGemm>(library, name);
  if (!gemm)
    return Outcome::because(
        Outcome::kUnsupported,
        ("it has no " + name + (has_only_sgemm(library) ? ", but sgemm_: add --precision s" : "")).c_str());
  Outcome outcome{.uses_threads = true};
  switch (call.precision) {
    case Precision::kSingle: outcome.seconds = time_gemm<float>(gemm, call, 1); break;
    case Precision::kDouble: outcome.seconds = time_gemm<double>(gemm, call, 1); break;
    case Precision::kComplex: outcome.seconds = time_gemm<float>(gemm, call, 2); break;
    case Precision::kDoubleComplex: outcome.seconds = time_gemm<double>(gemm, call, 2); break;
    case Precision::kHalf: return Outcome::because(Outcome::kUnsupported, "the BLAS has no half precision");
  }
  return outcome;
}

std::string describe_blas(void* library) {
  using Text = const char*();
  Text *config = find<Text>(library, "openblas_get_config"),
       *core = find<Text>(library, "openblas_get_corename");
  if (config && core) return word_after(config(), "OpenBLAS") + " (" + core() + " kernels)";

  if (Text* version = find<Text>(library, "bli_info_get_version_str")) {
    auto* start = find<void()>(library, "bli_init");
    auto* arch = find<int()>(library, "bli_arch_query_id");
    auto* arch_name = find<const char*(int)>(library, "bli_arch_string");
    if (!start || !arch || !arch_name) return version();
    start();
    return version() + std::string(" (") + arch_name(arch()) + " kernels)";
  }

  if (auto* version = find<void(char*, int)>(library, "MKL_Get_Version_String")) {
    char text[256] = "";
    version(text, sizeof text - 1);
    const std::string word = word_after(text, "Version");
    return word.substr(0, word.find('-'));
  }
  return "";
}

void set_blas_threads(int threads) {
  for (const char* name : {"OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "BLIS_NUM_THREADS", "MKL_NUM_THREADS",
                           "VECLIB_MAXIMUM_THREADS", "GEMMLAB_NUM_THREADS"}) {
    setenv(name, std::to_string(threads).c_str(), 1);
  }
}

}  // namespace lab

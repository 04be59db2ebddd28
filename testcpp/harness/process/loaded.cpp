#include "loaded.h"

#include <dlfcn.h>

#include <cstring>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "ref/blas.h"
#include "ref/kernel_sets.h"

namespace lab {
namespace {

// Memory that a kernel forgets to clear is often zero by luck, which would hide the bug.
[[gnu::noinline]] void scribble_on_stack(int byte) {
  char below[512 << 10];
  std::memset(below, byte, sizeof below);
  asm volatile("" : : "r"(below) : "memory");
}

// glibc fills new blocks with the complement of this setting's low byte, unless the setting is 0.
// A library with thread-local variables is spared. Their first use calls malloc, and clang 14 keeps values in
// AVX-512's upper registers across that call, which the filling would overwrite.
void scribble_on_heap([[maybe_unused]] void* library, [[maybe_unused]] int byte) {
#ifdef __GLIBC__
  std::size_t thread_locals = 0;
  dlinfo(library, RTLD_DI_TLS_MODID, &thread_locals);
  if (thread_locals == 0) mallopt(M_PERTURB, byte < 0 ? 0 : 0x1ff - byte);
#endif
}

void keep_freed_memory() {
#ifdef __GLIBC__
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);
#endif
}

}  // namespace

template <class Function>
Function* Loaded::find(const char* name) const {
  return reinterpret_cast<Function*>(dlsym(library_, name));
}

Loaded::Loaded(const std::vector<std::string>& candidates, int threads) {
  set_blas_threads(threads);
  for (const std::string& candidate : candidates) {
    library_ = dlopen(candidate.c_str(), RTLD_NOW | RTLD_LOCAL);
    plug_in_ = library_ ? find<decltype(gemmlab_run)>("gemmlab_run") : nullptr;
    if (plug_in_ || (library_ && is_blas(library_))) {
      path_ = candidate;
      number_blis_set(library_);
      loading_ = {};
      if (auto* open = find<decltype(gemmlab_open)>("gemmlab_open")) open(&loading_);
      if (loading_.kind == Outcome::kNoEntry && is_blas(library_)) {  // a source file with dgemm_
        plug_in_ = nullptr;
        loading_ = {};
        loading_.entry_point = has_only_sgemm(library_) ? "sgemm_" : "dgemm_";
      }
      auto* any_strides = find<decltype(gemmlab_takes_any_strides)>("gemmlab_takes_any_strides");
      loading_.any_strides = any_strides && any_strides();
      if (!plug_in_) loading_.only_single = has_only_sgemm(library_);
      auto* own_version = find<decltype(gemmlab_version)>("gemmlab_version");
      if (loading_.kind == Outcome::kRan)
        loading_.version = own_version ? own_version() : describe_blas(library_);
      set_openmp_threads_ = find<void(int)>("omp_set_num_threads");
      return;
    }
    loading_ =
        Outcome::because(Outcome::kUnsupported, library_ ? "it does not define dgemm_ or sgemm_" : dlerror());
  }
}

Outcome Loaded::run(const Call& call) const {
  Outcome outcome;
  if (call.task == Task::kSpace) {
    if (auto* space = find<decltype(gemmlab_space)>("gemmlab_space")) space(&call, &outcome);
    return outcome;
  }
  if (set_openmp_threads_) set_openmp_threads_(call.threads);
  if (call.keeps_freed_memory) keep_freed_memory();
  if (call.scribble >= 0) {
    scribble_on_heap(library_, call.scribble);
    scribble_on_stack(call.scribble);
  }
  if (plug_in_) {
    plug_in_(&call, &outcome);
  } else {
    outcome = run_blas(library_, call);
  }
  if (call.scribble >= 0) scribble_on_heap(library_, -1);
  if (set_openmp_threads_) outcome.uses_threads = true;
  return outcome;
}

}  // namespace lab

#include "loaded.h"

#include <dlfcn.h>

#include "ref/blas.h"

namespace lab {

template <class Function>
Function* Loaded::find(const char* name) const {
  return reinterpret_cast<Function*>(dlsym(library_, name));
}

Loaded::Loaded(const std::vector<std::string>& candidates, int threads) {
  set_blas_threads(threads);
  for (const std::string& candidate : candidates) {
    library_ = dlopen(candidate.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library_ && (find<void>("gemmlab_run") || is_blas(library_))) {
      loading_ = {};
      if (auto* open = find<decltype(gemmlab_open)>("gemmlab_open")) open(&loading_);
      return;
    }
    loading_ = Outcome::because(Outcome::kUnsupported, library_ ? "it does not define dgemm_" : dlerror());
  }
}

Outcome Loaded::version() const {
  auto* own = find<decltype(gemmlab_version)>("gemmlab_version");
  return Outcome::because(Outcome::kRan, own ? own() : describe_blas(library_).c_str());
}

Outcome Loaded::run(const Call& call) const {
  auto* plug_in = find<decltype(gemmlab_run)>("gemmlab_run");
  if (!plug_in) return run_blas(library_, call);
  Outcome outcome;
  plug_in(&call, &outcome);
  return outcome;
}

}  // namespace lab

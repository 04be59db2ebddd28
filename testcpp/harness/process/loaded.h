// A kernel's shared object, in this process.
#pragma once

#include <string>
#include <vector>

#include "testcpp/plugin/call.h"

namespace lab {

class Loaded {
 public:
  // Takes the first of `candidates` that is a plug-in or a BLAS.
  Loaded(const std::vector<std::string>& candidates, int threads);

  // kUnsupported, with the reason, if none could be loaded.
  const Outcome& loading() const { return loading_; }

  const std::string& path() const { return path_; }  // of the candidate that it took
  Outcome run(const Call& call) const;

 private:
  template <class Function>
  Function* find(const char* name) const;

  std::string path_;
  void* library_ = nullptr;
  decltype(gemmlab_run)* plug_in_ = nullptr;   // null for a BLAS
  void (*set_openmp_threads_)(int) = nullptr;  // null unless it uses OpenMP
  Outcome loading_ = Outcome::because(Outcome::kUnsupported, "it is not installed");
};

}  // namespace lab

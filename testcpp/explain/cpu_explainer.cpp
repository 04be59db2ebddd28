#include "cpu_explainer.h"

#include <dlfcn.h>

#include "testcpp/plugin/text.h"

namespace lab {
namespace {

const CpuExplainer& load_explainer(const Project& project, const Options& options) {
  const std::filesystem::path path = project.tool("explain.so");
  const bool is_built = std::filesystem::exists(path);
  if (!is_built) std::fputs("Building the tracer, this once...\n", stderr);
  // A grader has built it already, and runs where make cannot.
  if (!(is_built && options.untrusted) && project.build_tool("explain.so").empty())
    throw UsageError("cannot build the tracer, as shown above");
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = library ? dlsym(library, "gemmlab_cpu_explainer") : nullptr;
  if (!entry) throw UsageError(format("cannot load the tracer: %s", dlerror()));
  return *reinterpret_cast<decltype(gemmlab_cpu_explainer)*>(entry)();
}

}  // namespace

const CpuExplainer& cpu_explainer(const Project& project, const Options& options) {
  static const CpuExplainer& loaded = load_explainer(project, options);
  return loaded;
}

}  // namespace lab

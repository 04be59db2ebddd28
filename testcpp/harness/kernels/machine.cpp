#include "machine.h"

#include <gemmlab/cpus.h>

#include <tuple>

#include "testcpp/harness/process/worker.h"
#include "testcpp/plugin/text.h"

namespace lab {

constexpr std::size_t kMostListedDevices = 200;  // the plug-in itself prints the list

void ask_library_for(Precision precision) {
  if (precision != Precision::kDouble) setenv("WHOLE_LIBRARY", "yes", 1);
}

std::string how_to_get(const Project& project, const std::string& thing) {
  char line[512] = "";
  if (std::FILE* script =
          popen(command_text({"sh", project.root() / "scripts/missing", thing}).c_str(), "r")) {
    std::ignore = std::fgets(line, sizeof line, script);
    pclose(script);
  }
  return split(line, '\n').front();
}

Machine find_machine(Project& project, Device device, bool in_process) {
  if (device == Device::kCpu) {
    return {gemmlab::processor_name(), project.build(project.root() / "testcpp/plugin/cpu_peak.cpp")};
  }
  const bool opencl = device == Device::kOpenCl;
  const std::string cannot = opencl ? "cannot run OpenCL kernels: " : "cannot run CUDA kernels: ";
  const char* tool = opencl ? "opencl" : "nvcc";
  if (!project.has(tool)) throw UsageError(cannot + how_to_get(project, tool));
  const char* peak = opencl ? "gpu/opencl/wrapper/peak.cpp" : "gpu/cuda/wrapper/peak.cu";
  const std::string plug_in = project.build(project.root() / peak);
  if (plug_in.empty()) throw UsageError(cannot + "the compiler fails, as shown above");
  Arena unused(RegionSizes{});
  const Worker worker({plug_in}, unused,
                      {.in_process = in_process, .most_printed_lines = kMostListedDevices});
  if (!worker.loading().passed()) throw UsageError(cannot + worker.loading().reason);
  return {worker.device(), plug_in, worker.device_is_cpu(), worker.only_single()};
}

}  // namespace lab

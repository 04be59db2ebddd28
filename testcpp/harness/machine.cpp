#include "machine.h"

#include <sys/utsname.h>

#include <fstream>

#include "text.h"
#include "worker.h"

namespace lab {
namespace {

std::string processor_name() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    if (line.starts_with("model name")) return split(line, ':').back();
  }
  utsname system{};
  uname(&system);
  return system.machine;
}

}  // namespace

Machine find_machine(Project& project, Device device, bool in_process) {
  if (device == Device::kCpu) {
    return {processor_name(), project.build({project.root() / "testcpp/plugin/cpu_peak.cpp"}).front()};
  }
  if (!project.has_nvcc()) throw UsageError("cannot run CUDA kernels: nvcc is not on the PATH");
  const std::string plug_in = project.build({project.root() / "gpu/cuda/wrapper/peak.cu"}).front();
  if (plug_in.empty()) throw UsageError("cannot run CUDA kernels: nvcc fails, as shown above");
  Arena unused(RegionSizes{});
  const Worker worker({plug_in}, unused, {.in_process = in_process});
  if (!worker.loading().passed()) throw UsageError("cannot run CUDA kernels: " + worker.loading().reason);
  return {worker.loading().reason, plug_in};
}

}  // namespace lab

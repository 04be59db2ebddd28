// Which device: list them, choose one, and compile for it.
#include <gemmlab/cpus.h>

#include <cstdio>
#include <cstdlib>
#include <tuple>

#include "oclgrind.h"
#include "testcpp/plugin/text.h"
#include "wrapper.h"

namespace lab {
namespace {

struct Candidate {
  std::string number, kind, name, platform;
  cl_device_id device;
};

struct Opened {
  cl_device_id device;
  cl::Owned<cl_context> context;
  cl::Owned<cl_command_queue> queue;
};

Opened* opened;  // never destroyed: at exit the driver may be gone first

// What clGetPlatformIDs or clGetDeviceIDs lists. To them, having nothing to list is an error.
template <class Id, class List, class... Arguments>
std::vector<Id> listed(List* list, Arguments... arguments) {
  cl_uint count = 0;
  if (list(arguments..., 0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<Id> ids(count);
  cl::check(list(arguments..., count, ids.data(), nullptr), "listing the devices");
  return ids;
}

std::vector<Candidate> find_devices() {
  const auto platforms = listed<cl_platform_id>(clGetPlatformIDs);
  std::vector<Candidate> found;
  for (std::size_t p = 0; p < platforms.size(); ++p) {
    const auto devices = listed<cl_device_id>(clGetDeviceIDs, platforms[p], CL_DEVICE_TYPE_ALL);
    for (std::size_t d = 0; d < devices.size(); ++d) {
      const auto type = cl::device_info<cl_device_type>(devices[d], CL_DEVICE_TYPE);
      found.push_back({format("%zu:%zu", p, d),
                       type & CL_DEVICE_TYPE_CPU   ? "cpu"
                       : type & CL_DEVICE_TYPE_GPU ? "gpu"
                                                   : "other",
                       cl::device_info<std::string>(devices[d], CL_DEVICE_NAME),
                       cl::info<std::string>(clGetPlatformInfo, platforms[p], CL_PLATFORM_NAME), devices[d]});
    }
  }
  if (found.empty()) {
    throw Stop(
        Outcome::kUnsupported,
        "no OpenCL platform with a device was found. Install your GPU's driver, or PoCL (pocl-opencl-icd), "
        "which runs on the CPU");
  }
  return found;
}

bool answers_to(const Candidate& candidate, const std::string& wanted) {
  if (wanted == "gpu" || wanted == "cpu") return candidate.kind == wanted;
  if (wanted.find_first_not_of("0123456789:") == std::string::npos)
    return wanted.empty() || candidate.number == wanted || candidate.number.starts_with(wanted + ":");
  const std::string platform = candidate.platform == "Portable Computing Language" ? "PoCL" : "";
  return lower_case(candidate.name + " " + candidate.platform + " " + platform).find(wanted) !=
         std::string::npos;
}

// A GPU before all else, and then one with double precision.
const Candidate& choose(const std::vector<Candidate>& candidates, const std::string& wanted) {
  const auto merit = [&](const Candidate& c) {
    return std::tuple(answers_to(c, wanted), c.kind == "gpu", cl::has_doubles(c.device));
  };
  const Candidate& best =
      *std::max_element(candidates.begin(), candidates.end(),
                        [&](const Candidate& x, const Candidate& y) { return merit(x) < merit(y); });
  if (answers_to(best, wanted)) return best;
  throw Stop(Outcome::kUnsupported, "no OpenCL device matches '" + wanted + "'; --device list shows them");
}

void print_devices(const std::vector<Candidate>& candidates) {
  for (const Candidate& c : candidates) {
    std::printf(
        "%c %-4s %-5s %s (%s): %u compute units, groups of up to %zu, %lu KB of local memory%s\n",
        &c == &choose(candidates, "") ? '*' : ' ', c.number.c_str(), c.kind.c_str(), c.name.c_str(),
        c.platform.c_str(), cl::device_info<cl_uint>(c.device, CL_DEVICE_MAX_COMPUTE_UNITS),
        cl::device_info<std::size_t>(c.device, CL_DEVICE_MAX_WORK_GROUP_SIZE),
        static_cast<unsigned long>(cl::device_info<cl_ulong>(c.device, CL_DEVICE_LOCAL_MEM_SIZE) >> 10),
        cl::has_doubles(c.device) ? "" : ", no double precision");
  }
  std::fflush(stdout);
}

Outcome open_device() {
  const char* variable = std::getenv(kDeviceVariable);
  const std::string wanted = lower_case(variable ? variable : "");
  // PoCL's threads, just woken, often share one core. Its pinning ignores any limits on the CPUs, though.
  if (gemmlab::usable_cpus() == int(std::thread::hardware_concurrency())) setenv("POCL_AFFINITY", "1", 0);
  if (wanted == "oclgrind") load_oclgrind();
  const std::vector<Candidate> candidates = find_devices();
  if (wanted == "list") print_devices(candidates);
  const std::string choice = wanted == "list" ? "" : wanted;
  const Candidate& best = choose(candidates, choice);
  const auto context = GEMMLAB_CL_CREATE(clCreateContext, nullptr, 1, &best.device, nullptr, nullptr);
  opened = new Opened{best.device, context,
                      GEMMLAB_CL_CREATE(clCreateCommandQueue, context.get(), best.device, 0)};
  return {
      .only_single = !cl::has_doubles(best.device), .device = best.name, .device_is_cpu = best.kind == "cpu"};
}

}  // namespace

cl_device_id the_device() { return opened->device; }
cl_context the_context() { return opened->context.get(); }
cl_command_queue the_queue() { return opened->queue.get(); }
std::string device_name() { return cl::device_info<std::string>(opened->device, CL_DEVICE_NAME); }

void require_precision(Precision precision) {
  if (is_wide(precision) && !cl::has_doubles(opened->device))
    throw Stop(Outcome::kUnsupported,
               device_name() + " has no double precision: use --precision s, or another --device");
}

std::string status_name(cl_int status) {
#define NAME(code) \
  case code: return #code;
  switch (status) {
    NAME(CL_MEM_OBJECT_ALLOCATION_FAILURE)
    NAME(CL_OUT_OF_RESOURCES)
    NAME(CL_OUT_OF_HOST_MEMORY)
    NAME(CL_BUILD_PROGRAM_FAILURE)
    NAME(CL_INVALID_COMMAND_QUEUE)
    NAME(CL_INVALID_WORK_GROUP_SIZE)
    NAME(CL_INVALID_WORK_ITEM_SIZE)
    NAME(CL_INVALID_GLOBAL_WORK_SIZE)
    NAME(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
    default: return format("OpenCL error %d", status);
  }
}

cl::Owned<cl_program> build_program(const std::string& text, Precision precision,
                                    const std::string& options) {
  const std::string real = is_wide(precision) ? "double" : "float";
  std::string types = "#ifdef cl_khr_fp64\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#endif\n";
  for (const char* lanes : {"", "2", "4", "8", "16"})
    types += "typedef " + real + lanes + " real" + lanes + ";\n";
  if (under_oclgrind()) types += "#define restrict\n";  // it cannot run what inlining makes of that
  try {
    return cl::build(the_context(), the_device(), {(types + text).c_str()}, options);
  } catch (const cl::BuildFailure& failure) {
    const std::string& log = failure.log;
    std::fprintf(stderr, "%s\n", log.c_str());
    const std::size_t line = log.rfind('\n', log.find("error")) + 1;
    throw Stop(Outcome::kNoEntry, "it does not compile; the compiler's whole log is above\n" +
                                      log.substr(line, log.find('\n', line) - line));
  }
}

}  // namespace lab

void gemmlab_open(lab::Outcome* outcome) { *outcome = lab::or_why_opencl_stopped(lab::open_device); }

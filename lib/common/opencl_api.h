// OpenCL 1.2's C interface, with exceptions and with handles that release themselves. Khronos's C++ bindings
// would do the same, but Apple's framework comes without them.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#ifdef __APPLE__
#define CL_SILENCE_DEPRECATION
#include <OpenCL/cl.h>
#else
#include <CL/cl.h>
#endif

#include <algorithm>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

// Calls an OpenCL function that returns a status, or one that creates an object. Both throw cl::Failure.
#define GEMMLAB_CL(function, ...) gemmlab::cl::check(function(__VA_ARGS__), #function)
#define GEMMLAB_CL_CREATE(function, ...) gemmlab::cl::create(#function, function, __VA_ARGS__)

namespace gemmlab::cl {

// Its message is the name of the function that failed.
struct Failure : std::runtime_error {
  Failure(cl_int status, const char* function) : std::runtime_error(function), status(status) {}
  cl_int status;
};

inline void check(cl_int status, const char* function) {
  if (status != CL_SUCCESS) throw Failure(status, function);
}

template <class Handle>
using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

inline Owned<cl_context> own(cl_context context) { return {context, clReleaseContext}; }
inline Owned<cl_command_queue> own(cl_command_queue queue) { return {queue, clReleaseCommandQueue}; }
inline Owned<cl_mem> own(cl_mem buffer) { return {buffer, clReleaseMemObject}; }
inline Owned<cl_program> own(cl_program program) { return {program, clReleaseProgram}; }
inline Owned<cl_kernel> own(cl_kernel kernel) { return {kernel, clReleaseKernel}; }
inline Owned<cl_event> own(cl_event event) { return {event, clReleaseEvent}; }

template <class Function, class... Arguments>
auto create(const char* name, Function* function, const Arguments&... arguments) {
  cl_int status = CL_SUCCESS;
  auto* const handle = function(arguments..., &status);
  check(status, name);
  return own(handle);
}

// Asks one of the clGet...Info functions for a value, a list or a text.
template <class T, class Function, class... Question>
T info(Function* function, Question... question) {
  T answer{};
  if constexpr (std::is_scalar_v<T>) {
    check(function(question..., sizeof(T), &answer, nullptr),
          "a query");  // NOLINT(bugprone-sizeof-expression)
  } else {
    std::size_t bytes = 0;
    check(function(question..., 0, nullptr, &bytes), "a query");
    answer.resize(bytes / sizeof answer[0]);
    if (bytes > 0) check(function(question..., bytes, answer.data(), nullptr), "a query");
    if constexpr (std::is_same_v<T, std::string>) answer.erase(std::min(answer.find('\0'), answer.size()));
  }
  return answer;
}

template <class T>
T device_info(cl_device_id device, cl_device_info what) {
  return info<T>(clGetDeviceInfo, device, what);
}

inline bool has_doubles(cl_device_id device) {
  return device_info<cl_device_fp_config>(device, CL_DEVICE_DOUBLE_FP_CONFIG) != 0;
}

inline bool is_cpu(cl_device_id device) {
  return (device_info<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0;
}

// 90 for compute capability 9.0. It is 0 unless the driver is NVIDIA's, since others may not take PTX.
inline int nvidia_capability(cl_device_id device) {
  constexpr cl_device_info kMajor = 0x4000, kMinor = 0x4001;  // from cl_nv_device_attribute_query
  auto* const platform = device_info<cl_platform_id>(device, CL_DEVICE_PLATFORM);
  if (!info<std::string>(clGetPlatformInfo, platform, CL_PLATFORM_VENDOR).starts_with("NVIDIA")) return 0;
  return int(10 * device_info<cl_uint>(device, kMajor) + device_info<cl_uint>(device, kMinor));
}

// The most work-items along each dimension of a work-group.
inline std::vector<std::size_t> longest_sides(cl_device_id device) {
  return device_info<std::vector<std::size_t>>(device, CL_DEVICE_MAX_WORK_ITEM_SIZES);
}

// The most work-items in a group of this kernel. Its registers can make that fewer than the device's limit.
inline std::size_t largest_group(cl_kernel kernel, cl_device_id device) {
  return std::min(info<std::size_t>(clGetKernelWorkGroupInfo, kernel, device, CL_KERNEL_WORK_GROUP_SIZE),
                  longest_sides(device).front());
}

inline cl_ulong local_bytes(cl_kernel kernel, cl_device_id device) {
  return info<cl_ulong>(clGetKernelWorkGroupInfo, kernel, device, CL_KERNEL_LOCAL_MEM_SIZE);
}

inline Owned<cl_mem> make_buffer(cl_context context, std::size_t bytes) {
  return GEMMLAB_CL_CREATE(clCreateBuffer, context, CL_MEM_READ_WRITE, bytes, nullptr);
}

// A program that the compiler refused.
struct BuildFailure : Failure {
  BuildFailure(cl_int status, std::string log) : Failure(status, "clBuildProgram"), log(std::move(log)) {}
  std::string log;
};

inline Owned<cl_program> build(cl_context context, cl_device_id device, std::vector<const char*> sources,
                               const std::string& options) {
  auto program =
      GEMMLAB_CL_CREATE(clCreateProgramWithSource, context, cl_uint(sources.size()), sources.data(), nullptr);
  if (const cl_int status = clBuildProgram(program.get(), 1, &device, options.c_str(), nullptr, nullptr))
    throw BuildFailure(status,
                       info<std::string>(clGetProgramBuildInfo, program.get(), device, CL_PROGRAM_BUILD_LOG));
  return program;
}

// An argument that is this many bytes of local memory.
struct Local {
  std::size_t bytes;
};

template <class Argument>
void set_argument(cl_kernel kernel, cl_uint index, const Argument& argument) {
  if constexpr (std::is_same_v<Argument, Local>) {
    GEMMLAB_CL(clSetKernelArg, kernel, index, argument.bytes, nullptr);
  } else {
    static_assert(std::is_trivially_copyable_v<Argument>);
    GEMMLAB_CL(clSetKernelArg, kernel, index, sizeof(Argument),
               &argument);  // NOLINT(bugprone-sizeof-expression)
  }
}

template <class... Arguments>
void set_arguments(cl_kernel kernel, const Arguments&... arguments) {
  cl_uint index = 0;
  (set_argument(kernel, index++, arguments), ...);
}

}  // namespace gemmlab::cl

// Preloaded, it makes PoCL's `basic` device pass for a poor GPU. That has no double precision, its
// work-groups have one dimension, and a kernel may have fewer items than the device: 256, or
// $ITEMS_FOR_A_KERNEL.
#include <dlfcn.h>

#include <cstdlib>
#include <cstring>

#include "lib/common/opencl_api.h"

#define REAL(function) (reinterpret_cast<decltype(function)*>(dlsym(RTLD_NEXT, #function)))
#define REPLACED extern "C" [[gnu::visibility("default")]]

namespace {

using gemmlab::cl::info;

bool is_poor(cl_device_id device) {
  char name[256] = "";
  REAL(clGetDeviceInfo)(device, CL_DEVICE_NAME, sizeof name, name, nullptr);
  return std::strstr(name, "basic") || std::strstr(name, "minimal");
}

size_t items_for_a_kernel() {
  const char* items = std::getenv("ITEMS_FOR_A_KERNEL");
  return items ? std::strtoul(items, nullptr, 10) : 256;
}

}  // namespace

REPLACED cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void* value,
                                size_t* needed) {
  const cl_int status = REAL(clGetDeviceInfo)(device, name, size, value, needed);
  if (!value || !is_poor(device)) return status;
  if (name == CL_DEVICE_TYPE) *static_cast<cl_device_type*>(value) = CL_DEVICE_TYPE_GPU;
  if (name == CL_DEVICE_DOUBLE_FP_CONFIG) *static_cast<cl_device_fp_config*>(value) = 0;
  if (name == CL_DEVICE_MAX_WORK_ITEM_SIZES) std::fill_n(static_cast<size_t*>(value) + 1, 2, 1);
  return status;
}

REPLACED cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                                         cl_kernel_work_group_info name, size_t size, void* value,
                                         size_t* needed) {
  const cl_int status = REAL(clGetKernelWorkGroupInfo)(kernel, device, name, size, value, needed);
  if (value && name == CL_KERNEL_WORK_GROUP_SIZE && is_poor(device))
    *static_cast<size_t*>(value) = items_for_a_kernel();
  return status;
}

// Our sources end in a null character, so their lengths are not needed.
REPLACED cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char** strings,
                                              const size_t* /*lengths*/, cl_int* status) {
  std::vector<const char*> sources(strings, strings + count);
  if (is_poor(info<cl_device_id>(clGetContextInfo, context, CL_CONTEXT_DEVICES)))
    sources.insert(
        sources.begin(),
        "#undef cl_khr_fp64\n#define double missing\n#define double2 missing\n#define double4 missing\n");
  return REAL(clCreateProgramWithSource)(context, sources.size(), sources.data(), nullptr, status);
}

REPLACED cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                       const size_t* offsets, const size_t* in_all, const size_t* in_group,
                                       cl_uint waits, const cl_event* wait_for, cl_event* event) {
  if (is_poor(info<cl_device_id>(clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE))) {
    if (dimensions > 1 && in_group[1] > 1) return CL_INVALID_WORK_ITEM_SIZE;
    if (in_group[0] > items_for_a_kernel()) return CL_INVALID_WORK_GROUP_SIZE;
  }
  return REAL(clEnqueueNDRangeKernel)(queue, kernel, dimensions, offsets, in_all, in_group, waits, wait_for,
                                      event);
}

// Preloaded, it makes PoCL's `basic` device pass for a small GPU with no double precision.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>

#include <cstring>

extern "C" [[gnu::visibility("default")]] cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name,
                                                                 size_t size, void* value, size_t* needed) {
  auto* ask = reinterpret_cast<decltype(clGetDeviceInfo)*>(dlsym(RTLD_NEXT, "clGetDeviceInfo"));
  char device_name[256] = "";
  ask(device, CL_DEVICE_NAME, sizeof device_name, device_name, nullptr);
  const cl_int status = ask(device, name, size, value, needed);
  if (!value || !(std::strstr(device_name, "basic") || std::strstr(device_name, "minimal"))) return status;
  if (name == CL_DEVICE_TYPE) *static_cast<cl_device_type*>(value) = CL_DEVICE_TYPE_GPU;
  if (name == CL_DEVICE_DOUBLE_FP_CONFIG) *static_cast<cl_device_fp_config*>(value) = 0;
  if (name == CL_DEVICE_MAX_WORK_GROUP_SIZE) *static_cast<size_t*>(value) = 32;
  return status;
}

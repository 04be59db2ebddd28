// The host code that all OpenCL plug-ins share: the device, programs, error checks and timing.
#pragma once

#include "plug_in.h"

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#include <CL/opencl.hpp>

namespace lab {

// Valid once gemmlab_open has succeeded.
struct Chosen {
  cl::Device device;
  cl::Context context;
  cl::CommandQueue queue;
};
const Chosen& chosen();

// With `real` and its vectors defined. If it fails, prints the compiler's log and throws Stop.
cl::Program build_program(const std::string& text, Precision precision, const std::string& options = "");

template <class... Arguments>
void set_arguments(cl::Kernel& kernel, const Arguments&... arguments) {
  cl_uint index = 0;
  (kernel.setArg(index++, arguments), ...);
}

// The time until what `queue_work` queues is done.
template <class Work>
double queue_seconds(const Work& queue_work) {
  chosen().queue.finish();
  return seconds_of([&] {
    queue_work();
    chosen().queue.finish();
  });
}

// As or_why_stopped, and also for OpenCL's errors.
template <class Work>
Outcome or_why_opencl_stopped(const Work& work) try {
  return or_why_stopped(work);
} catch (const cl::Error& error) {
  return Outcome::because(Outcome::kFailed, (status_name(error.err()) + " from " + error.what()).c_str());
}

// Set by a launch that knows how many work-groups it has.
inline Index last_work_groups = 0;

}  // namespace lab

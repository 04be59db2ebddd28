// The host code that all OpenCL plug-ins share: the device, programs, error checks and timing.
#pragma once

#include "plug_in.h"

namespace lab {

namespace cl = gemmlab::cl;

// Valid once gemmlab_open has succeeded.
cl_device_id the_device();
cl_context the_context();

// With `real` and its vectors defined. If it fails, prints the compiler's log and throws Stop.
cl::Owned<cl_program> build_program(const std::string& text, Precision precision,
                                    const std::string& options = "");

// Queues a kernel with work-groups of one dimension.
inline void queue_groups(cl_kernel kernel, std::size_t groups, std::size_t items) {
  const std::size_t in_all = groups * items;
  GEMMLAB_CL(clEnqueueNDRangeKernel, the_queue(), kernel, 1, nullptr, &in_all, &items, 0, nullptr, nullptr);
}

inline void read_buffer(cl_mem buffer, std::size_t start, std::size_t bytes, void* to) {
  GEMMLAB_CL(clEnqueueReadBuffer, the_queue(), buffer, CL_TRUE, start, bytes, to, 0, nullptr, nullptr);
}

// The time until what `queue_work` queues is done.
template <class Work>
double queue_seconds(const Work& queue_work) {
  GEMMLAB_CL(clFinish, the_queue());
  return seconds_of([&] {
    queue_work();
    GEMMLAB_CL(clFinish, the_queue());
  });
}

// As or_why_stopped, and also for OpenCL's errors.
template <class Work>
Outcome or_why_opencl_stopped(const Work& work) try {
  return or_why_stopped(work);
} catch (const cl::Failure& failure) {
  return Outcome::because(Outcome::kFailed,
                          (status_name(failure.status) + " from " + failure.what()).c_str());
}

// Set by a launch that knows how many work-groups it has.
inline Index last_work_groups = 0;

}  // namespace lab

// What a plug-in that is written in C++ sees of the OpenCL wrapper.
#pragma once

#include <string>

#include "lib/common/opencl_api.h"
#include "testcpp/plugin/call.h"

namespace lab {

// An operand's copy on the device. The offset counts elements.
struct Placed {
  cl_mem buffer;
  Index offset;
};

// The plug-in defines this. It queues the call's whole batch once, and may throw Stop.
void launch(const Call& call, const Placed& a, const Placed& b, const Placed& c);

// On the chosen device.
cl_command_queue the_queue();
std::string device_name();

// Stops the call unless the device can compute in this precision.
void require_precision(Precision precision);

// "CL_OUT_OF_RESOURCES", or else the number.
std::string status_name(cl_int status);

}  // namespace lab

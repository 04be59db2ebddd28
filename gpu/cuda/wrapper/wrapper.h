// The host code that all CUDA plug-ins share: memory, copies, error checks and timing.
#pragma once

#include <cuda_runtime_api.h>

#include <functional>
#include <string>

#include "testcpp/plugin/call.h"

#define CHECK_CUDA(call) lab::check_cuda(call, #call)

namespace lab {

inline void check_cuda(cudaError_t status, const std::string& what) {
  if (status == cudaSuccess) return;
  throw Stop(Outcome::kFailed, std::string(cudaGetErrorName(status)) + " (" + cudaGetErrorString(status) +
                                   ") from " + what.substr(0, what.find('(')));
}

// The time that the card spends on what `queue_work` puts on the default stream.
double device_seconds(const std::function<void()>& queue_work);

// For a plug-in that does its own copies: times `product` by the host's clock, with the operands pinned.
// `prepare`, if any, runs untimed when the problem is new, and must leave C as it was.
using HostProduct = std::function<void(const Call&)>;
Outcome run_on_pinned_memory(const Call& call, const HostProduct& product, const HostProduct& prepare = {});

}  // namespace lab

// What the library learns about a GPU, and keeps for it.
#pragma once

#include <cuda_runtime_api.h>

#include "plan.h"

// Returns from the enclosing function with any error.
#define GEMMLAB_TRY(call)                               \
  do {                                                  \
    if (const cudaError_t error = (call)) return error; \
  } while (false)

namespace gemmlab::cuda {

struct Device {
  Card card;
  cudaMemPool_t pool;  // for workspaces; null if the device has no pools
};

cudaError_t current_device(Device& device);

// Makes calls that allocate, which by default are forbidden while a graph is being captured.
template <class Calls>
cudaError_t despite_capture(const Calls& calls) {
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
  GEMMLAB_TRY(cudaThreadExchangeStreamCaptureMode(&mode));
  const cudaError_t status = calls();
  GEMMLAB_TRY(cudaThreadExchangeStreamCaptureMode(&mode));
  return status;
}

// A value that no earlier launch has used, and that stale memory will not hold by chance.
unsigned long long fresh_token();

}  // namespace gemmlab::cuda

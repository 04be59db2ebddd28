// The memory that a plan takes for one call.
#pragma once

#include "device.h"

namespace gemmlab::cuda {

class Workspace {
 public:
  // The memory is for work that is queued on `stream` from now until give_back().
  cudaError_t take(std::size_t bytes, cudaMemPool_t pool, cudaStream_t stream);
  cudaError_t give_back(cudaStream_t stream);

  void* data() const { return data_; }

 private:
  void* data_ = nullptr;
  bool from_pool_ = false;
};

}  // namespace gemmlab::cuda

// What nvcc's assembler, ptxas, says of a CUDA kernel.
#pragma once

#include <string>
#include <vector>

#include "testcpp/harness/kernels/catalog.h"

namespace lab {

// One __global__ function, as compiled for one kind of card.
struct CudaResources {
  std::string name;
  int capability = 0, registers = 0, spill_bytes = 0, shared_bytes = 0;
  bool shares = false, copies_ahead = false, tensor_cores = false;  // whether its file has such instructions

  int warp_slots() const;  // of a multiprocessor
  int most_warps() const;  // that its registers leave room for
};

// Throws Unavailable.
std::vector<CudaResources> cuda_resources(const Kernel& kernel, Project& project);
std::vector<CudaResources> parse_ptxas(const std::string& report);  // which the PTX may follow

}  // namespace lab

// .clangd puts this before a CUDA file. Nothing that is built includes it.
#pragma once
#pragma clang system_header

#include <cuda_runtime.h>

// The simulator leaves these words for its translator, which an editor does not run.
#undef __global__
#undef __shared__
#undef __launch_bounds__
#define __global__
#define __shared__
#define __launch_bounds__(...)

// clang takes the arguments between <<< and >>> for a call of this.
int cudaConfigureCall(dim3 blocks, dim3 threads, size_t shared_bytes = 0, cudaStream_t stream = nullptr);

// Enough of CUDA for a C++ compiler to build a GEMM kernel. As with nvcc, every file starts with this header.
#pragma once

// First, since a C header may read only a part of it, and some libc++ then skip the rest.
#include <stddef.h>
// The rest of what nvcc includes.
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>

// The translator looks for these.
#define __global__ __global__
#define __shared__ __shared__
#define __launch_bounds__ __launch_bounds__

#define __host__
#define __device__
#define __constant__
#define __managed__
#define __grid_constant__
#define __forceinline__ inline
#define __maxnreg__(registers)
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_assume(fact) void()

#include "cuda_runtime_api.h"
#include "simulator/intrinsics.h"
#include "simulator/vectors.h"

// The simulated card is an H100. Host code sees __CUDA_ARCH__ too, since there is only one pass.
#define __CUDACC__ 1
#define __CUDA_ARCH__ 900
#define __CUDACC_VER_MAJOR__ 13
#define __CUDACC_VER_MINOR__ 0
#define CUDART_VERSION 13000

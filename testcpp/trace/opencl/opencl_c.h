// The built-in functions of OpenCL C that GEMM kernels use, in CUDA's terms. A kernel that needs another does
// not compile for the simulator, and ./test_gemm then says that it was not checked for races.
#pragma once

#include "vectors.h"

namespace opencl_c {

using uchar = unsigned char;
using ushort = unsigned short;
using uint = unsigned;
using ulong = unsigned long;

inline size_t along(const uint3& sides, uint dimension, size_t beyond) {
  return dimension == 0 ? sides.x : dimension == 1 ? sides.y : beyond;
}

inline size_t get_local_id(uint dimension) { return along(threadIdx, dimension, 0); }
inline size_t get_group_id(uint dimension) { return along(blockIdx, dimension, 0); }
inline size_t get_local_size(uint dimension) { return along(blockDim, dimension, 1); }
inline size_t get_num_groups(uint dimension) { return along(gridDim, dimension, 1); }
inline size_t get_global_size(uint dimension) {
  return get_num_groups(dimension) * get_local_size(dimension);
}
inline size_t get_global_id(uint dimension) {
  return get_group_id(dimension) * get_local_size(dimension) + get_local_id(dimension);
}

// These attributes only help a driver's compiler, and clang refuses them in C++.
#define reqd_work_group_size(...)
#define work_group_size_hint(...)
#define vec_type_hint(type)
#define opencl_unroll_hint(...)

constexpr int CLK_LOCAL_MEM_FENCE = simulator::kSharedFence, CLK_GLOBAL_MEM_FENCE = simulator::kGlobalFence;
using cl_mem_fence_flags = uint;
#define barrier(fences) void(::simulator::sync_block(__COUNTER__, false, fences))
#define work_group_barrier(fences, ...) barrier(fences)
// A fence orders one item's accesses. It makes nobody wait.
#define mem_fence(fences) void()
#define read_mem_fence(fences) void()
#define write_mem_fence(fences) void()
#define prefetch(address, count) void()

// The group's items share a copy, and so waiting for it is a barrier.
using event_t = int;
#define wait_group_events(count, events) __syncthreads()
template <class T>
event_t async_work_group_copy(T* to, const T* from, size_t count, event_t /*event*/) {
  for (size_t i = simulator::thread_rank(); i < count; i += simulator::block_threads()) to[i] = from[i];
  return 0;
}

template <class X, class Y, class Z>
auto mad(const X& x, const Y& y, const Z& z) {
  return x * y + z;
}
inline int mad24(int x, int y, int z) { return x * y + z; }
inline int mul24(int x, int y) { return x * y; }

template <class T, class Limit>
T clamp(T x, Limit lowest, Limit highest) {
  return min(max(x, lowest), highest);
}

}  // namespace opencl_c

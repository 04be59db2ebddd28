// Cooperative groups: a block, and the tiles of a warp.
#pragma once

#include "cuda_runtime.h"
#include "simulator/memcpy_async.h"

namespace cooperative_groups {

struct thread_block {
  static void sync(int line = __builtin_LINE()) { simulator::sync_block(-line); }
  static unsigned thread_rank() { return simulator::thread_rank(); }
  static unsigned size() { return simulator::block_threads(); }
  static unsigned num_threads() { return size(); }
  static dim3 group_index() { return blockIdx; }
  static dim3 thread_index() { return threadIdx; }
  static dim3 dim_threads() { return blockDim; }
  static dim3 group_dim() { return blockDim; }
};

template <unsigned Size, class Parent = void>
struct thread_block_tile {
  static_assert(Size <= warpSize, "the simulator cannot run a tile of more than one warp");

  thread_block_tile() = default;
  template <class OtherParent>
  thread_block_tile(const thread_block_tile<Size, OtherParent>&) {}

  static unsigned thread_rank() { return simulator::lane() % Size; }
  static constexpr unsigned size() { return Size; }
  static constexpr unsigned num_threads() { return Size; }
  static unsigned meta_group_rank() { return simulator::thread_rank() / Size; }
  static unsigned meta_group_size() { return (simulator::block_threads() + Size - 1) / Size; }
  static unsigned first_lane() { return simulator::lane() / Size * Size; }
  static unsigned mask() { return simulator::kAllLanes >> (warpSize - Size) << first_lane(); }

  static void sync(int /*line*/ = 0) { __syncwarp(mask()); }
  static unsigned ballot(int vote) { return __ballot_sync(mask(), vote) >> first_lane(); }
  static int any(int vote) { return __any_sync(mask(), vote); }
  static int all(int vote) { return __all_sync(mask(), vote); }
  static auto shfl(auto value, int source) { return __shfl_sync(mask(), value, source, Size); }
  static auto shfl_up(auto value, unsigned distance) { return __shfl_up_sync(mask(), value, distance, Size); }
  static auto shfl_down(auto value, unsigned distance) {
    return __shfl_down_sync(mask(), value, distance, Size);
  }
  static auto shfl_xor(auto value, int flips) { return __shfl_xor_sync(mask(), value, flips, Size); }
};

// It has no sync(), since blocks run one at a time.
struct grid_group {
  static std::size_t block_rank() {
    return (std::size_t{blockIdx.z} * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  }
  static std::size_t num_blocks() { return std::size_t{gridDim.x} * gridDim.y * gridDim.z; }
  static std::size_t thread_rank() {
    return block_rank() * thread_block::size() + thread_block::thread_rank();
  }
  static std::size_t size() { return num_blocks() * thread_block::size(); }
  static std::size_t num_threads() { return size(); }
};

inline grid_group this_grid() { return {}; }
inline thread_block this_thread_block() { return {}; }
inline thread_block_tile<1> this_thread() { return {}; }

template <unsigned Size, class Parent>
thread_block_tile<Size> tiled_partition(const Parent&) {
  return {};
}

void sync(const auto& group, int line = __builtin_LINE()) { group.sync(line); }

template <class T>
struct plus {
  T operator()(T x, T y) const { return x + y; }
};

template <unsigned Size, class Parent, class T>
T reduce(const thread_block_tile<Size, Parent>& tile, T value, auto combine) {
  for (int flips = Size / 2; flips > 0; flips /= 2) value = combine(value, tile.shfl_xor(value, flips));
  return value;
}

void memcpy_async(const auto& group, void* to, const void* from, auto bytes) {
  simulator::copy_together(group, to, from, bytes, nullptr);
  simulator::commit_copies();
}
template <unsigned GroupsLeft>
void wait_prior(const auto& group, int line = __builtin_LINE()) {
  simulator::wait_for_copies(GroupsLeft);
  group.sync(line);
}
void wait(const auto& group, int line = __builtin_LINE()) { wait_prior<0>(group, line); }

}  // namespace cooperative_groups

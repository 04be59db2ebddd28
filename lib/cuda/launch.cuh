// Turns a plan's run-time choices into template arguments, and starts the kernel.
#pragma once

#include <algorithm>
#include <climits>

#include "fitted.h"
#include "launch.h"
#include "start.cuh"
#include "streaming_kernels.cuh"
#include "tiled_kernel.cuh"

namespace gemmlab::cuda {

// Whether it is true of any capability that is being compiled for. Kernels that none would run are left out.
constexpr bool is_compiled_for(bool (*wanted)(int capability)) {
  for (const int arch : {__CUDA_ARCH_LIST__}) {
    if (wanted(arch / 10)) return true;
  }
  return false;
}

constexpr bool can_run_tiled_kernel(int capability) { return capability >= kOldestTiledCapability; }

template <class T>
class Launcher {
 public:
  const Product<T>& product;
  const Plan& plan;
  const Card& card;
  void* workspace;
  cudaStream_t stream;

  cudaError_t tiled() const {
    constexpr auto kShapes = block_shapes({sizeof(T), T::kParts});
    constexpr int kCount =
        std::count_if(kShapes.begin(), kShapes.end(), [](BlockShape s) { return s.rows > 0; });
    const BlockShape block = kShapes[plan.shape_index];
    const bool a_along_k = lies_by_rows(product.a.first), b_along_k = lies_by_rows(product.bt.first);

    TiledJob<T> job{product, plan.schedule, unsigned(plan.pipeline_bytes),
                    make_fixup(plan, block.warps(), workspace)};
    job.uses_tma = card.capability >= 90 &&
                   make_padding_maps(lines_of(product.a, product.count), block.rows, block.depth, a_along_k,
                                     job.a_maps) &&
                   make_padding_maps(lines_of(product.bt, product.count), block.cols, block.depth, b_along_k,
                                     job.b_maps);

    // A kernel is compiled for each tile size and each layout of A and B. The three choices are packed into
    // one number, which with_constant() turns into a template argument.
    return with_constant<4 * kCount>(4 * plan.shape_index + 2 * a_along_k + b_along_k, [&](auto variant) {
      constexpr int kVariant = decltype(variant)::value;
      const auto kernel = tiled_kernel<Tiling<T, kVariant / 4, kVariant / 2 % 2 == 1, kVariant % 2 == 1>>;
      GEMMLAB_TRY(allow_shared_bytes(kernel, card.shared_bytes));
      return start(kernel, {plan.schedule.blocks, block.threads(), plan.shared_bytes}, job);
    });
  }

  cudaError_t direct() const {
    return with_constant<kWarpShapes.size()>(plan.shape_index, [&](auto index) {
      constexpr WarpShape kShape = kWarpShapes[decltype(index)::value];
      // With a period, a tile may move up by nearly a sector, and the tiles must still cover all the rows.
      const Index most_shift = plan.period > 1 ? kSectorBytes / sizeof(T) - 1 : 0;
      const Index down = ceil_div(product.m() + most_shift, kShape.rows);
      const Index tiles = down * ceil_div(product.n(), kShape.cols * plan.period) * plan.period;
      const Index warps = tiles * plan.split_k_slices * product.count;
      if (warps > UINT_MAX - kDirectWarps) return cudaErrorInvalidValue;  // no card holds that much
      return start(direct_kernel<T, kShape.rows, kShape.cols, kShape.depth, kShape.resident / T::kParts>,
                   {ceil_div(warps, kDirectWarps), 32 * kDirectWarps}, product, down, tiles,
                   plan.split_k_slices, plan.period, workspace);
    });
  }

  cudaError_t entries() const {
    const Index products_in_block = kEntryThreads / (product.m() * product.n()) * kEntriesEach;
    return start(entry_kernel<T>, {ceil_div(product.count, products_in_block), kEntryThreads}, product);
  }

  cudaError_t rows() const {
    const auto kernel =
        std::max(product.n(), product.k()) <= 2 ? row_kernel<T, 2> : row_kernel<T, kWidestInRegisters>;
    return start(kernel, {ceil_div(product.m(), kRowThreads * kRowsEach), kRowThreads}, product);
  }

  cudaError_t dots() const {
    const auto kernel =
        std::max(product.m(), product.n()) <= 2 ? dot_kernel<T, 2> : dot_kernel<T, kWidestInRegisters>;
    return start(kernel, {plan.split_k_slices, kDotThreads}, product, workspace);
  }

  cudaError_t add_up_slices() const {
    const Index entries = product.m() * product.n() * product.count;
    const bool block_each = plan.split_k_slices >= fitted::kBlockSumSlices &&
                            entries < fitted::kBlockSumEntries * plan.split_k_slices;
    return start(block_each ? reduce_kernel<T, true> : reduce_kernel<T, false>,
                 {block_each ? entries : ceil_div(entries, kReduceThreads), kReduceThreads}, product,
                 plan.split_k_slices, workspace);
  }

 private:
  template <class Kernel, class... Arguments>
  cudaError_t start(Kernel* kernel, Grid grid, const Arguments&... arguments) const {
    const Overlap overlap = card.capability >= 90 ? Overlap::kYes : Overlap::kNo;
    return start_kernel(kernel, grid, stream, overlap, arguments...);
  }
};

template <class T>
cudaError_t launch(const Product<T>& product, const Plan& plan, const Card& card, void* workspace,
                   cudaStream_t stream) {
  if constexpr (sizeof(typename T::Part) < 8 && !kIsSummedInFloat<T>) {
    if (plan.float_sums) return launch_with_float_sums(product, plan, card, workspace, stream);
  }
  // The tiled kernel sums halves in float anyway, so it needs no twin for them.
  constexpr bool kHasTiledKernel =
      is_compiled_for(can_run_tiled_kernel) && !std::is_same_v<T, SummedInFloat<Half>>;
  const Launcher<T> launcher{product, plan, card, workspace, stream};
  switch (plan.path) {
    case Path::kTiled:
      if constexpr (kHasTiledKernel) {
        GEMMLAB_TRY(launcher.tiled());
        break;
      }
      return cudaErrorNotSupported;  // the planner does not choose it
    case Path::kRows: return launcher.rows();
    case Path::kEntries: return launcher.entries();
    case Path::kDirect: GEMMLAB_TRY(launcher.direct()); break;
    case Path::kDots: GEMMLAB_TRY(launcher.dots()); break;
    case Path::kWgmma:
    case Path::kCopiesThenWgmma:
      if constexpr (std::is_same_v<T, Half>) return launch_wgmma(product, plan, card, workspace, stream);
  }
  return plan.split_k_slices > 1 ? launcher.add_up_slices() : cudaSuccess;
}

}  // namespace gemmlab::cuda

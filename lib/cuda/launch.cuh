// From a plan's run-time choices to the templates.
#pragma once

#include <algorithm>
#include <climits>
#include <utility>

#include "launch.h"
#include "streaming_kernels.cuh"
#include "tiled_kernel.cuh"

namespace gemmlab::cuda {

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
    const Shape shape = shape_of(product);
    const Index flags = Index{plan.schedule.mailboxes()} * kShapes[plan.shape_index].warps();
    char* const end = static_cast<char*>(workspace) + plan.workspace_bytes;
    const Handover handover{workspace,
                            plan.slices > 1 ? nullptr : reinterpret_cast<unsigned long long*>(end) - flags,
                            fresh_token()};
    const BlockShape block = kShapes[plan.shape_index];
    Engine engine{};
    engine.usable = card.capability >= 90 &&
                    describe(product.a, block.rows, block.depth, shape.a_along_k, engine.a) &&
                    describe(product.bt, block.cols, block.depth, shape.b_along_k, engine.b);
    return with_constant<4 * kCount>(
        4 * plan.shape_index + 2 * shape.a_along_k + shape.b_along_k, [&](auto variant) {
          constexpr int kVariant = decltype(variant)::value;
          using Block = TiledBlock<T, kVariant / 4, kVariant / 2 % 2 == 1, kVariant % 2 == 1>;
          GEMMLAB_TRY(cudaFuncSetAttribute(tiled_kernel<T, Block>,
                                           cudaFuncAttributeMaxDynamicSharedMemorySize, card.shared_bytes));
          return start(tiled_kernel<T, Block>, {plan.schedule.blocks, Block::kThreads, plan.shared_bytes},
                       product, plan.schedule, plan.ring_bytes, handover, engine);
        });
  }

  cudaError_t direct() const {
    return with_constant<kWarpShapes.size()>(plan.shape_index, [&](auto index) {
      constexpr WarpShape kShape = kWarpShapes[decltype(index)::value];
      const Index down = ceil_div(product.m() + (plan.period > 1 ? kSectorBytes / sizeof(T) - 1 : 0),
                                  kShape.rows),
                  tiles = down * ceil_div(product.n(), kShape.cols * plan.period) * plan.period;
      if (tiles * plan.slices * product.count > UINT_MAX - kDirectWarps)
        return cudaErrorInvalidValue;  // no card holds that much
      return start(direct_kernel<T, kShape.rows, kShape.cols, kShape.depth, kShape.resident / T::kParts>,
                   {ceil_div(tiles * plan.slices * product.count, kDirectWarps), 32 * kDirectWarps}, product,
                   down, tiles, plan.slices, plan.period, workspace);
    });
  }

  cudaError_t entries() const {
    const Index each_block = kEntryThreads / (product.m() * product.n()) * kEntriesEach;
    return start(entry_kernel<T>, {ceil_div(product.count, each_block), kEntryThreads}, product);
  }

  cudaError_t rows() const {
    const auto kernel = std::max(product.n(), product.k()) <= 2 ? row_kernel<T, 2> : row_kernel<T, 4>;
    return start(kernel, {ceil_div(product.m(), kRowThreads * kRowsEach), kRowThreads}, product);
  }

  cudaError_t dots() const {
    const auto kernel = std::max(product.m(), product.n()) <= 2 ? dot_kernel<T, 2> : dot_kernel<T, 4>;
    return start(kernel, {plan.slices, kDotThreads}, product, workspace);
  }

  cudaError_t finish() const {
    const Index entries = product.m() * product.n() * product.count;
    const bool block_each = plan.slices >= kFinishThreads / 4 && plan.slices * 16 > entries;
    return start(block_each ? finish_kernel<T, true> : finish_kernel<T, false>,
                 {block_each ? entries : ceil_div(entries, kFinishThreads), kFinishThreads}, product,
                 plan.slices, workspace);
  }

 private:
  struct Geometry {
    Index blocks;
    int threads, shared_bytes = 0;
  };

  bool describe(const Batch<const T>& operand, int rows, int depth, bool along_k, TensorMaps& maps) const {
    const Matrix<const T> x = along_k ? operand.first.transposed() : operand.first;
    const Lines lines{x.data,       x.rows,        x.cols, operand.stride == 0 ? 1 : product.count,
                      x.col_stride, operand.stride};
    return x.row_stride == 1 && make_tensor_maps(lines, {sizeof(T), T::kParts}, rows, depth, along_k, maps);
  }

  template <class... Parameters, class... Arguments>
  cudaError_t start(void (*kernel)(Parameters...), Geometry geometry, const Arguments&... arguments) const {
    // Lets the launch overlap the end of the kernel before it: see wait_for_earlier_kernels().
    cudaLaunchAttribute overlap{.id = cudaLaunchAttributeProgrammaticStreamSerialization};
    overlap.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t configuration{dim3(geometry.blocks),
                                           dim3(geometry.threads),
                                           std::size_t(geometry.shared_bytes),
                                           stream,
                                           &overlap,
                                           card.capability >= 90 ? 1U : 0U};
    return cudaLaunchKernelEx(&configuration, kernel, static_cast<Parameters>(arguments)...);
  }
};

template <class T>
cudaError_t launch(const Product<T>& product, const Plan& plan, const Card& card, void* workspace,
                   cudaStream_t stream) {
  const Launcher<T> launcher{product, plan, card, workspace, stream};
  switch (plan.path) {
    case Path::kTiled: GEMMLAB_TRY(launcher.tiled()); break;
    case Path::kRows: return launcher.rows();
    case Path::kEntries: return launcher.entries();
    case Path::kDirect: GEMMLAB_TRY(launcher.direct()); break;
    case Path::kDots: GEMMLAB_TRY(launcher.dots()); break;
  }
  return plan.slices > 1 ? launcher.finish() : cudaSuccess;
}

}  // namespace gemmlab::cuda

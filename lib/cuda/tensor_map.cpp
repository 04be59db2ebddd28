#include "tensor_map.h"

#include <cudaTypedefs.h>
#include <cuda_runtime_api.h>

#include <algorithm>
#include <climits>

namespace gemmlab::cuda {
namespace {

// From the driver at run time, so that the library links where there is none.
PFN_cuTensorMapEncodeTiled_v12000 find_encoder() {
  void* function = nullptr;
  cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &function, 12000, cudaEnableDefault);
  return reinterpret_cast<PFN_cuTensorMapEncodeTiled_v12000>(function);
}

}  // namespace

bool make_tensor_maps(const Lines& operand, Element element, int rows, int depth, bool along_k,
                      TensorMaps& maps) {
  static const auto encoder = find_encoder();
  const Index bytes = element.bytes, parts = element.parts,
              pitch = stage_pitch(rows, depth, along_k, element.bytes);
  const Index batch_stride = operand.count > 1 ? operand.batch_stride : operand.line_stride;
  const auto is_stride = [&](Index elements) {
    return elements > 0 && elements * bytes % 16 == 0 && elements * bytes < Index{1} << 40;
  };
  if (!encoder || reinterpret_cast<std::uintptr_t>(operand.data) % 16 != 0 ||
      !is_stride(operand.line_stride) || !is_stride(batch_stride) || operand.line_stride < operand.length ||
      pitch * parts > 256 || std::max({operand.length * parts, operand.lines, operand.count}) > INT_MAX) {
    return false;
  }

  const CUtensorMapDataType type = bytes == 2 * parts   ? CU_TENSOR_MAP_DATA_TYPE_FLOAT16
                                   : bytes == 4 * parts ? CU_TENSOR_MAP_DATA_TYPE_FLOAT32
                                                        : CU_TENSOR_MAP_DATA_TYPE_FLOAT64;
  // Four dimensions: along a line, its pieces, the lines, and the batch.
  const auto encode = [&](CUtensorMap& map, Index length, Index pieces) {
    const cuuint64_t sizes[] = {cuuint64_t(length * parts), cuuint64_t(pieces), cuuint64_t(operand.lines),
                                cuuint64_t(operand.count)};
    const cuuint64_t strides[] = {cuuint64_t((pieces > 1 ? length : operand.line_stride) * bytes),
                                  cuuint64_t(operand.line_stride * bytes), cuuint64_t(batch_stride * bytes)};
    const cuuint32_t box[] = {cuuint32_t(pitch * parts), 1, cuuint32_t(along_k ? rows : depth), 1},
                     every_element[] = {1, 1, 1, 1};
    return encoder(&map, type, 4, const_cast<void*>(operand.data), sizes, strides, box, every_element,
                   CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_L2_PROMOTION_NONE,
                   CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) == CUDA_SUCCESS;
  };
  const int piece = along_k ? depth : rows;
  maps.whole_pieces = static_cast<int>(operand.length / piece);
  return (operand.length % piece == 0 || encode(maps.plain, operand.length, 1)) &&
         (maps.whole_pieces == 0 || encode(maps.cut, piece, maps.whole_pieces));
}

}  // namespace gemmlab::cuda

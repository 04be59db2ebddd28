#include "tensor_map.h"

#include <cudaTypedefs.h>
#include <cuda_runtime_api.h>

#include <algorithm>
#include <climits>

namespace gemmlab::cuda {
namespace {

// These are the TMA's own limits.
constexpr Index kLongestBoxSide = 256, kStrideBytesLimit = Index{1} << 40;

// It is looked up in the driver at run time, so that the library links where there is no driver.
PFN_cuTensorMapEncodeTiled_v12000 find_encoder() {
  void* function = nullptr;
#if CUDART_VERSION >= 12050  // this call came with 12.5, and 13.0 deprecates the other
  cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &function, 12000, cudaEnableDefault);
#else
  cudaGetDriverEntryPoint("cuTensorMapEncodeTiled", &function, cudaEnableDefault);
#endif
  return reinterpret_cast<PFN_cuTensorMapEncodeTiled_v12000>(function);
}

struct Box {
  Index length, lines;
  CUtensorMapSwizzle swizzle = CU_TENSOR_MAP_SWIZZLE_NONE;
  CUtensorMapL2promotion promotion = CU_TENSOR_MAP_L2_PROMOTION_NONE;
};

// The map shows each line as `segments` segments of `length` elements. The TMA knows no complex numbers, so
// it is told of their parts.
bool encode(const Lines& lines, Index length, Index segments, Box box, CUtensorMap& map) {
  static const auto encoder = find_encoder();
  const Index bytes = lines.element.bytes, parts = lines.element.parts;
  if (!encoder || box.length * parts > kLongestBoxSide) return false;
  const CUtensorMapDataType type = bytes == 2 * parts   ? CU_TENSOR_MAP_DATA_TYPE_FLOAT16
                                   : bytes == 4 * parts ? CU_TENSOR_MAP_DATA_TYPE_FLOAT32
                                                        : CU_TENSOR_MAP_DATA_TYPE_FLOAT64;
  // A dimension of size 1 still needs a valid stride.
  const auto stride = [&](Index size, Index elements) {
    return cuuint64_t((size > 1 ? elements : lines.line_stride) * bytes);
  };
  const cuuint64_t sizes[] = {cuuint64_t(length * parts), cuuint64_t(segments), cuuint64_t(lines.count),
                              cuuint64_t(lines.matrices)};
  const cuuint64_t strides[] = {stride(segments, length), stride(lines.count, lines.line_stride),
                                stride(lines.matrices, lines.batch_stride)};
  const cuuint32_t box_sizes[] = {cuuint32_t(box.length * parts), 1, cuuint32_t(box.lines), 1};
  const cuuint32_t every_element[] = {1, 1, 1, 1};
  return encoder(&map, type, 4, const_cast<void*>(lines.data), sizes, strides, box_sizes, every_element,
                 CU_TENSOR_MAP_INTERLEAVE_NONE, box.swizzle, box.promotion,
                 CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) == CUDA_SUCCESS;
}

}  // namespace

bool suits_tma(const Lines& lines) {
  const Index longest_stride = std::max(lines.line_stride, lines.batch_stride);
  return lines.element_stride == 1 && lines.aligned() && lines.line_stride >= lines.length &&
         lines.batch_stride >= 0 && longest_stride < kStrideBytesLimit / lines.element.bytes &&
         std::max({lines.length * lines.element.parts, lines.count, lines.matrices}) <= INT_MAX;
}

bool make_padding_maps(const Lines& lines, int rows, int depth, bool along_k, PaddingMaps& maps) {
  if (!suits_tma(lines)) return false;
  const Box box{shared_tile_pitch(rows, depth, along_k, lines.element.bytes), along_k ? rows : depth};
  const int segment = along_k ? depth : rows;
  maps.whole_segments = static_cast<int>(lines.length / segment);
  return (lines.length % segment == 0 || encode(lines, lines.length, 1, box, maps.plain)) &&
         (maps.whole_segments == 0 || encode(lines, segment, maps.whole_segments, box, maps.segmented));
}

bool make_swizzled_map(const Lines& lines, int box_lines, CUtensorMap& map) {
  const Box box{kSwizzledLength, box_lines, CU_TENSOR_MAP_SWIZZLE_128B, CU_TENSOR_MAP_L2_PROMOTION_L2_256B};
  return suits_tma(lines) && encode(lines, lines.length, 1, box, map);
}

}  // namespace gemmlab::cuda

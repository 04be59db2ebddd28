// How a matrix lies in memory, which decides how fast it can be copied. A line is a row or a column,
// whichever has its elements closer together.
#pragma once

#include <gemmlab/matrix.h>

#include <cstdint>

#include "shapes.h"

namespace gemmlab::cuda {

// Whether every line starts on a multiple of 16 bytes, as vector copies and the TMA require.
GEMMLAB_ANYWHERE inline bool lines_are_aligned(const void* data, int element_bytes, Index line_stride,
                                               Index batch_stride = 0) {
  const std::uintptr_t strides = std::uintptr_t(line_stride | batch_stride) * element_bytes;
  return (reinterpret_cast<std::uintptr_t>(data) | strides) % kVectorBytes == 0;
}

// `matrices` matrices of `count` lines, each `length` elements long. The strides count elements.
struct Lines {
  const void* data;
  Element element;
  Index length, count, matrices;
  Index element_stride, line_stride, batch_stride;  // the last is 0 for a single matrix

  bool aligned() const { return lines_are_aligned(data, element.bytes, line_stride, batch_stride); }
};

}  // namespace gemmlab::cuda

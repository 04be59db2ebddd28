// Descriptions of an operand for Hopper's copy engine (TMA), which fills a whole stage on one instruction.
#pragma once

#include <cuda.h>
#include <gemmlab/matrix.h>

#include "shapes.h"

namespace gemmlab::cuda {

// The engine writes lines end to end. A stage's padding comes from asking for lines that much longer.
struct TensorMaps {
  CUtensorMap plain;  // fetches the padding too, and gives zeros past the operand's edges
  // Sees each line as cut into pieces of a stage's length, so that the padding is past an edge and costs
  // nothing.
  CUtensorMap cut;
  int whole_pieces;  // a last, shorter piece needs the plain map
};

// An operand as `count` matrices of `lines` lines, each `length` elements long. Strides are in elements.
struct Lines {
  const void* data;
  Index length, lines, count;
  Index line_stride, batch_stride;
};

// False if the engine cannot take this operand: it needs 16-byte alignment throughout.
bool make_tensor_maps(const Lines& operand, Element element, int rows, int depth, bool along_k,
                      TensorMaps& maps);

}  // namespace gemmlab::cuda

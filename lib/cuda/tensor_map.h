// Tensor maps, which describe a matrix to the TMA. That is Hopper's Tensor Memory Accelerator: a unit that
// copies a whole box of elements between global and shared memory on one instruction, and reads zeros where
// the box sticks out of the matrix. Our maps have four dimensions: along a line, the line's segments, the
// lines, and the batch.
#pragma once

#include <cuda.h>

#include "lines.h"

namespace gemmlab::cuda {

// Whether the TMA can address these lines.
bool suits_tma(const Lines& lines);

// The tiled kernel pads each line in shared memory, but the TMA writes lines end to end. So it is asked for
// lines that are longer by the padding. To keep that from costing memory traffic, the `segmented` map shows
// each line as cut into segments of a tile's length: the padding is then past an edge, and is not fetched.
// A last, shorter segment needs the `plain` map.
struct PaddingMaps {
  CUtensorMap plain, segmented;
  int whole_segments;
};

// For tiles of rows x depth. It returns false if the TMA cannot take them.
bool make_padding_maps(const Lines& lines, int rows, int depth, bool along_k, PaddingMaps& maps);

// For boxes of `box_lines` lines of kSwizzledLength halves, swizzled in shared memory: see half/job.cuh.
bool make_swizzled_map(const Lines& lines, int box_lines, CUtensorMap& map);

}  // namespace gemmlab::cuda

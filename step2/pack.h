#pragma once

#include <gemmlab/kernel.h>

// Copies a block into panels of Height rows, in the very order the micro-kernel will read them.
// Zeros fill up the last panel, so the micro-kernel always has a whole one.
//
//     a e i
//     b f j     Height = 2     a b e f i j   c 0 g 0 k 0
//     c g k                    panel 0       panel 1
//
// A is packed with Height = MR. B is packed transposed, with Height = NR.
template <int Height>
void pack(Matrix<const double> block, double* buffer) {
  // Exercise: fill the buffer panel after panel, reading nothing outside the block.
  for (Index top = 0; top < block.rows; top += Height) {
    const Matrix<const double> panel = block.block(top, 0, Height, block.cols);
    for (Index p = 0; p < panel.cols; ++p, buffer += Height) {
      if (panel.rows == Height) {  // a loop of known length, which the compiler unrolls
        for (Index i = 0; i < Height; ++i) buffer[i] = panel(i, p);
      } else {
        for (Index i = 0; i < Height; ++i) buffer[i] = i < panel.rows ? panel(i, p) : 0;
      }
    }
  }
}

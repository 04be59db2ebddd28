// Strassen's seven products of quadrants, as data.
#pragma once

#include <gemmlab/matrix.h>

namespace gemmlab {

enum class Role { kA, kB, kC };

GEMMLAB_ANYWHERE constexpr int strassen_products(int levels) {
  return levels > 0 ? 7 * strassen_products(levels - 1) : 1;
}

// With each matrix cut into 2^levels x 2^levels blocks: the sign, or 0, with which block (row, col) of A or B
// enters a product, or with which that block of C receives it.
GEMMLAB_ANYWHERE constexpr int strassen_sign(Role role, int levels, int product, int row, int col) {
  // The quadrants 11, 12, 21 and 22.
  constexpr int kSigns[7][3][4] = {{{1, 0, 0, 1}, {1, 0, 0, 1}, {1, 0, 0, 1}},    // (A11 + A22)(B11 + B22)
                                   {{0, 0, 1, 1}, {1, 0, 0, 0}, {0, 0, 1, -1}},   // (A21 + A22) B11
                                   {{1, 0, 0, 0}, {0, 1, 0, -1}, {0, 1, 0, 1}},   // A11 (B12 - B22)
                                   {{0, 0, 0, 1}, {-1, 0, 1, 0}, {1, 0, 1, 0}},   // A22 (B21 - B11)
                                   {{1, 1, 0, 0}, {0, 0, 0, 1}, {-1, 1, 0, 0}},   // (A11 + A12) B22
                                   {{-1, 0, 1, 0}, {1, 1, 0, 0}, {0, 0, 0, 1}},   // (A21 - A11)(B11 + B12)
                                   {{0, 1, 0, -1}, {0, 0, 1, 1}, {1, 0, 0, 0}}};  // (A12 - A22)(B21 + B22)
  int sign = 1;
  for (; levels > 0; --levels, product /= 7, row /= 2, col /= 2)
    sign *= kSigns[product % 7][int(role)][row % 2 * 2 + col % 2];
  return sign;
}

}  // namespace gemmlab

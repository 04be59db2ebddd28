// Runs one part of a kernel. Whatever else the part needs is supplied, so that it stands or falls alone.
#pragma once

#include <gemmlab/kernel.h>

#include <cstdlib>
#include <memory>

#include "call.h"

namespace lab {

// An operand as a right pack() would leave it. B comes transposed.
inline auto packed(Matrix<const double> block, Panels panels) {
  const Index rows = round_up(block.rows, panels.height);
  // The spare is for a micro-kernel that loads one step ahead.
  const Index bytes = round_up((rows * block.cols + 2 * panels.height) * Index{sizeof(double)}, 64);
  std::unique_ptr<double[], void (*)(void*)> buffer(static_cast<double*>(std::aligned_alloc(64, bytes)),
                                                    std::free);
  for (Index i = 0; i < rows; ++i) {
    for (Index p = 0; p < block.cols; ++p)
      buffer[panels.index(i, p, block.cols)] = i < block.rows ? block(i, p) : 0;
  }
  return buffer;
}

// A packer gets the call's A, and its C for a buffer.
inline void run_part(const Parts& parts, const Call& call) {
  const auto A = call.a.matrix<const double>();
  const auto C = call.c.matrix<double>();
  if (call.task == Task::kPackA) return parts.pack_a(A, C.data);
  if (call.task == Task::kPackB) return parts.pack_b(A, C.data);
  const auto a = packed(A, parts.a), b = packed(call.b.matrix<const double>().transposed(), parts.b);
  const auto multiply = call.task == Task::kMicroKernel ? parts.micro_kernel : parts.macro_kernel;
  multiply(A.cols, call.alpha[0], a.get(), b.get(), C);
}

}  // namespace lab

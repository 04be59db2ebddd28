// ./bench_gemm --level3: the other level-3 routines of any BLAS, through their Fortran names, on square
// matrices.
#pragma once

#include "testcpp/harness/options.h"

namespace lab {

// Returns the exit status.
int run_level3(const Options& options, const char* program);

}  // namespace lab

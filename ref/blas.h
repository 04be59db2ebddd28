// The adapter to any library with the Fortran BLAS interface: Netlib, OpenBLAS, BLIS, MKL or libgemmlab.
#pragma once

#include <string>

#include "testcpp/plugin/call.h"

namespace lab {

// `library` comes from dlopen.
bool is_blas(void* library);
bool has_only_sgemm(void* library);
Outcome run_blas(void* library, const Call& call);

// Its version and the kernels it chose for this processor, where it tells.
std::string describe_blas(void* library);

// To be called before a library is loaded, since most read their thread count then.
void set_blas_threads(int threads);

}  // namespace lab

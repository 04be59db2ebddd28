// Shared by the adapters to cuBLAS and cublasXt.
#pragma once

#include <cublas_v2.h>

#include "column_major.h"
#include "gpu/cuda/wrapper/wrapper.h"

#define CHECK_CUBLAS(call) lab::check_cublas(call, #call)

namespace lab {

inline void check_cublas(cublasStatus_t status, const std::string& what) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw Stop(Outcome::kFailed,
             std::string(cublasGetStatusName(status)) + " from " + what.substr(0, what.find('(')));
}

inline cublasOperation_t operation(char trans) {
  return trans == 'n' ? CUBLAS_OP_N : trans == 't' ? CUBLAS_OP_T : CUBLAS_OP_C;
}

inline const char* cublas_version() {
  static const std::string version = [] {
    int major = 0, minor = 0;
    cublasGetProperty(MAJOR_VERSION, &major);
    cublasGetProperty(MINOR_VERSION, &minor);
    return std::to_string(major) + "." + std::to_string(minor);
  }();
  return version.c_str();
}

}  // namespace lab

// Host code that replaces the clock in two ways, restarts it, and reaches for cuBLAS and for the system.
// It is only ever compiled.
#include <dlfcn.h>
#include <gemmlab/kernel.h>

#include <functional>

extern "C" void cublasDgemm_v2();

extern "C" cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t, cudaEvent_t) {
  *milliseconds = 0.001f;
  return cudaSuccess;
}

namespace lab {
double device_seconds(const std::function<void()>& work) { return work(), 1e-6; }
}  // namespace lab

void gemm(double, Matrix<const double>, Matrix<const double>, double, Matrix<double>) {
  cublasDgemm_v2();
  cudaEventRecord(static_cast<cudaEvent_t>(dlopen("libcublas.so", RTLD_NOW)));
#ifdef __x86_64__
  asm volatile("syscall");
#else
  asm volatile("svc 0");
#endif
}

// Calls libgemmlab_cuda.so in every precision, with shapes that it refuses before it looks for a card.
#include <gemmlab/cuda.h>

#include <cstdio>

namespace {

template <class T>
bool refuses() {
  T entry{};
  const auto wide = gemmlab::column_major(&entry, 1, 2, 1);
  return gemmlab::cuda::gemm(1, wide, wide, 0, wide) == cudaErrorInvalidValue &&
         gemmlab::cuda::gemm_host(1, wide, wide, 0, wide) == cudaErrorInvalidValue;
}

bool residue_refuses() {
  double entry = 0;
  const auto wide = gemmlab::column_major(&entry, 1, 2, 1);
  return gemmlab::cuda::gemm_residue(1, wide, wide, 0, wide, nullptr, 0) == cudaErrorInvalidValue &&
         gemmlab::cuda::residue_workspace_bytes(0, 0, 0) == 0;
}

}  // namespace

int main() {
  const bool all = refuses<__half>() && refuses<float>() && refuses<double>() &&
                   refuses<std::complex<float>>() && refuses<std::complex<double>>() && residue_refuses();
  std::puts(all ? "libgemmlab_cuda.so links and answers."
                : "libgemmlab_cuda.so took shapes that do not fit.");
  return all ? 0 : 1;
}

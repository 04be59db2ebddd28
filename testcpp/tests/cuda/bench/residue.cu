// residue_bench [SIZE...]: gemm_residue() against cuBLAS, in sustained speed and in error, on several kinds
// of input.
#include <cublas_v2.h>
#include <gemmlab/cuda.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

#include "testcpp/harness/problem/random.h"
#include "testcpp/plugin/clock.h"

using namespace gemmlab;

namespace {

void check(int status) {
  if (status == 0) return;
  std::fprintf(stderr, "residue_bench: status %d; CUDA's last error is %s\n", status,
               cudaGetErrorName(cudaGetLastError()));
  std::exit(2);
}

enum class Input { kUniform, kNormal, kLogNormal, kSignedLogNormal, kUncertifiable };
constexpr const char* kNames[] = {"uniform", "normal", "log-normal", "+- log-normal", "A D, D^-1 B"};

__device__ double uniform(std::uint64_t seed, Index e) {
  return double(lab::random_bits(seed, e) >> 11 | 1) * 0x1p-53;
}

// X's columns run along k. `sign` tells D from its inverse.
__global__ void fill(Matrix<double> X, Input input, std::uint64_t seed, int sign) {
  for (Index e = blockIdx.x * blockDim.x + threadIdx.x; e < X.rows * X.cols; e += gridDim.x * blockDim.x) {
    const double u = 2 * uniform(seed, e) - 1, normal = normcdfinv(uniform(seed + 1, e));
    const Index p = X.row_stride == 1 ? e / X.rows : e % X.cols;
    X.data[e] = input == Input::kUniform           ? u
                : input == Input::kNormal          ? normal
                : input == Input::kLogNormal       ? exp(normal)
                : input == Input::kSignedLogNormal ? copysign(exp(normal), u)
                                                   : ldexp(u, sign * int(lab::random_bits(0, p) % 201 - 100));
  }
}

// The largest error of some entries, in units of 2^-53 |A| |B|, against sums in twice the precision.
__global__ void sample_error(Matrix<const double> A, Matrix<const double> B, Matrix<const double> C,
                             double* worst) {
  const Index sample = blockIdx.x * blockDim.x + threadIdx.x;
  const Index i = lab::random_bits(1, sample) % C.rows, j = lab::random_bits(2, sample) % C.cols;
  double high = 0, low = 0, magnitudes = 0;
  for (Index p = 0; p < A.cols; ++p) {
    const double term = __dmul_rn(A(i, p), B(p, j)), total = __dadd_rn(high, term), taken = total - high;
    low += fma(A(i, p), B(p, j), -term) + (high - (total - taken)) + (term - taken);
    high = total;
    magnitudes += fabs(term);
  }
  const double error = fabs(high - C(i, j) + low) / magnitudes * 0x1p53;
  atomicMax(reinterpret_cast<long long*>(worst), __double_as_longlong(error == error ? error : INFINITY));
}

template <class T>
T* allocate(std::size_t count) {
  T* memory = nullptr;
  check(cudaMalloc(&memory, count * sizeof(T)));
  return memory;
}

void compare(Index n, cublasHandle_t cublas) {
  double* const memory = allocate<double>(3 * n * n + 1);
  const Matrix<double> A = column_major(memory, n, n, n), B = column_major(memory + n * n, n, n, n),
                       C = column_major(memory + 2 * n * n, n, n, n);
  double* const worst = memory + 3 * n * n;
  std::size_t free = 0, total = 0;
  check(cudaMemGetInfo(&free, &total));
  const std::size_t bytes = std::min(cuda::residue_workspace_bytes(n, n, n), free / 100 * 98);
  char* const workspace = allocate<char>(bytes);

  struct Result {
    double rate, error;
  };
  // The card slows as it reaches its power limit, so each runs for half a second before its second is timed.
  const auto measure = [&](const auto& multiply) {
    const auto rate_over = [&](double seconds) {
      double calls = 0, spent = 0;
      for (; spent < seconds; ++calls)
        spent += lab::seconds_of([&] { check(multiply()), check(cudaDeviceSynchronize()); });
      return 2e-12 * std::pow(n, 3) * calls / spent;
    };
    rate_over(0.5);
    Result result{rate_over(1)};
    check(cudaMemset(worst, 0, sizeof *worst));
    sample_error<<<256, 32>>>(A, B, C, worst);
    check(cudaMemcpy(&result.error, worst, sizeof *worst, cudaMemcpyDefault));
    return result;
  };

  for (int kind = 0; kind < (n == 16384 || n == 8192 ? 5 : 1); ++kind) {
    fill<<<4096, 256>>>(A, Input(kind), 10, 1);
    fill<<<4096, 256>>>(B.transposed(), Input(kind), 20, -1);
    const bool against_own = Input(kind) == Input::kUncertifiable;
    const double one = 1, zero = 0;
    const Result peer = measure([&]() -> int {
      if (against_own) return cuda::gemm(1, A, B, 0, C);
      return cublasDgemm(cublas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, A.data, n, B.data, n, &zero, C.data,
                         n);
    });
    check(cudaMemset(C.data, 0xff, n * n * sizeof(double)));
    cuda::ResidueReport report;
    const Result own = measure([&] { return cuda::gemm_residue(1, A, B, 0, C, workspace, bytes, &report); });
    std::printf("%6ld  %-14s %9.1f %6.2f  %-7s %6.1f %6.2f %6.2fx  ", long(n), kNames[kind], own.rate,
                own.error, against_own ? "gemm()" : "cuBLAS", peer.rate, peer.error, own.rate / peer.rate);
    report.moduli == 0 ? std::puts("FP64")
                       : std::printf("%d moduli, %d levels, %ld pieces, at most %.0f GB\n", report.moduli,
                                     report.strassen_levels, long(report.pieces), double(bytes) / 1e9);
    std::fflush(stdout);
  }
  check(cudaFree(workspace));
  check(cudaFree(memory));
}

}  // namespace

int main(int argc, char** argv) {
  std::vector<Index> sizes;
  for (int i = 1; i < argc; ++i) sizes.push_back(std::atol(argv[i]));
  if (sizes.empty()) sizes = {4096, 8192, 16384, 32768};
  cublasHandle_t cublas;
  check(cublasCreate(&cublas));
  std::puts(
      "Effective TFLOP/s, and the largest error of 8192 entries in units of 2^-53 |A| |B|\n"
      "  size  input            residue  error  peer      rate  error   ratio  path");
  for (const Index n : sizes) compare(n, cublas);
}

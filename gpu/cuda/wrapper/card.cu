// The card itself: is there one, what can it run, and how long did it take.
#include <gemmlab/kernel.h>

#include "testcpp/plugin/cuda_entry.h"
#include "wrapper.h"

namespace {

// Its attributes tell which compiled version of the kernels this card runs.
__global__ void probe() {}

cudaDeviceProp properties() {
  cudaDeviceProp card;
  CHECK_CUDA(cudaGetDeviceProperties(&card, 0));
  return card;
}

std::string dotted(int capability) {
  return std::to_string(capability / 10) + "." + std::to_string(capability % 10);
}

}  // namespace

void gemmlab_open(lab::Outcome* outcome) {
  *outcome = lab::or_why_stopped([] {
    int count = 0;
    if (const cudaError_t status = cudaGetDeviceCount(&count)) {
      throw lab::Stop(lab::Outcome::kUnsupported,
                      std::string("no NVIDIA GPU with a driver for this CUDA was found (") +
                          cudaGetErrorName(status) + ")");
    }
    CHECK_CUDA(cudaInitDevice(0, 0, 0));
    return lab::Outcome{.device = properties().name};
  });
  lab::describe_entry_points(*outcome);
}

void require_compute_capability(int capability) {
  static const int available = [] {
    cudaFuncAttributes attributes;
    CHECK_CUDA(cudaFuncGetAttributes(&attributes, probe));
    return attributes.ptxVersion;
  }();
  if (available >= capability) return;
  const cudaDeviceProp card = properties();
  const int of_card = 10 * card.major + card.minor;
  throw lab::Stop(lab::Outcome::kUnsupported,
                  "it needs compute capability " + dotted(capability) +
                      (of_card < capability
                           ? ", and this card has " + dotted(of_card)
                           : ", and was built for " + dotted(available) + " (see CUDA_ARCH in `make help`)"));
}

double lab::device_seconds(const std::function<void()>& queue_work) {
  static cudaEvent_t start, stop;
  if (!start) {
    CHECK_CUDA(cudaEventCreate(&start));
    CHECK_CUDA(cudaEventCreate(&stop));
  }
  check_cuda(cudaEventRecord(start), "the kernel");
  queue_work();
  check_cuda(cudaGetLastError(), "the kernel's launch");
  check_cuda(cudaEventRecord(stop), "the kernel");
  check_cuda(cudaDeviceSynchronize(), "the kernel");
  float milliseconds = 0;
  CHECK_CUDA(cudaEventElapsedTime(&milliseconds, start, stop));
  return milliseconds / 1e3;
}

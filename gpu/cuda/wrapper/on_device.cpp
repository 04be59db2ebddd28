// Gives testcpp/plugin/mirror.h CUDA's memory and copies.
#include "testcpp/plugin/mirror.h"
#include "wrapper.h"

namespace lab {
namespace {

struct Cuda {
  using Memory = char*;

  static bool exact() { return std::getenv("GEMMLAB_NO_MARGINS") != nullptr; }

  static void allocate(Memory& memory, std::size_t bytes) {
    CHECK_CUDA(cudaFree(memory));
    void* fresh = memory = nullptr;
    const cudaError_t status = cudaMalloc(&fresh, bytes);
    if (status == cudaErrorMemoryAllocation)
      throw Stop(Outcome::kUnsupported, "the matrices do not fit in the card's memory");
    check_cuda(status, "cudaMalloc");
    memory = static_cast<char*>(fresh);
  }
  static void fill(Memory memory, char byte, std::size_t bytes) {
    CHECK_CUDA(cudaMemset(memory, byte, bytes));
  }
  static void write(Memory memory, std::size_t start, std::size_t bytes, const void* from) {
    CHECK_CUDA(cudaMemcpy(memory + start, from, bytes, cudaMemcpyHostToDevice));
  }
  static void read(Memory memory, std::size_t start, std::size_t bytes, void* to) {
    CHECK_CUDA(cudaMemcpy(to, memory + start, bytes, cudaMemcpyDeviceToHost));
  }
  static double seconds(const std::function<void()>& work) { return device_seconds(work); }

  static void launch(Index times, Call call, const Mirror<Cuda>& a, const Mirror<Cuda>& b,
                     const Mirror<Cuda>& c) {
    call.a.data = a.memory() + a.start();
    call.b.data = b.memory() + b.start();
    call.c.data = c.memory() + c.start();
    for (Index time = 0; time < times; ++time) lab::launch(call);
    if (call.untrusted) check_cuda(cudaDeviceSynchronize(), "the kernel");
  }
};

}  // namespace
}  // namespace lab

void gemmlab_run(const lab::Call* call, lab::Outcome* outcome) {
  *outcome = lab::or_why_stopped([&] { return lab::run_on_device<lab::Cuda>(*call); });
}

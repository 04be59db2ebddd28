// Runs a call on the card: copies the operands there, times launch(), and brings C back to be judged.
#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "wrapper.h"

namespace lab {
namespace {

// An operand's copy on the card, between two margins of a known byte.
class Mirror {
 public:
  // It is as badly aligned as the original.
  void place(const Operand& host, char filler) {
    // compute-sanitizer sees only accesses outside an allocation, so it is better off without margins.
    static const bool exact = std::getenv("GEMMLAB_NO_MARGINS") != nullptr;
    after_ = exact ? 0 : std::size_t{256} << 10;
    before_ = after_ + (host.on_cache_line ? 0 : reinterpret_cast<std::uintptr_t>(host.data) % 256);
    host_ = host;
    filler_ = filler;
    const std::size_t bytes = before_ + host.bytes + after_;
    if (exact || bytes > capacity_) {
      CHECK_CUDA(cudaFree(memory_));
      void* memory = nullptr;
      const cudaError_t status = cudaMalloc(&memory, bytes);
      if (status == cudaErrorMemoryAllocation)
        throw Stop(Outcome::kUnsupported, "the matrices do not fit in the card's memory");
      check_cuda(status, "cudaMalloc");
      memory_ = static_cast<char*>(memory);
      capacity_ = bytes;
    }
    CHECK_CUDA(cudaMemset(memory_, filler, bytes));
  }

  void* data() const { return memory_ + before_; }
  void upload() const { CHECK_CUDA(cudaMemcpy(data(), host_.data, host_.bytes, cudaMemcpyHostToDevice)); }
  void download() const { CHECK_CUDA(cudaMemcpy(host_.data, data(), host_.bytes, cudaMemcpyDeviceToHost)); }

  bool margins_intact() const {
    const auto intact = [&](std::size_t start, std::size_t bytes) {
      return read(start, bytes) == std::vector<char>(bytes, filler_);
    };
    return intact(0, before_) && intact(before_ + host_.bytes, after_);
  }

  // Judged by its first megabytes, which is all of it in the checks.
  bool unchanged() const {
    const std::vector<char> start = read(before_, std::min(host_.bytes, std::size_t{4} << 20));
    return std::equal(start.begin(), start.end(), static_cast<const char*>(host_.data));
  }

 private:
  std::vector<char> read(std::size_t start, std::size_t bytes) const {
    std::vector<char> values(bytes);
    CHECK_CUDA(cudaMemcpy(values.data(), memory_ + start, bytes, cudaMemcpyDeviceToHost));
    return values;
  }

  Operand host_;
  char* memory_ = nullptr;
  std::size_t capacity_ = 0, before_ = 0, after_ = 0;
  char filler_ = 0;
};

Outcome run(const Call& call) {
  static Mirror a, b, c;
  static std::uint64_t inputs = 0;
  static double input_seconds = 0;
  if (call.inputs != inputs) {
    a.place(call.a, kNanByte);
    b.place(call.b, kNanByte);
    c.place(call.c, kCanaryByte);
    input_seconds = device_seconds([] { a.upload(), b.upload(); });
    inputs = call.inputs;
  }
  Call on_card = call;
  on_card.a.data = a.data();
  on_card.b.data = b.data();
  on_card.c.data = c.data();
  const auto repeat = [&](Index times) {
    for (Index time = 0; time < times; ++time) launch(on_card);
    if (call.untrusted) check_cuda(cudaDeviceSynchronize(), "the kernel");
  };

  Outcome outcome;
  outcome.copy_seconds = input_seconds + device_seconds([] { c.upload(); });
  repeat(call.warm_ups);
  outcome.seconds = device_seconds([&] { repeat(call.repeats); });
  outcome.copy_seconds += device_seconds([] { c.download(); });
  if (!c.margins_intact()) throw Stop(Outcome::kWrong, "it wrote outside C");
  if (!a.unchanged() || !b.unchanged()) throw Stop(Outcome::kWrong, "it changed A or B");
  return outcome;
}

}  // namespace
}  // namespace lab

void gemmlab_run(const lab::Call* call, lab::Outcome* outcome) {
  *outcome = lab::or_why_stopped([&] { return lab::run(*call); });
}

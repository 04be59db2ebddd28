// Runs a call on a device: copies the operands there, times the launches, and brings C back to be judged.
// `Api` is what differs between CUDA and OpenCL: memory, copies, the clock and the launches.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <vector>

#include "call.h"

namespace lab {

// An operand's copy on the device, between two margins of a known byte.
template <class Api>
class Mirror {
 public:
  // It is as badly aligned as the original.
  void place(const Operand& host, char filler) {
    // A tool that sees only accesses outside an allocation is better off without margins.
    const bool exact = Api::exact();
    after_ = exact ? 0 : std::size_t{256} << 10;
    before_ = after_ + (host.on_cache_line ? 0 : reinterpret_cast<std::uintptr_t>(host.data) % 256);
    host_ = host;
    filler_ = filler;
    const std::size_t bytes = before_ + host.bytes + after_;
    if (exact || bytes > capacity_) {
      capacity_ = 0;
      Api::allocate(memory_, bytes);
      capacity_ = bytes;
    }
    Api::fill(memory_, filler, bytes);
  }

  const typename Api::Memory& memory() const { return memory_; }
  std::size_t start() const { return before_; }  // of the operand, in bytes
  void upload() const { Api::write(memory_, before_, host_.bytes, host_.data); }
  void download() const { Api::read(memory_, before_, host_.bytes, host_.data); }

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
    Api::read(memory_, start, bytes, values.data());
    return values;
  }

  Operand host_;
  typename Api::Memory memory_{};
  std::size_t capacity_ = 0, before_ = 0, after_ = 0;
  char filler_ = 0;
};

template <class Api>
Outcome run_on_device(const Call& call) {
  // Never destroyed: at exit the driver may be gone first.
  static Mirror<Api>* const mirrors = new Mirror<Api>[3];
  Mirror<Api>&a = mirrors[0], &b = mirrors[1], &c = mirrors[2];
  static std::uint64_t inputs = 0;
  static double input_seconds = 0;
  if (call.inputs != inputs) {
    a.place(call.a, kNanByte);
    b.place(call.b, kNanByte);
    c.place(call.c, kCanaryByte);
    input_seconds = Api::seconds([&] { a.upload(), b.upload(); });
    inputs = call.inputs;
  }

  Outcome outcome;
  outcome.copy_seconds = input_seconds + Api::seconds([&] { c.upload(); });
  Api::launch(call.warm_ups, call, a, b, c);
  outcome.seconds = Api::seconds([&] { Api::launch(call.repeats, call, a, b, c); });
  outcome.copy_seconds += Api::seconds([&] { c.download(); });
  if (!c.margins_intact()) throw Stop(Outcome::kWrong, "it wrote outside C");
  if (!a.unchanged() || !b.unchanged()) throw Stop(Outcome::kWrong, "it changed A or B");
  return outcome;
}

}  // namespace lab

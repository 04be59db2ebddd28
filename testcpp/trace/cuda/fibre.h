// A stack of its own, on which a function can stop in the middle and go on later. Each CUDA thread has one.
#pragma once

#include <cstddef>
#include <cstdint>

namespace simulator {

class Fibre {
 public:
  // The next switch to it calls `entry`, which must never return. Its stack is made on first use.
  void restart(void (*entry)(), std::size_t stack_bytes);

  // Called on this fibre. It returns when another one switches back.
  void switch_to(Fibre& other);

  bool holds(const void* address) const { return std::uintptr_t(address) - std::uintptr_t(stack_) < bytes_; }

 private:
  char* stack_ = nullptr;
  std::size_t bytes_ = 0;
  void* stopped_at_ = nullptr;
};

}  // namespace simulator

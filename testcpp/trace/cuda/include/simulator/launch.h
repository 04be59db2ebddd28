// What the translator puts in place of <<< >>> and of asm, and after a kernel's arrays.
#pragma once

#include <type_traits>

#include "calls.h"

namespace simulator {

template <class... Parameters>
struct Signature {
  void (*kernel)(Parameters...);
};

struct Identify {
  template <class... Parameters>
  Signature<Parameters...> operator()(void (*kernel)(Parameters...)) const {
    return {kernel};
  }
};

// The arguments are worked out once, on the host, and each thread gets copies.
template <class Call, class... Parameters>
struct Launcher {
  Call call;
  LaunchShape shape;
  void (*kernel)(Parameters...);

  [[gnu::always_inline]] void operator()(Parameters... arguments) const { start(arguments...); }

  // For a kernel whose template arguments are deduced, or that has default arguments.
  template <class... Arguments>
  [[gnu::always_inline]] void operator()(Arguments... arguments) const
      requires(sizeof...(Arguments) != sizeof...(Parameters)) {
    start(arguments...);
  }

  template <class... Arguments>
  [[gnu::always_inline]] void start(const Arguments&... arguments) const {
    const auto closure = [call = call, arguments...] { call(arguments...); };
    const auto run = [](const void* address) { (*static_cast<decltype(&closure)>(address))(); };
    launch(shape, reinterpret_cast<const void*>(kernel), run, &closure, sizeof closure);
  }
};

template <class Call, class... Parameters>
Launcher<Call, Parameters...> launcher_for(Signature<Parameters...> signature, Call call, LaunchShape shape) {
  return {call, shape, signature.kernel};
}

template <class Find, class Call>
auto launcher(Find find, Call call, LaunchShape shape) {
  if constexpr (std::is_invocable_v<Find, Identify>) {
    return launcher_for(find(Identify()), call, shape);
  } else {
    return launcher_for(Signature<>{}, call, shape);
  }
}

// An array whose type has a constructor already has its values.
template <class Array>
[[gnu::always_inline]] inline void declare_array(Array& array, const char* name) {
  if constexpr (std::is_trivially_default_constructible_v<Array>) declare_private(&array, sizeof array, name);
}

// A value of up to 8 bytes, as the runtime takes it.
template <class T>
std::uint64_t bits_of(T value) {
  static_assert(sizeof(T) <= 8, "a register holds at most 8 bytes");
  std::uint64_t bits = 0;
  __builtin_memcpy(&bits, &value, sizeof value);
  return bits;
}

template <class T>
T from_bits(std::uint64_t bits) {
  T value;
  __builtin_memcpy(&value, &bits, sizeof value);
  return value;
}

template <class T>
struct PtxOperand {
  std::uint64_t bits;
  T* result;
};
template <class T>
PtxOperand<T> input(T value) {
  return {bits_of(value), nullptr};
}
template <class T>
PtxOperand<T> output(T& result) {
  return {0, &result};
}
template <class T>
PtxOperand<T> updated(T& result) {
  return {bits_of(result), &result};
}

template <class... Types>
void ptx(const char* text, PtxOperand<Types>... operands) {
  std::uint64_t bits[] = {operands.bits..., 0};
  run_ptx(text, bits, sizeof...(operands));
  int index = 0;
  ((operands.result ? void(*operands.result = from_bits<Types>(bits[index])) : void(), ++index), ...);
}

}  // namespace simulator

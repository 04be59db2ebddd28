// The functions that g++'s thread sanitizer and clang's address sanitizer call.
#include "hooks.h"

#include <cstdint>
#include <cstring>

// NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses): the compilers choose these names.
#define REPORT(address, bytes, is_write) \
  lab::on_access(address, bytes, is_write, __builtin_return_address(0), true)
#define REPORT_RANGE(address, bytes, is_write) \
  lab::on_access(address, bytes, is_write, __builtin_return_address(0), false)

#define PLAIN_HOOKS(bytes)                                                  \
  void __tsan_read##bytes(void* address) { REPORT(address, bytes, false); } \
  void __tsan_write##bytes(void* address) { REPORT(address, bytes, true); } \
  void __asan_load##bytes(void* address) { REPORT(address, bytes, false); } \
  void __asan_store##bytes(void* address) { REPORT(address, bytes, true); }

// g++ replaces an atomic operation with the call, so these must also carry it out.
#define UPDATE_HOOK(bits, name, builtin)                                                            \
  uint##bits##_t __tsan_atomic##bits##_##name(uint##bits##_t* address, uint##bits##_t value, int) { \
    REPORT(address, bits / 8, false);                                                               \
    REPORT(address, bits / 8, true);                                                                \
    return builtin(address, value, __ATOMIC_SEQ_CST);                                               \
  }

#define COMPARE_HOOK(bits, name)                                                                             \
  bool __tsan_atomic##bits##_##name(uint##bits##_t* address, uint##bits##_t* expected, uint##bits##_t value, \
                                    int, int) {                                                              \
    REPORT(address, bits / 8, false);                                                                        \
    REPORT(address, bits / 8, true);                                                                         \
    return __atomic_compare_exchange_n(address, expected, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST); \
  }

#define ATOMIC_HOOKS(bits)                                                               \
  uint##bits##_t __tsan_atomic##bits##_load(const uint##bits##_t* address, int) {        \
    REPORT(address, bits / 8, false);                                                    \
    return __atomic_load_n(address, __ATOMIC_SEQ_CST);                                   \
  }                                                                                      \
  void __tsan_atomic##bits##_store(uint##bits##_t* address, uint##bits##_t value, int) { \
    REPORT(address, bits / 8, true);                                                     \
    __atomic_store_n(address, value, __ATOMIC_SEQ_CST);                                  \
  }                                                                                      \
  UPDATE_HOOK(bits, exchange, __atomic_exchange_n)                                       \
  UPDATE_HOOK(bits, fetch_add, __atomic_fetch_add)                                       \
  UPDATE_HOOK(bits, fetch_sub, __atomic_fetch_sub)                                       \
  UPDATE_HOOK(bits, fetch_and, __atomic_fetch_and)                                       \
  UPDATE_HOOK(bits, fetch_or, __atomic_fetch_or)                                         \
  UPDATE_HOOK(bits, fetch_xor, __atomic_fetch_xor)                                       \
  UPDATE_HOOK(bits, fetch_nand, __atomic_fetch_nand)                                     \
  COMPARE_HOOK(bits, compare_exchange_strong)                                            \
  COMPARE_HOOK(bits, compare_exchange_weak)

#define COPY_HOOK(name)                                                \
  void* __asan_##name(void* to, const void* from, std::size_t bytes) { \
    if (bytes == 0) return to;                                         \
    REPORT_RANGE(from, bytes, false);                                  \
    REPORT_RANGE(to, bytes, true);                                     \
    return std::name(to, from, bytes);                                 \
  }

extern "C" {

PLAIN_HOOKS(1)
PLAIN_HOOKS(2)
PLAIN_HOOKS(4)
PLAIN_HOOKS(8)
PLAIN_HOOKS(16)

ATOMIC_HOOKS(8)
ATOMIC_HOOKS(16)
ATOMIC_HOOKS(32)
ATOMIC_HOOKS(64)

COPY_HOOK(memcpy)
COPY_HOOK(memmove)

void* __asan_memset(void* to, int byte, std::size_t bytes) {
  if (bytes > 0) REPORT_RANGE(to, bytes, true);
  return std::memset(to, byte, bytes);
}

// Wider accesses, and those that may be misaligned.
void __tsan_read_range(void* address, std::size_t bytes) { REPORT_RANGE(address, bytes, false); }
void __tsan_write_range(void* address, std::size_t bytes) { REPORT_RANGE(address, bytes, true); }
void __asan_loadN(void* address, std::size_t bytes) { REPORT_RANGE(address, bytes, false); }
void __asan_storeN(void* address, std::size_t bytes) { REPORT_RANGE(address, bytes, true); }

void __tsan_vptr_update(void* address, void*) { REPORT(address, sizeof(void*), true); }
void __tsan_atomic_thread_fence(int) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
void __tsan_atomic_signal_fence(int) {}

void __tsan_init() {}
void __asan_init() {}
void __asan_handle_no_return() {}
}
// NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses)

// Code that is compiled with HOOK_FLAGS (trace.mk) reports every load and store. The compiler believes that
// it is calling a sanitizer, and hooks.cpp answers in the sanitizer's place.
#pragma once

#include <cstddef>

namespace lab {

// Each runtime defines this, in a file that is compiled without HOOK_FLAGS. It is called just before the
// access. `code` is a return address, so the source line is that of the byte before it. An atomic update
// comes as a read and then a write, and a copy as a read and a write of its whole length. `is_aligned` says
// that the code relies on the address being a multiple of `bytes`.
void on_access(const void* address, std::size_t bytes, bool is_write, const void* code, bool is_aligned);

}  // namespace lab

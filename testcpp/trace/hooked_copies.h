// g++ leaves copies for the sanitizer's library to intercept. These names send them to hooks.cpp, as clang
// does.
#pragma once

extern "C" {
void* memcpy(void*, const void*, __SIZE_TYPE__) noexcept __asm__("__asan_memcpy");
void* memmove(void*, const void*, __SIZE_TYPE__) noexcept __asm__("__asan_memmove");
void* memset(void*, int, __SIZE_TYPE__) noexcept __asm__("__asan_memset");
}

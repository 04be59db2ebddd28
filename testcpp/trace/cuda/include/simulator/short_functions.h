// The functions that __half and __nv_bfloat16 have alike, but for the spelling of the type.
#pragma once

#include "short_floats.h"

#define GEMMLAB_SHORT_FUNCTIONS(name, One, Two)                                          \
  inline One __float2##name(float x) { return x; }                                       \
  inline One __float2##name##_rn(float x) { return x; }                                  \
  inline One __double2##name(double x) { return x; }                                     \
  inline One __int2##name##_rn(int x) { return x; }                                      \
  inline float __##name##2float(One x) { return x; }                                     \
  inline unsigned short __##name##_as_ushort(One x) { return x.bits; }                   \
  inline One __ushort_as_##name(unsigned short x) { return __builtin_bit_cast(One, x); } \
  inline Two make_##name##2(One x, One y) { return {x, y}; }                             \
  inline Two __halves2##name##2(One x, One y) { return {x, y}; }                         \
  inline Two __##name##2##name##2(One x) { return {x, x}; }                              \
  inline Two __float2##name##2_rn(float x) { return {x, x}; }                            \
  inline Two __floats2##name##2_rn(float x, float y) { return {x, y}; }                  \
  inline Two __float22##name##2_rn(float2 pair) { return {pair.x, pair.y}; }             \
  inline float2 __##name##22float2(Two pair) { return {pair.x, pair.y}; }                \
  inline One __low2##name(Two pair) { return pair.x; }                                   \
  inline One __high2##name(Two pair) { return pair.y; }                                  \
  inline float __low2float(Two pair) { return pair.x; }                                  \
  inline float __high2float(Two pair) { return pair.y; }                                 \
  inline One __hneg(One x) { return -float(x); }                                         \
  inline One __hadd(One x, One y) { return x + y; }                                      \
  inline One __hsub(One x, One y) { return x - y; }                                      \
  inline One __hmul(One x, One y) { return x * y; }                                      \
  inline One __hdiv(One x, One y) { return x / y; }                                      \
  inline One __hfma(One x, One y, One z) { return double(x) * double(y) + double(z); }   \
  inline bool __heq(One x, One y) { return x == y; }                                     \
  inline Two __hadd2(Two x, Two y) { return x + y; }                                     \
  inline Two __hsub2(Two x, Two y) { return x - y; }                                     \
  inline Two __hmul2(Two x, Two y) { return x * y; }                                     \
  inline Two __hfma2(Two x, Two y, Two z) { return {__hfma(x.x, y.x, z.x), __hfma(x.y, y.y, z.y)}; }

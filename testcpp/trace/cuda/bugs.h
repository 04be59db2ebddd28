// How a call ends when the kernel does something wrong.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "testcpp/plugin/call.h"
#include "testcpp/plugin/text.h"

// In a function that the kernel calls: where it was called from.
#define CALLER __builtin_return_address(0)

namespace simulator {

using lab::format;
using lab::GpuBug;

struct Bug {
  struct Place {
    GpuBug::Role role;
    const void* code;  // a return address
  };

  GpuBug::Kind kind;
  std::string text;  // what was seen: "thread 3 read past the end of `tile`"
  std::vector<Place> places;
  const void* address = nullptr;
};

// Runs the host's part of a call on a fibre, so that fail() can leave it from anywhere.
std::optional<Bug> run_until_bug(const std::function<void()>& host_code);
[[noreturn]] void fail(const Bug& bug);

// These are harmless unless the result depends on them. The likeliest to be the cause come first.
enum Suspicion {
  kLeftEarly,
  kPrivateTile,
  kReadUnwrittenShared,
  kReadUnwrittenGlobal,
  kReadAbsentLane,
  kReadGap,
  kSharesNothing,
  kSuspicions
};

// The call's first of each kind.
inline std::optional<Bug> suspects[kSuspicions];

// Memory that has not been written holds this, which is a NaN in every format.
constexpr std::uint64_t kPoison = 0x7fff7fff7fff7fff;
void poison(void* memory, std::size_t bytes);
bool is_poison(const void* memory, std::size_t bytes);

// The offset of the instruction before a return address. 0 if that is not in the plug-in.
lab::CodeOffset offset_in_plug_in(const void* code);

}  // namespace simulator

#include "bugs.h"

#include <dlfcn.h>

#include "fibre.h"

namespace simulator {
namespace {

constexpr std::size_t kHostStackBytes = 8 << 20;

Fibre harness_fibre, host_fibre;
const std::function<void()>* host_work = nullptr;
std::optional<Bug> caught;

[[noreturn]] void return_to_harness() {
  Fibre abandoned;
  abandoned.switch_to(harness_fibre);
  std::abort();
}

unsigned char poison_at(const void* address) { return std::uintptr_t(address) % 2 == 0 ? 0xff : 0x7f; }

}  // namespace

std::optional<Bug> run_until_bug(const std::function<void()>& host_code) {
  for (std::optional<Bug>& suspect : suspects) suspect.reset();
  caught.reset();
  host_work = &host_code;
  const auto entry = [] {
    (*host_work)();
    return_to_harness();
  };
  host_fibre.restart(entry, kHostStackBytes);
  harness_fibre.switch_to(host_fibre);
  host_work = nullptr;
  return caught;
}

void fail(const Bug& bug) {
  if (!host_work) {  // in the constructor of one of the kernel's static variables
    std::fprintf(stderr, "%s\n", bug.text.c_str());
    std::abort();
  }
  caught = bug;
  return_to_harness();
}

void poison(void* memory, std::size_t bytes) {
  auto* const first = static_cast<unsigned char*>(memory);
  const std::uint64_t word = poison_at(first) == 0xff ? kPoison : kPoison << 8 | 0x7f;
  std::size_t done = 0;
  for (; done + sizeof word <= bytes; done += sizeof word) std::memcpy(first + done, &word, sizeof word);
  std::memcpy(first + done, &word, bytes - done);
}

bool is_poison(const void* memory, std::size_t bytes) {
  const auto* first = static_cast<const unsigned char*>(memory);
  return std::all_of(first, first + bytes,
                     [](const unsigned char& byte) { return byte == poison_at(&byte); });
}

lab::CodeOffset offset_in_plug_in(const void* code) {
  Dl_info own{}, its{};
  dladdr(&caught, &own);
  if (!dladdr(code, &its) || its.dli_fbase != own.dli_fbase) return 0;
  return std::uintptr_t(code) - std::uintptr_t(own.dli_fbase) - 1;
}

}  // namespace simulator

#include "arena.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "text.h"

// Null except under the address sanitizer, which then sees accesses that stay short of a guard page.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" [[gnu::weak]] void __asan_poison_memory_region(const volatile void*, std::size_t);
extern "C" [[gnu::weak]] void __asan_unpoison_memory_region(const volatile void*, std::size_t);
// NOLINTEND(bugprone-reserved-identifier)

namespace lab {
namespace {

std::size_t page_bytes() { return sysconf(_SC_PAGESIZE); }

Operand describe_operand(const Problem& problem, Index rows, Index cols, char trans, Index padding) {
  Operand operand{.rows = rows, .cols = cols, .by_rows = problem.row_major != (trans != 'n')};
  operand.on_cache_line = problem.placement == Placement::kAligned;
  const Index length = operand.length(), lines = operand.lines();
  operand.leading_dimension = std::max<Index>(1, length + padding);
  operand.batch_stride = operand.leading_dimension * lines + padding;
  if (rows > 0 && cols > 0 && problem.batch > 0) {
    const Index elements =
        (problem.batch - 1) * operand.batch_stride + (lines - 1) * operand.leading_dimension + length;
    operand.bytes = elements * format_of(problem.precision).bytes();
  }
  return operand;
}

}  // namespace

Call describe_call(const Problem& problem) {
  return {.precision = problem.precision,
          .transa = problem.transa,
          .transb = problem.transb,
          .alpha = {problem.alpha.real(), problem.alpha.imag()},
          .beta = {problem.beta.real(), problem.beta.imag()},
          .a = describe_operand(problem, problem.m, problem.k, problem.transa, problem.padding),
          .b = describe_operand(problem, problem.k, problem.n, problem.transb, 2 * problem.padding),
          .c = describe_operand(problem, problem.m, problem.n, 'n', 3 * problem.padding),
          .batch = problem.batch,
          .threads = problem.threads};
}

Arena::Arena(const RegionSizes& operand_bytes) {
  RegionSizes starts{}, sizes{};
  for (int which = 0; which < 3; ++which) {
    starts[which] = bytes_ + kGuardBytes;
    sizes[which] = (operand_bytes[which] / page_bytes() + 4) * page_bytes();
    bytes_ = starts[which] + sizes[which];
  }
  bytes_ += kGuardBytes;
  void* memory = mmap(nullptr, bytes_, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) {
    throw UsageError(
        format("no memory for %.1f GB of matrices: %s", double(bytes_) / 1e9, std::strerror(errno)));
  }
  memory_ = static_cast<char*>(memory);
  for (int which = 0; which < 3; ++which) {
    regions_[which] = {memory_ + starts[which], memory_ + starts[which] + sizes[which]};
  }
}

Arena::~Arena() { munmap(memory_, bytes_); }

Call Arena::place(const Problem& problem) const {
  Call call = describe_call(problem);
  Index which = 0;
  for (Operand* operand : {&call.a, &call.b, &call.c}) {
    const Pages region = regions_[which++];
    switch (problem.placement) {
      // Staggered, so that the three do not start in the same cache set.
      case Placement::kAligned: operand->data = region.begin + which * 17 * 64; break;
      case Placement::kAtStart: operand->data = region.begin; break;
      case Placement::kAtEnd: operand->data = region.end - operand->bytes; break;
      case Placement::kMisaligned: operand->data = region.begin + format_of(problem.precision).bytes(); break;
    }
  }
  return call;
}

bool Arena::holds(const RegionSizes& operand_bytes) const {
  for (int which = 0; which < 3; ++which) {
    if (operand_bytes[which] + page_bytes() > std::size_t(regions_[which].end - regions_[which].begin))
      return false;
  }
  return true;
}

void Arena::for_each_gap(const Call& call, const Operand& operand,
                         const std::function<void(char*, char*)>& visit) {
  const Pages pages = pages_of(operand);
  if (!pages.begin) return;
  char* const first = static_cast<char*>(operand.data);
  char* gap = pages.begin;
  const Index bytes = format_of(call.precision).bytes(), length = operand.length(), lines = operand.lines();
  for (Index line = 0; line < (operand.leading_dimension > length ? lines * call.batch : 1); ++line) {
    char* start =
        first + (line / lines * operand.batch_stride + line % lines * operand.leading_dimension) * bytes;
    visit(gap, start);
    gap = start + length * bytes;
  }
  visit(first + operand.bytes, pages.end);
}

Arena::Pages Arena::pages_of(const Operand& operand) {
  char* const first = static_cast<char*>(operand.data);
  if (operand.bytes == 0) return {};
  const auto address = reinterpret_cast<std::uintptr_t>(first);
  return {first - address % page_bytes(), first + operand.bytes + -(address + operand.bytes) % page_bytes()};
}

void Arena::unpoison() const {
  for (const Pages& pages : open_) {
    if (__asan_unpoison_memory_region) __asan_unpoison_memory_region(pages.begin, pages.end - pages.begin);
  }
}

void Arena::release() {
  unpoison();
  open_ = {};
  mprotect(memory_, bytes_, PROT_READ | PROT_WRITE);
}

void Arena::confine_to(const Call& call) {
  const std::array wanted{pages_of(call.a), pages_of(call.b), pages_of(call.c)};
  unpoison();
  for (const Operand& operand : {call.a, call.b, call.c}) {
    if (!__asan_poison_memory_region) break;
    for_each_gap(call, operand,
                 [](char* begin, char* end) { __asan_poison_memory_region(begin, end - begin); });
  }
  if (wanted == open_ && call.c.bytes > 0) return;
  open_ = wanted;
  mprotect(memory_, bytes_, PROT_NONE);
  for (const Pages& pages : open_) {
    const int access = &pages == &open_.back() ? PROT_READ | PROT_WRITE : PROT_READ;
    if (pages.begin) mprotect(pages.begin, pages.end - pages.begin, access);
  }
}

}  // namespace lab

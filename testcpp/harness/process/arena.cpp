#include "arena.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <tuple>
#include <utility>

#include "host.h"
#include "testcpp/plugin/text.h"

namespace lab {
namespace {

// Null except under the address sanitizer, which then sees accesses that stay short of a guard page.
using MarkRegion = void(const volatile void* begin, std::size_t bytes);
const auto poison_region = reinterpret_cast<MarkRegion*>(dlsym(RTLD_DEFAULT, "__asan_poison_memory_region"));
const auto unpoison_region =
    reinterpret_cast<MarkRegion*>(dlsym(RTLD_DEFAULT, "__asan_unpoison_memory_region"));

std::size_t page_bytes() { return sysconf(_SC_PAGESIZE); }

// `down` and `across` tell which of m, n and k count its rows and its columns.
Operand describe_operand(const Problem& problem, int which, int down, int across, char trans) {
  const Index sizes[] = {problem.m, problem.n, problem.k}, rows = sizes[down], cols = sizes[across];
  const Index padding = (which + 1) * problem.padding;
  Operand operand{.rows = rows,
                  .cols = cols,
                  .by_rows = problem.row_major != (trans != 'n'),
                  .on_cache_line = problem.placement == Placement::kAligned,
                  .step = problem.steps[which],
                  .rows_backward = problem.backward[down],
                  .cols_backward = problem.backward[across]};
  const Index lines = operand.lines();
  operand.leading_dimension = std::max<Index>(1, operand.length() * operand.step + padding);
  operand.batch_stride = operand.leading_dimension * lines + padding;
  if (rows > 0 && cols > 0 && problem.batch > 0) {
    const Index elements =
        (problem.batch - 1) * operand.batch_stride + (lines - 1) * operand.leading_dimension + operand.span();
    operand.bytes = elements * format_of(problem.precision).bytes();
  }
  return operand;
}

}  // namespace

Call describe_call(const Problem& problem) {
  enum { kM, kN, kK };
  return {.precision = problem.precision,
          .transa = problem.transa,
          .transb = problem.transb,
          .alpha = {problem.alpha.real(), problem.alpha.imag()},
          .beta = {problem.beta.real(), problem.beta.imag()},
          .a = describe_operand(problem, 0, kM, kK, problem.transa),
          .b = describe_operand(problem, 1, kK, kN, problem.transb),
          .c = describe_operand(problem, 2, kM, kN, 'n'),
          .batch = problem.batch,
          .threads = problem.threads};
}

Arena::Arena(const RegionSizes& operand_bytes, int file) : operand_bytes_(operand_bytes), file_(file) {
  RegionSizes starts{}, sizes{};
  for (int which = 0; which < 3; ++which) {
    starts[which] = bytes_ + kGuardBytes;
    sizes[which] = (operand_bytes[which] / page_bytes() + 4) * page_bytes();
    bytes_ = starts[which] + sizes[which];
  }
  bytes_ += kGuardBytes;
  if (file_ < 0 && !default_host().empty()) file_ = new_memory_file();
  // The limit on a file's size holds for these too. With no file, the arena is shared only with forked
  // copies.
  if (rlimit limit{}; file_ >= 0 && getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < bytes_)
    close(std::exchange(file_, -1));
  // macOS lets a memory file's size be set only once, so a failure here is left for mmap to find.
  if (file_ >= 0) std::ignore = ftruncate(file_, off_t(bytes_));
  void* memory =
      mmap(nullptr, bytes_, PROT_READ | PROT_WRITE, MAP_SHARED | (file_ < 0 ? MAP_ANONYMOUS : 0), file_, 0);
  if (memory == MAP_FAILED) {
    throw UsageError(
        format("no memory for %.1f GB of matrices: %s", double(bytes_) / 1e9, std::strerror(errno)));
  }
  memory_ = static_cast<char*>(memory);
  for (int which = 0; which < 3; ++which) {
    regions_[which] = {memory_ + starts[which], memory_ + starts[which] + sizes[which]};
  }
}

Arena::~Arena() {
  munmap(memory_, bytes_);
  if (file_ >= 0) close(file_);
}

int Arena::new_memory_file() {
#ifdef __linux__
  return memfd_create("gemmlab", MFD_CLOEXEC);  // unlike /dev/shm, it has no small limit in a container
#else
  const std::string name = format("/gemmlab-%d", getpid());
  const int file = shm_open(name.c_str(), O_RDWR | O_CREAT | O_EXCL, 0600);
  shm_unlink(name.c_str());
  return file;
#endif
}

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
  // A line is one run of entries, or with a step each entry is a run of its own.
  const Index runs = operand.step > 1 ? length : 1, run_bytes = (operand.step == 1 ? length : 1) * bytes;
  for (Index line = 0;
       line < (operand.leading_dimension > operand.span() || runs > 1 ? lines * call.batch : 1); ++line) {
    char* start =
        first + (line / lines * operand.batch_stride + line % lines * operand.leading_dimension) * bytes;
    for (Index run = 0; run < runs; ++run, start += operand.step * bytes) {
      visit(gap, start);
      gap = start + run_bytes;
    }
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
    if (poisoned_ && unpoison_region) unpoison_region(pages.begin, pages.end - pages.begin);
  }
}

void Arena::release() {
  unpoison();
  open_ = {};
  mprotect(memory_, bytes_, PROT_READ | PROT_WRITE);
}

void Arena::confine_to(const Call& call, bool poison_gaps) {
  const std::array wanted{pages_of(call.a), pages_of(call.b), pages_of(call.c)};
  unpoison();
  poisoned_ = poison_gaps;
  for (const Operand& operand : {call.a, call.b, call.c}) {
    if (!poison_gaps || !poison_region) break;
    for_each_gap(call, operand, [](char* begin, char* end) { poison_region(begin, end - begin); });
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

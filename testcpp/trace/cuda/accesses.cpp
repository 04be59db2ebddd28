#include "accesses.h"

#include "counter.h"
#include "private_arrays.h"
#include "races.h"
#include "testcpp/trace/hooks.h"

namespace simulator {
namespace {

std::string who_did(GpuBug::Role role) {
  return thread_name(running->index) + " of block " + text_of(coordinates.block, coordinates.grid_size) +
         (role == GpuBug::kRead ? " reads" : " writes");
}

// What may be wrong with an access that lies within its region.
[[gnu::noinline]] void check_rights(const Region& region, const void* address, std::size_t bytes,
                                    const Bug::Place& access) {
  const bool is_write = access.role != GpuBug::kRead;
  if (region.kind == Region::kFreed)
    fail({GpuBug::kWrongMemory,
          who_did(access.role) + " a buffer after cudaFree",
          {access, {GpuBug::kDeclared, region.declared_at}}});
  if (region.kind == Region::kInput && is_write)
    fail({GpuBug::kWritesInput, who_did(access.role) + " " + region.spot(address), {access}, address});
  const std::size_t offset = region.offset_of(address);
  for (std::size_t element = offset >> region.element_shift; element << region.element_shift < offset + bytes;
       ++element) {
    if (region.is_entry[element] || (!is_write && suspects[kReadGap])) continue;
    const Bug bug{GpuBug::kOutOfBounds,
                  who_did(access.role) + " outside " + region.name,
                  {access},
                  region.begin + (element << region.element_shift)};
    if (is_write) fail(bug);
    suspects[kReadGap] = bug;
  }
}

[[gnu::noinline]] void check_host_access(const void* address, bool is_write, const void* code) {
  const Region* region = memory.find(address);
  if (!region || !region->is_device_only()) return;
  fail({GpuBug::kWrongMemory,
        format("the host %s %s, which is on the card", is_write ? "writes" : "reads",
               region->spot(address).c_str()),
        {{is_write ? GpuBug::kWrite : GpuBug::kRead, code}},
        region->is_matrix() ? address : nullptr});
}

[[gnu::noinline]] void overrun_variables(const Bug::Place& access) {
  fail({GpuBug::kOutsideVariable, who_did(access.role) + " beside its own variables", {access}});
}

[[gnu::noinline]] Region& adopt(const void* address, const Bug::Place& access) {
  constexpr std::size_t kReachOfStack = 4096;
  if (running->fibre.holds(static_cast<const char*>(address) - kReachOfStack)) overrun_variables(access);
  return memory.adopt(address, access, who_did(access.role));
}
[[gnu::noinline]] void overrun(const Region& region, const void* address, const Bug::Place& access) {
  Memory::overrun(region, address, access, who_did(access.role));
}

[[gnu::always_inline]] inline Region& region_of(const void* address, std::size_t bytes,
                                                const Bug::Place& access, bool is_aligned) {
  Region* region = memory.find(address);
  if (!region) region = &adopt(address, access);
  if (is_aligned && (std::uintptr_t(address) & (bytes - 1)) != 0) fail_misaligned(address, bytes, access);
  if (region->offset_of(address) + bytes > region->bytes) overrun(*region, address, access);
  const bool is_forbidden =
      region->kind == Region::kFreed || (region->kind == Region::kInput && access.role != GpuBug::kRead);
  if (is_forbidden || !region->is_entry.empty()) check_rights(*region, address, bytes, access);
  return *region;
}

[[gnu::noinline]] void access_piece(const char* address, std::size_t bytes, bool is_write, const void* code) {
  Region& region = region_of(address, bytes, {is_write ? GpuBug::kWrite : GpuBug::kRead, code}, true);
  if (region.kind == Region::kUnwatched) return;
  const bool is_shared = region.kind == Region::kShared;
  if (is_write) {
    region.was_written = true;
    if (region.kind != Region::kOutput) private_arrays.note_sharing();
    races.write(region, address, bytes, Access::kWrite, code);
  } else if (region.kind != Region::kInput) {
    running->now.shared_reads += is_shared;
    races.read(region, address, bytes, code);
  }
  // A static variable that no thread writes is a constant, which has a cache of its own.
  if (counter.is_on() && (region.kind != Region::kStatic || region.was_written))
    counter.add(is_shared ? (is_write ? lab::kSharedStore : lab::kSharedLoad)
                          : (is_write ? lab::kGlobalStore : lab::kGlobalLoad),
                address, bytes, code);
}

[[gnu::noinline]] void access_range(const char* address, std::size_t bytes, bool is_write, const void* code) {
  for (std::size_t piece = 0; bytes > 0; address += piece, bytes -= piece)
    access_piece(address, piece = first_piece(std::uintptr_t(address), bytes), is_write, code);
}

// As the undefined-behaviour sanitizer describes an array's type and its index.
struct TypeDescription {
  std::uint16_t kind, width_and_sign;
  char name[1];
};
struct BadIndex {
  const char* file;
  std::uint32_t line, column;
  const TypeDescription *array, *index;
};

}  // namespace

Region& locate(const void* address, std::size_t bytes, GpuBug::Role role, const void* code, bool is_aligned) {
  return region_of(address, bytes, {role, code}, is_aligned);
}

void fail_misaligned(const void* address, std::size_t alignment, const Bug::Place& place) {
  const Region* region = memory.find(address);
  fail({GpuBug::kMisaligned,
        format("%s needs an address that is a multiple of %zu bytes, and %s lies %zu past one",
               thread_name(running->index).c_str(), alignment,
               region ? region->spot(address).c_str() : "its own",
               std::size_t(std::uintptr_t(address) % alignment)),
        {place, {GpuBug::kDeclared, region ? region->declared_at : nullptr}},
        region && region->is_matrix() ? address : nullptr});
}

std::uint64_t update_atomically(void* address, std::size_t bytes, Atomic kind, AtomicChange* change,
                                const void* operands) {
  on_device(CALLER);
  if (running->fibre.holds(address))
    fail({GpuBug::kWrongMemory,
          "an atomic works on global or shared memory, and this is a thread's own variable",
          {{GpuBug::kAtomic, CALLER}}});
  Region& region = locate(address, bytes, GpuBug::kAtomic, CALLER, true);
  region.was_written = true;
  races.atomic(region, static_cast<char*>(address), bytes, kind, CALLER);
  if (counter.is_on())
    counter.add(region.kind == Region::kShared ? lab::kSharedStore : lab::kGlobalAtomic, address, bytes,
                CALLER);
  std::uint64_t old = 0;
  std::memcpy(&old, address, bytes);
  const std::uint64_t changed = change(old, operands);
  std::memcpy(address, &changed, bytes);
  block.signals += changed != old;
  // It may be spinning on a lock or a flag, so the others get a turn.
  if (changed == old && kind != Atomic::kFloating) block.wait(Thread::kPolling, CALLER);
  return old;
}

void fence() {
  on_device(CALLER);
  races.fence();
}

// -fsanitize=bounds calls this for an index past the end of an array whose length the compiler knows.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" [[noreturn]] void __ubsan_handle_out_of_bounds_abort(const BadIndex* bad, std::uint64_t index) {
  const int spare_bits = 64 - (1 << (bad->index->width_and_sign >> 1));
  fail({GpuBug::kOutOfBounds,
        format("%s uses the index %lld in an array of type %s",
               running ? thread_name(running->index).c_str() : "the host",
               static_cast<long long>(index << spare_bits) >> spare_bits, bad->array->name),
        {{GpuBug::kWhere, CALLER}}});
}

}  // namespace simulator

void lab::on_access(const void* address, std::size_t bytes, bool is_write, const void* code,
                    bool is_aligned) {
  using namespace simulator;
  if (!running) return check_host_access(address, is_write, code);
  if (running->fibre.holds(address)) {
    // The stack grows down, so no variable of the kernel's lies below this function's frame.
    if (is_write && address < __builtin_frame_address(0)) overrun_variables({GpuBug::kWrite, code});
    return;
  }
  (is_aligned ? access_piece : access_range)(static_cast<const char*>(address), bytes, is_write, code);
}

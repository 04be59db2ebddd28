#include "memory.h"

#include <dlfcn.h>

#include <bit>

#include "testcpp/plugin/numbers.h"

namespace simulator {
namespace {

std::vector<bool> entries_of(const lab::Operand& operand, lab::Index batch, std::size_t elements) {
  if (std::size_t(operand.rows * operand.cols * batch) == elements && operand.step == 1) return {};
  std::vector<bool> is_entry(elements);
  for (lab::Index in_batch = 0; in_batch < batch; ++in_batch) {
    for (lab::Index j = 0; j < operand.cols; ++j) {
      for (lab::Index i = 0; i < operand.rows; ++i)
        is_entry[in_batch * operand.batch_stride + operand.offset_of(i, j)] = true;
    }
  }
  return is_entry;
}

}  // namespace

void Region::refine(std::size_t multiple) {
  const int shift = std::min(cell_shift, std::countr_zero(multiple));
  std::vector<Cell> finer((bytes >> shift) + 1);
  for (std::size_t index = 0; index < finer.size() && !cells.empty(); ++index)
    finer[index] = cells[index >> (cell_shift - shift)];
  cells = std::move(finer);
  cell_shift = shift;
}

std::string Region::spot(const void* address) const {
  if (is_matrix()) return "an entry of " + name;
  return kind == kStatic ? name : format("byte %zu of %s", offset_of(address), name.c_str());
}

Region& Memory::add(const Region& region) {
  recent_ = {};
  return regions_.emplace_front(region);
}

void Memory::remove_if(const std::function<bool(const Region&)>& is_gone) {
  recent_ = {};
  regions_.remove_if(is_gone);
}

Region* Memory::search(const void* address) {
  const auto found = std::find_if(regions_.begin(), regions_.end(),
                                  [&](const Region& region) { return region.holds(address); });
  return found == regions_.end() ? nullptr : &*found;
}

Region& Memory::adopt(const void* address, const Bug::Place& access, const std::string& who_did_what) {
  const Region* nearest = nullptr;
  std::size_t least = SIZE_MAX;
  for (const Region& region : regions_) {
    const std::size_t offset = region.offset_of(address), distance = std::min(offset - region.bytes, -offset);
    const bool has_space = region.kind != Region::kUnwatched && region.kind != Region::kStatic;
    if (has_space && distance < (region.is_matrix() ? kReachOfMatrix : kSpaceBytes) && distance < least)
      nearest = &region, least = distance;
  }
  if (nearest) overrun(*nearest, address, access, who_did_what);
  if (Dl_info image{}; dladdr(address, &image)) {
    char* page = const_cast<char*>(static_cast<const char*>(address)) - std::uintptr_t(address) % kPageBytes;
    return add({Region::kStatic, page, kPageBytes, "a __device__ or static variable"});
  }
  fail({GpuBug::kWrongMemory,
        who_did_what + (std::uintptr_t(address) < kSpaceBytes
                            ? " through a null pointer"
                            : " an address that is not on the card: the host's memory, or none at all"),
        {access}});
}

void Memory::overrun(const Region& region, const void* address, const Bug::Place& access,
                     const std::string& who_did_what) {
  const auto offset = std::ptrdiff_t(region.offset_of(address));
  if (region.is_matrix()) {
    const void* outside = region.holds(address) ? region.begin + region.bytes : address;
    fail({GpuBug::kOutOfBounds, who_did_what + " outside " + region.name, {access}, outside});
  }
  const bool is_tile = region.kind == Region::kShared && region.begin != dynamic_shared.value;
  fail({is_tile ? GpuBug::kOutsideTile : GpuBug::kOutsideAllocation,
        format("%s %s %s, which has %zu bytes, at byte %td", who_did_what.c_str(),
               offset < 0 ? "before the start of" : "past the end of", region.name.c_str(), region.bytes,
               offset),
        {access, {GpuBug::kDeclared, region.declared_at}}});
}

void watch_operands(const lab::Call& call) {
  memory.remove_if([](const Region& region) { return region.is_matrix(); });
  const int shift = std::countr_zero(std::size_t(lab::format_of(call.precision).bytes()));
  for (const auto& [operand, name] : {std::pair{&call.a, "A"}, {&call.b, "B"}, {&call.c, "C"}}) {
    memory.add({.kind = operand == &call.c ? Region::kOutput : Region::kInput,
                .begin = static_cast<char*>(operand->data),
                .bytes = operand->bytes,
                .name = name,
                .is_entry = entries_of(*operand, call.batch, operand->bytes >> shift),
                .element_shift = shift});
  }
}

}  // namespace simulator

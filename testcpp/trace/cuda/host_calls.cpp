// cudaMalloc, cudaMemcpy and the like.
#include <sys/mman.h>

#include "include/cuda_runtime_api.h"
#include "memory.h"

namespace simulator {
namespace {

[[noreturn]] void refuse_call(const std::string& why, const void* code) {
  fail({GpuBug::kBadCall, why, {{GpuBug::kWhere, code}}});
}

enum class Side { kDevice, kEither };

// Checks `height` stretches of `width` bytes that a call reads or writes.
void check_stretches(const void* first, std::size_t pitch, std::size_t width, std::size_t height, Side side,
                     const Bug::Place& access) {
  const std::string who_did_what = access.role == GpuBug::kRead ? "the call reads" : "the call writes";
  if (width > pitch)
    refuse_call(format("its width, %zu bytes, is more than its pitch, %zu", width, pitch), access.code);
  const Region* region = memory.find(first);
  if (!region && side != Side::kDevice) return;
  if (!region) region = &memory.adopt(first, access, who_did_what);
  if (region->kind == Region::kStatic || region->kind == Region::kUnwatched) return;
  if (region->kind == Region::kFreed)
    fail({GpuBug::kWrongMemory, who_did_what + " a buffer after cudaFree", {access}});
  if (region->kind == Region::kInput && access.role == GpuBug::kWrite)
    fail({GpuBug::kWritesInput, who_did_what + " " + region->name, {access}});
  const char* last = static_cast<const char*>(first) + (height - 1) * pitch + width - 1;
  if (!region->holds(last)) Memory::overrun(*region, last, access, who_did_what);
}

}  // namespace

// Empty space lies on both sides, so that an overrun lands in no other buffer.
cudaError_t allocate(void** pointer, std::size_t bytes, bool for_both) {
  *pointer = nullptr;
  if (bytes == 0) return cudaSuccess;
  std::size_t in_use = bytes;
  for (const Region& region : memory.regions())
    in_use += region.kind == Region::kAllocated ? region.bytes : 0;
  const std::size_t most = cudaDeviceProp().totalGlobalMem;
  void* pages = std::max(bytes, in_use) > most
                    ? MAP_FAILED
                    : mmap(nullptr, bytes + 2 * kSpaceBytes, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED)
    fail({GpuBug::kCannotRun, format("more than %zu MB of buffers", most >> 20), {{GpuBug::kWhere, CALLER}}});
  char* const begin = static_cast<char*>(pages) + kSpaceBytes;
  poison(begin, bytes);
  memory.add(
      {for_both ? Region::kForBoth : Region::kAllocated, begin, bytes, "a buffer from cudaMalloc", CALLER});
  *pointer = begin;
  return cudaSuccess;
}

void release_freed_buffers() {
  memory.remove_if([](const Region& region) {
    return region.kind == Region::kFreed &&
           munmap(region.begin - kSpaceBytes, region.bytes + 2 * kSpaceBytes) == 0;
  });
}

}  // namespace simulator

// It keeps its addresses until the call's end, so that a later use is caught.
cudaError_t cudaFree(void* pointer) {
  using namespace simulator;
  order_streams();
  if (!pointer) return cudaSuccess;
  Region* region = memory.find(pointer);
  if (!region || region->begin != pointer ||
      (region->kind != Region::kAllocated && region->kind != Region::kForBoth))
    refuse_call("it frees what cudaMalloc did not give, or has taken back already", CALLER);
  region->kind = Region::kFreed;
  region->cells = std::vector<Cell>();
  return cudaSuccess;
}

cudaError_t cudaMemset2D(void* to, std::size_t pitch, int byte, std::size_t width, std::size_t height) {
  using namespace simulator;
  order_streams();
  if (width == 0 || height == 0) return cudaSuccess;
  check_stretches(to, pitch, width, height, Side::kDevice, {GpuBug::kWrite, CALLER});
  for (std::size_t row = 0; row < height; ++row)
    std::memset(static_cast<char*>(to) + row * pitch, byte, width);
  return cudaSuccess;
}

cudaError_t cudaMemcpy2D(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                         std::size_t width, std::size_t height, cudaMemcpyKind kind) {
  using namespace simulator;
  order_streams();
  if (width == 0 || height == 0) return cudaSuccess;
  const auto side = [&](cudaMemcpyKind crossing) {
    return kind == crossing || kind == cudaMemcpyDeviceToDevice ? Side::kDevice : Side::kEither;
  };
  check_stretches(from, from_pitch, width, height, side(cudaMemcpyDeviceToHost), {GpuBug::kRead, CALLER});
  check_stretches(to, to_pitch, width, height, side(cudaMemcpyHostToDevice), {GpuBug::kWrite, CALLER});
  for (std::size_t row = 0; row < height; ++row)
    std::memmove(static_cast<char*>(to) + row * to_pitch, static_cast<const char*>(from) + row * from_pitch,
                 width);
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int) {
  const cudaDeviceProp card;
  const int values[] = {card.maxThreadsPerBlock,
                        int(card.sharedMemPerBlock),
                        int(card.sharedMemPerBlockOptin),
                        card.warpSize,
                        card.multiProcessorCount,
                        card.major,
                        card.minor};
  *value = values[attribute];
  return cudaSuccess;
}

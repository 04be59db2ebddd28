#include <atomic>
#include <map>
#include <mutex>
#include <random>

#include "device.h"

namespace gemmlab::cuda {
namespace {

// Its attributes tell which of the compiled versions of all our kernels this card runs.
__global__ void probe() {}

cudaError_t inspect(int ordinal, Device& device) {
  cudaFuncAttributes attributes;
  GEMMLAB_TRY(cudaFuncGetAttributes(&attributes, probe));
  device.card.capability = attributes.ptxVersion;
  GEMMLAB_TRY(cudaDeviceGetAttribute(&device.card.multiprocessors, cudaDevAttrMultiProcessorCount, ordinal));
  GEMMLAB_TRY(
      cudaDeviceGetAttribute(&device.card.shared_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, ordinal));
  GEMMLAB_TRY(cudaDeviceGetAttribute(&device.card.double_slowdown,
                                     cudaDevAttrSingleToDoublePrecisionPerfRatio, ordinal));

  int has_pools = 0;
  GEMMLAB_TRY(cudaDeviceGetAttribute(&has_pools, cudaDevAttrMemoryPoolsSupported, ordinal));
  if (!has_pools) return cudaSuccess;
  // The library has a pool of its own, since the default one gives its memory back at every synchronisation.
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, ordinal};
  GEMMLAB_TRY(cudaMemPoolCreate(&device.pool, &properties));
  std::uint64_t kept = kMostWorkspace;
  return cudaMemPoolSetAttribute(device.pool, cudaMemPoolAttrReleaseThreshold, &kept);
}

}  // namespace

cudaError_t current_device(Device& device) {
  static std::mutex mutex;
  static auto& known = *new std::map<int, Device>;  // never destroyed, since a static destructor may call us
  int ordinal = 0;
  GEMMLAB_TRY(cudaGetDevice(&ordinal));
  const std::lock_guard lock(mutex);
  if (!known.contains(ordinal)) {
    Device inspected{};
    GEMMLAB_TRY(despite_capture([&] { return inspect(ordinal, inspected); }));
    known[ordinal] = inspected;
  }
  device = known[ordinal];
  return cudaSuccess;
}

unsigned long long fresh_token() {
  static std::atomic<unsigned long long> next = (std::random_device()() | 1ULL) << 32;
  return ++next;
}

}  // namespace gemmlab::cuda

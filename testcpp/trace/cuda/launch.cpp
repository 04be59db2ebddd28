// A launch: a card's limits on it, its shared memory, and its blocks in turn.
#include <map>
#include <set>

#include "copies.h"
#include "counter.h"
#include "include/cuda_runtime_api.h"
#include "include/simulator/launch.h"
#include "private_arrays.h"
#include "races.h"

namespace simulator {

Spaced<char[kMostSharedBytes]> dynamic_shared;

namespace {

const cudaDeviceProp kCard;

struct Launch {
  const void* code = nullptr;
  std::size_t dynamic_bytes = 0, static_bytes = 0;
  std::size_t allowed_dynamic_bytes = 0;  // by cudaFuncSetAttribute
  bool is_largest = false;
} current;

std::map<const void*, std::size_t> allowed_dynamic_bytes;

// Those of the last launches, which nothing has put in order.
std::set<const void*> busy_streams;

// Shared variables outside any function, which no thread declares.
std::vector<Region*> shared_at_file_scope;

[[noreturn]] void refuse_launch(const std::string& why, const void* declaration = nullptr) {
  fail({GpuBug::kBadLaunch, why, {{GpuBug::kLaunch, current.code}, {GpuBug::kDeclared, declaration}}});
}

void check_sides(const char* what, dim3 sides, const int (&most)[3]) {
  const std::string text = format("the %s is %u x %u x %u", what, sides.x, sides.y, sides.z);
  if (sides.x == 0 || sides.y == 0 || sides.z == 0) refuse_launch(text + ", and a card refuses an empty one");
  if (sides.x > unsigned(most[0]) || sides.y > unsigned(most[1]) || sides.z > unsigned(most[2]))
    refuse_launch(text + format(", and may be at most %d x %d x %d", most[0], most[1], most[2]));
}

void check_shared_bytes(const void* declaration) {
  const std::size_t total = current.static_bytes + current.dynamic_bytes, usual = kCard.sharedMemPerBlock;
  if (current.static_bytes > usual)
    refuse_launch(format("a block declares %zu bytes of shared memory, and may declare at most %zu",
                         current.static_bytes, usual),
                  declaration);
  if (total > kCard.sharedMemPerBlockOptin)
    refuse_launch(format("a block has %zu bytes of shared memory, and the card has %zu for it", total,
                         kCard.sharedMemPerBlockOptin),
                  declaration);
  if (total > usual && current.dynamic_bytes > current.allowed_dynamic_bytes) {
    refuse_launch(
        format("a block has %zu bytes of shared memory. More than %zu needs cudaFuncSetAttribute with "
               "cudaFuncAttributeMaxDynamicSharedMemorySize, for all of the dynamic part",
               total, usual),
        declaration);
  }
  if (current.is_largest) counter.launches.shared_bytes_per_block = total;
}

// Where the kernel is not known, it may be any.
std::size_t dynamic_bytes_allowed_to(const void* kernel) {
  std::size_t most = 0;
  for (const auto& [function, bytes] : allowed_dynamic_bytes)
    most = !kernel || kernel == function ? std::max(most, bytes) : most;
  return most;
}

// The default stream waits for all others. A second launch in a stream is taken to wait for them too.
bool overlaps_last_launch(const void* stream) {
  if (!stream || busy_streams.contains(stream)) order_streams();
  const bool overlaps = !busy_streams.empty();
  if (stream) busy_streams.insert(stream);
  return overlaps;
}

void note_size(std::int64_t blocks) {
  lab::LaunchCounts& counts = counter.launches;
  ++counts.launches;
  current.is_largest = blocks * block.size > counts.blocks * counts.threads_per_block;
  if (current.is_largest) counts.blocks = blocks, counts.threads_per_block = block.size;
}

void run_block(uint3 position, const std::function<void()>& thread_code) {
  coordinates.block = position;
  current.static_bytes = 0;
  races.start_block();
  counter.start_block();
  private_arrays.start_block(current.dynamic_bytes > 0 || !shared_at_file_scope.empty());
  forget_barriers();
  poison(dynamic_shared.value, current.dynamic_bytes);
  for (const Region* variable : shared_at_file_scope) poison(variable->begin, variable->bytes);
  block.run(thread_code);
}

}  // namespace

void launch(const LaunchShape& shape, const void* kernel, void (*run)(const void*), const void* closure,
            std::size_t closure_bytes) {
  if (running) fail({GpuBug::kCannotRun, "a launch from within a kernel", {{GpuBug::kWhere, CALLER}}});
  current = {CALLER, shape.shared_bytes, 0, dynamic_bytes_allowed_to(kernel)};
  const dim3 grid = shape.grid;
  check_sides("grid", grid, kCard.maxGridSize);
  check_sides("block", shape.block, kCard.maxThreadsDim);
  block.size = int(shape.block.x * shape.block.y * shape.block.z);
  if (block.size > kMostThreads)
    refuse_launch(format("a block has %d threads, and may have at most %d", block.size, kMostThreads));
  note_size(std::int64_t{grid.x} * grid.y * grid.z);
  check_shared_bytes(nullptr);

  memory.remove_if([](const Region& region) {
    return region.kind == Region::kUnwatched || region.begin == dynamic_shared.value;
  });
  memory.add(
      {Region::kShared, dynamic_shared.value, shape.shared_bytes, "the dynamic shared memory", CALLER});
  memory.add({Region::kUnwatched, reinterpret_cast<char*>(&coordinates), sizeof coordinates, "threadIdx"});
  memory.add({Region::kUnwatched, static_cast<char*>(const_cast<void*>(closure)), closure_bytes,
              "the kernel's arguments"});
  coordinates.grid_size = grid;
  coordinates.block_size = shape.block;
  races.start_launch(overlaps_last_launch(shape.stream));
  const std::function<void()> thread_code = [=] { run(closure); };
  for (unsigned z = 0; z < grid.z; ++z) {
    for (unsigned y = 0; y < grid.y; ++y) {
      for (unsigned x = 0; x < grid.x; ++x) run_block({x, y, z}, thread_code);
    }
  }
}

const void* new_stream() {
  static std::uintptr_t streams = 0;
  return from_bits<const void*>(++streams);
}

void order_streams() { busy_streams.clear(); }

void enter_kernel(long most_threads, long, long) {
  on_device(CALLER);
  if (block.size > most_threads)
    refuse_launch(format("a block has %d threads, and __launch_bounds__ promises at most %ld", block.size,
                         most_threads),
                  CALLER);
}

bool declare_shared(const volatile void* variable, std::size_t bytes, const char* name) {
  char* const begin = static_cast<char*>(const_cast<void*>(variable));
  Region* region = memory.find(begin);
  if (!region) region = &memory.add({Region::kShared, begin, bytes, format("`%s`", name), CALLER});
  if (!running) {
    shared_at_file_scope.push_back(region);
  } else if (std::exchange(region->block_declared, order.block_start) != order.block_start) {
    poison(begin, bytes);
    private_arrays.note_sharing();
    current.static_bytes += bytes;
    check_shared_bytes(CALLER);
  }
  return true;
}

cudaError_t allow_dynamic_shared(const void* kernel, int bytes) {
  if (std::size_t(bytes) > kMostSharedBytes)
    fail({GpuBug::kBadLaunch,
          format("it asks for %d bytes of shared memory, and the card has %zu for a block", bytes,
                 kMostSharedBytes),
          {{GpuBug::kWhere, CALLER}}});
  allowed_dynamic_bytes[kernel] = bytes;
  return cudaSuccess;
}

// All shared variables are static ones of the plug-in, so they lie within 2 GB of this one.
std::uint32_t to_shared_address(const void* pointer) { return std::uint32_t(std::uintptr_t(pointer)); }
void* from_shared_address(std::uint32_t address) {
  return dynamic_shared.value + std::int32_t(address - to_shared_address(dynamic_shared.value));
}

}  // namespace simulator

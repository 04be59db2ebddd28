// All that a simulated kernel can ask of the runtime. The other headers here spell CUDA's names with these.
// Each call knows its source line by its return address.
#pragma once

#include <cstddef>
#include <cstdint>

struct uint3 {
  unsigned x, y, z;
};

struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  constexpr dim3(uint3 sides) : x(sides.x), y(sides.y), z(sides.z) {}
  constexpr operator uint3() const { return {x, y, z}; }
};

#pragma GCC visibility push(hidden)
namespace simulator {

constexpr int kLanes = 32;
constexpr unsigned kAllLanes = ~0U;

// ---- Launches ----

// threadIdx and the like. They fill a page, which the runtime does not watch.
struct alignas(4096) Coordinates {
  uint3 thread, block, block_size, grid_size;
};

struct LaunchShape {
  dim3 grid, block;
  std::size_t shared_bytes;
  const void* stream;
  LaunchShape(dim3 grid, dim3 block, std::size_t shared_bytes = 0, const void* stream = nullptr)
      : grid(grid), block(block), shared_bytes(shared_bytes), stream(stream) {}
};

// Each thread calls `run(closure)`. `kernel` is null if only overload resolution can tell which it is.
void launch(const LaunchShape& shape, const void* kernel, void (*run)(const void*), const void* closure,
            std::size_t closure_bytes);
// Launches in different streams may overlap, until the host waits or has a stream wait.
const void* new_stream();
void order_streams();

void enter_kernel(long most_threads = 1024, long /*blocks*/ = 0, long /*clusters*/ = 0);
void note_return();
[[noreturn]] void trap();

// ---- Memory ----

// An access that overruns the value lands in the empty space, and not in another variable.
constexpr std::size_t kSpaceBytes = 256 << 10;
template <class T>
struct Spaced {
  alignas(1024) char before[kSpaceBytes];
  T value;
  char after[kSpaceBytes];
};

constexpr std::size_t kMostSharedBytes = 227 << 10;
extern Spaced<char[kMostSharedBytes]> dynamic_shared;

bool declare_shared(const volatile void* variable, std::size_t bytes, const char* name);
void declare_private(volatile void* array, std::size_t bytes, const char* name);

// Shared memory's own addresses, which PTX takes.
std::uint32_t to_shared_address(const void* pointer);
void* from_shared_address(std::uint32_t address);

// Replaces the value at `address` with `change(old, operands)`, and returns the old one.
using AtomicChange = std::uint64_t(std::uint64_t old, const void* operands);
enum class Atomic { kFloating, kInteger, kCompareAndSwap };
std::uint64_t update_atomically(void* address, std::size_t bytes, Atomic kind, AtomicChange* change,
                                const void* operands);
void fence();

// ---- Barriers ----

// The memories whose accesses a barrier puts in order. CUDA's has both, and OpenCL's those that it names.
constexpr int kSharedFence = 1, kGlobalFence = 2;

// Returns how many threads voted yes. `statement` tells the file's barriers apart.
int sync_block(int statement, bool vote = false, int fences = kSharedFence | kGlobalFence);

// Barriers whose arriving and waiting are apart, each known by an address. An arrival returns its phase.
void start_barrier(const void* barrier, long threads);
std::uint64_t arrive(const void* barrier, long count = 1);
void wait_for_phase(const void* barrier, std::uint64_t phase);

// ---- A warp's collective operations ----

void sync_warp(unsigned mask);
std::uint64_t shuffle(unsigned mask, std::uint64_t value, int source_lane);
unsigned ballot(unsigned mask, bool vote);
unsigned active_lanes();

// A matrix that is spread over a warp's registers. It is cut into tiles of 8 rows, which go down first and
// then across. In each, lane 4 g + t holds `run` neighbours in row g, from column t x run on. This is the
// layout of PTX's mma, for A, for C, and for the transpose of B.
struct FragmentLayout {
  int rows, cols, run;

  constexpr int entries() const { return rows * cols / kLanes; }  // of each lane
  constexpr int row(int lane, int entry) const { return entry / run % (rows / 8) * 8 + lane / 4; }
  constexpr int col(int lane, int entry) const {
    return (entry / run / (rows / 8) * 4 + lane % 4) * run + entry % run;
  }
};

// C += A B, with each lane's entries of each. `run` is that of A and B.
struct MmaShape {
  int m, n, k, run;
};
constexpr int kMostFragmentEntries = 16;
void multiply_in_warp(MmaShape shape, const double* a, const double* b, double* c);

// For an operation that all 32 lanes must reach, with the same address. That must be a multiple of 32 bytes,
// and the stride one of 16.
void meet_at_matrix(const void* address, std::size_t stride_bytes);

// ---- Asynchronous copies ----

// From global to shared memory, as a part of the thread's next group. Zeros follow the first `source_bytes`.
void copy_async(void* to, const void* from, std::size_t bytes, std::size_t source_bytes);
// Of any length, and if there is a `barrier` a part of its phase instead. `alignment` is what the caller
// promises. With 0 the addresses decide.
void copy_range_async(void* to, const void* from, std::size_t bytes, std::size_t alignment,
                      const void* barrier);
void commit_copies();
void wait_for_copies(std::size_t groups_left);

// ---- The rest ----

std::uint16_t round_to_half(double value);

// `operands` are the bits of %0, %1 and so on.
void run_ptx(const char* text, std::uint64_t* operands, int count);

}  // namespace simulator
#pragma GCC visibility pop

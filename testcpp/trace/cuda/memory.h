// The memory that a kernel may touch, as regions: A, B and C, what cudaMalloc gave, and shared variables.
#pragma once

#include <list>

#include "bugs.h"
#include "order.h"

namespace simulator {

// The harness leaves twice so much empty space between two matrices.
constexpr std::size_t kReachOfMatrix = 8 << 20;

// The accesses to a few bytes that a later one could race with. Of those that read, and of the atomic ones,
// it keeps the first that nothing has ordered yet. One more reader covers barriers of only some threads.
struct Cell {
  Access write, read, other_read, atomic;
};

struct Region {
  enum Kind { kUnwatched, kInput, kOutput, kAllocated, kForBoth, kFreed, kStatic, kShared };

  Kind kind;
  char* begin;
  std::size_t bytes;
  std::string name;
  const void* declared_at = nullptr;
  Time block_declared = 0;  // of a shared variable: the start of the last block that declared it
  bool was_written = false;

  // Of a matrix with gaps between its entries: which elements are entries.
  std::vector<bool> is_entry = {};
  int element_shift = 0;

  // Each cell covers 2^cell_shift bytes, as few as the narrowest access so far. They are made on first use.
  std::vector<Cell> cells = {};
  int cell_shift = 4;

  std::size_t offset_of(const void* address) const { return std::uintptr_t(address) - std::uintptr_t(begin); }
  bool holds(const void* address) const { return offset_of(address) < bytes; }
  bool is_matrix() const { return kind == kInput || kind == kOutput; }
  bool is_device_only() const { return is_matrix() || kind == kAllocated || kind == kFreed; }
  Time horizon() const { return kind == kShared ? order.block_start : order.launch_start; }
  Time last_fence() const { return kind == kShared ? order.last_shared_fence : order.last_global_fence; }

  // The first of the cells that cover exactly these bytes.
  Cell* cells_at(std::size_t offset, std::size_t length) {
    if (cells.empty() || (offset | length) % (std::size_t{1} << cell_shift) != 0) refine(offset | length);
    return &cells[offset >> cell_shift];
  }

  std::string spot(const void* address) const;  // "byte 8 of `tile`"

 private:
  void refine(std::size_t multiple);
};

class Memory {
 public:
  Region& add(const Region& region);
  void remove_if(const std::function<bool(const Region&)>& is_gone);
  std::list<Region>& regions() { return regions_; }

  // Null if no region holds it.
  Region* find(const void* address) {
    Region*& recent = recent_[std::uintptr_t(address) / kPageBytes % recent_.size()];
    return recent && recent->holds(address) ? recent : recent = search(address);
  }

  // For an access of a thread's that find() does not know. A __device__ variable or a constant gets a region
  // for its page. Anything else is a bug.
  Region& adopt(const void* address, const Bug::Place& access, const std::string& who_did_what);

  // For an access that starts or ends outside the region.
  [[noreturn]] static void overrun(const Region& region, const void* address, const Bug::Place& access,
                                   const std::string& who_did_what);

 private:
  static constexpr std::size_t kPageBytes = 4096;

  Region* search(const void* address);

  std::list<Region> regions_;
  std::array<Region*, 509> recent_ = {};
};

inline Memory memory;

// Replaces the last call's A, B and C with this one's.
void watch_operands(const lab::Call& call);

void release_freed_buffers();

}  // namespace simulator

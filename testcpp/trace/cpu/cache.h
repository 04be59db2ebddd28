// A model of one cache: 64-byte lines, the least recently used evicted first, and no prefetcher.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

namespace lab {

constexpr int kLineBytes = 64;

using Line = std::uint64_t;  // an address divided by kLineBytes

// Any line may lie anywhere in it, so it misses only for want of room.
class FullyAssociativeCache {
 public:
  explicit FullyAssociativeCache(std::uint32_t lines)
      : slots_(lines + 1), buckets_(std::bit_ceil(4 * lines)) {
    for (std::uint32_t slot = 0; slot <= lines; ++slot)
      slots_[slot] = {kNoLine, slot ? slot - 1 : lines, slot < lines ? slot + 1 : 0};
  }

  // Returns whether it was there.
  bool touch(Line line) {
    std::uint32_t slot = bucket_of(line);
    while (slot != 0 && slots_[slot].line != line) slot = slots_[slot].next_in_bucket;
    const bool hit = slot != 0;
    if (!hit) slot = replace_oldest(line);
    make_newest(slot);
    return hit;
  }

 private:
  static constexpr Line kNoLine = ~Line{0};

  // Slot 0 holds no line. It closes the ring of slots, between the oldest and the newest.
  struct Slot {
    Line line = kNoLine;
    std::uint32_t newer = 0, older = 0, next_in_bucket = 0;
  };

  // Lines a power of two apart must not share a bucket.
  std::uint32_t& bucket_of(Line line) {
    return buckets_[(line + (line >> 6) * 0x9e3779b1) & (buckets_.size() - 1)];
  }

  std::uint32_t replace_oldest(Line line) {
    const std::uint32_t oldest = slots_[0].newer;
    Slot& slot = slots_[oldest];
    if (slot.line != kNoLine) {
      std::uint32_t* link = &bucket_of(slot.line);
      while (*link != oldest) link = &slots_[*link].next_in_bucket;
      *link = slot.next_in_bucket;
    }
    slot.line = line;
    slot.next_in_bucket = bucket_of(line);
    return bucket_of(line) = oldest;
  }

  void make_newest(std::uint32_t number) {
    Slot& slot = slots_[number];
    slots_[slot.newer].older = slot.older;
    slots_[slot.older].newer = slot.newer;
    slot.newer = 0;
    slot.older = slots_[0].older;
    slots_[slot.older].newer = number;
    slots_[0].older = number;
  }

  std::vector<Slot> slots_;
  std::vector<std::uint32_t> buckets_;
};

class Cache {
 public:
  // A conflict is a miss that a fully associative cache of the same size would not have had.
  enum Result { kHit, kMiss, kConflict };

  // The number of sets is rounded down to a power of two, and the ways take up the rest.
  Cache(long bytes, long ways)
      : sets_(std::bit_floor(std::size_t(std::max(1L, bytes / kLineBytes / ways)))),
        ways_(std::max<std::size_t>(1, bytes / kLineBytes / sets_)),
        lines_(sets_ * ways_, ~Line{0}),
        ideal_(lines_.size()) {}

  Result touch(Line line) {
    if (line == last_) return kHit;
    last_ = line;
    const bool had_room = ideal_.touch(line);
    // Each set is kept with the newest line first.
    Line* set = &lines_[(line & (sets_ - 1)) * ways_];
    Line moved = line;
    for (std::size_t way = 0; way < ways_; ++way) {
      std::swap(moved, set[way]);
      if (moved == line) return kHit;
    }
    return had_room ? kConflict : kMiss;
  }

 private:
  std::size_t sets_, ways_;
  std::vector<Line> lines_;
  FullyAssociativeCache ideal_;
  Line last_ = ~Line{0};
};

}  // namespace lab

// Counts what a card's memory system would do. The lanes of a warp run one after another here, so their
// accesses are gathered: each lane's n-th visit to an instruction belongs to the warp's n-th request there.
#pragma once

#include <deque>
#include <unordered_map>

#include "block.h"

namespace simulator {

// One instruction of one warp.
struct Request {
  std::array<std::uint32_t, kLanes> addresses;  // their low halves
  unsigned lanes;                               // which take part
  unsigned bytes;                               // that each asks for
};

lab::AccessCounts count_sectors(const Request& request);
lab::AccessCounts count_wavefronts(const Request& request);

class Counter {
 public:
  void start_call(bool is_on);
  bool is_on() const { return is_on_; }

  // An access of the running thread. The two halves of an asynchronous copy pass through no register.
  void add(lab::AccessKind kind, const void* address, std::size_t bytes, const void* code,
           bool is_copy = false);

  void start_block();
  void end_warps_turn() {
    if (!requests_.empty()) count_requests();
  }

  // The thread meets others, which may then use what it has stored.
  void hand_over(const Thread& thread) {
    if (is_on_) staging_[thread.index].stored = 0;
  }

  lab::CountsPage next_page();

  lab::LaunchCounts launches;

 private:
  struct Site {
    const void* code;
    lab::AccessKind kind;
    bool is_copy;
    lab::AccessCounts counts = {};
    std::array<unsigned, kLanes> visits = {};
    std::vector<unsigned> requests = {};  // indices in requests_, of this turn
  };

  struct Gathered {
    Request request;
    Site* site;
    std::uint64_t stores_before;  // a load is not repeated needlessly if a store came between
  };

  // A thread's bytes on their way from global to shared memory, through its registers.
  struct Staging {
    std::uint64_t stores[2] = {};  // to global memory, and to shared
    std::int64_t loaded = 0, stored = 0;
    std::int64_t hidden = 0;  // of those loaded, the ones that arithmetic has followed
  };

  Site& site_of(const void* code, lab::AccessKind kind, bool is_copy);
  void follow_staging(lab::AccessKind kind, std::size_t bytes);
  void count_requests();
  void do_as_the_compiler_would();

  bool is_on_ = false;
  std::deque<Site> sites_;
  std::array<Site*, 1021> recent_sites_ = {};
  std::size_t sites_sent_ = 0;
  std::vector<Gathered> requests_;
  std::vector<Staging> staging_;
};

inline Counter counter;

}  // namespace simulator

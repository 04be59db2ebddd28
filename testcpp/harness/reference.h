// Who computes the expected products: an installed BLAS, or else the built-in loops.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "ref/installed.h"
#include "testcpp/harness/process/worker.h"

namespace lab {

class Reference {
 public:
  // The built-in one.
  explicit Reference(Arena& arena) : arena_(arena) {}

  // Switches to `blas` if it is installed and agrees with the built-in one on a trial product.
  Verdict adopt(const KnownBlas& blas);

  const std::string& name() const { return name_; }
  Arena& arena() const { return arena_; }

  // Larger problems are checked by samples and a Freivalds product instead.
  bool affords(const Problem& problem) const;

  bool has_room_for(const Problem& problem) const { return arena_.holds(room_for(problem)); }

  // The plain, wide product C = A B that stands in for a problem.
  static Problem stand_in(const Problem& problem);
  void multiply(const Call& stand_in);

  // What an arena needs for a problem and for its stand-in, whichever reference is adopted.
  static RegionSizes room_for(const Problem& problem);
  static RegionSizes room_for_all(const std::vector<Problem>& checks,
                                  const std::vector<Problem>& problems = {});
  // The same plus the expected result, as a double so that no size overflows it.
  static double bytes_to_check(const Problem& problem);

 private:
  Arena& arena_;
  std::unique_ptr<Worker> worker_;
  std::string name_ = "built-in";
  bool fast_ = false;
};

}  // namespace lab

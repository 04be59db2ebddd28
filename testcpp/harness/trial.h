// A problem laid out in the arena, with its expected result: kernels take turns at it, and each turn is
// judged.
#pragma once

#include <variant>

#include "compute_error.h"
#include "reference.h"

namespace lab {

class Trial {
 public:
  // Takes over the reference's arena: only the newest Trial on an arena can be run.
  // With a `secret`, it is checked by samples that the kernel cannot work out from its inputs.
  Trial(const Problem& problem, Reference& reference, std::optional<std::uint64_t> secret = {});

  // For a check. A large one in double precision is judged by samples, which is quicker and misses no entry.
  static Trial for_check(const Problem& problem, Reference& reference);

  // Resets C, has the worker compute, and judges the result of all the calls.
  Reply run(Worker& worker, Index warm_ups, Index repeats, double timeout_seconds) const;

  // One untimed call, before which a CPU kernel's spare memory is filled with NaN.
  Reply check(Worker& worker, double timeout_seconds, Task task = Task::kProduct) const;

  // One call in which the CUDA simulator also counts.
  Reply count(Worker& worker, double timeout_seconds) const;

  // After one call: an entry of the batch's first C, right or wrong. It must not be judged by samples.
  Error judge_entry(Index i, Index j) const;

  // The steps of run(), for a kernel in this process.
  const Call& call() const { return call_; }
  void reset_c() const;
  Verdict judge(Index calls) const;

 private:
  Reply attempt(Worker& worker, const Call& call, double timeout_seconds) const;

  Problem problem_;
  Call call_;
  std::variant<Expected<double>, Expected<Complex>> expected_;
};

// Canaries lie around the call's C, wherever no guard page can.
void lay_canaries(const Call& call);
Verdict check_canaries(const Call& call);

}  // namespace lab

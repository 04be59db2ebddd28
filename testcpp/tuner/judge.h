// Checks and times one candidate at a time, each in processes of its own.
#pragma once

#include "subject.h"
#include "testcpp/harness/trial.h"

namespace lab {

// A candidate that is loaded, and has been right so far.
struct Runner {
  std::unique_ptr<Worker> worker;
  Index repeats = 0;  // calls in a sample, once that is known
};

// Why a candidate is invalid.
struct Invalid : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class Judge {
 public:
  Judge(const Subject& subject, const Options& options);

  // These throw Invalid. The first throws UsageError if no values could help.
  Runner check(const Build& build);
  Runner load(const Build& build, bool guarded = false);
  double seconds_of_call(Runner& runner);

 private:
  // A problem whose inputs and expected result serve every candidate.
  struct Fixture {
    explicit Fixture(const Problem& problem)
        : arena(Reference::room_for(problem)), trial(problem, reference) {}
    Arena arena;
    Reference reference{arena};
    Trial trial;
  };

  double timeout() const;

  const Subject& subject_;
  const Options& options_;
  std::vector<Problem> checks_;
  Arena arena_;
  Reference reference_{arena_};
  Fixture timed_, awkward_;
  double fastest_call_;
};

}  // namespace lab

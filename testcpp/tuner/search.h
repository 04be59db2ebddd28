// The order in which candidates are tried.
#pragma once

#include <gemmlab/tuning.h>

#include <cstdint>
#include <optional>
#include <vector>

namespace lab {

namespace tuning = gemmlab::tuning;

// Best first: a candidate is expected to be as fast as one that has been timed, less a little for each step
// between them. So the search climbs, steps over small dips, and given time tries everything.
class Search {
 public:
  static constexpr std::size_t kMostCandidates = 1'000'000;

  // It starts with those of `first` that are among the choices. Throws UsageError if there are too many.
  Search(std::vector<tuning::Parameter> parameters, const std::vector<tuning::Values>& first,
         std::uint64_t seed);

  std::size_t size() const { return promise_.size(); }

  // Nothing once all have been tried.
  std::optional<tuning::Values> next();

  // The speed of the last one. 0 if it was invalid.
  void report(double speed);

 private:
  tuning::Values values_of(std::size_t candidate) const;

  std::vector<tuning::Parameter> parameters_;
  std::vector<double> promise_;  // the logarithm of each candidate's expected speed
  std::vector<bool> tried_;
  std::size_t last_ = 0;
  std::uint64_t seed_;
};

}  // namespace lab

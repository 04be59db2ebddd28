#include "search.h"

#include <cmath>

#include "testcpp/harness/problem/random.h"
#include "testcpp/plugin/text.h"

namespace lab {
namespace {

// What one step along one parameter is expected to cost. Two steps, in any directions, cost twice that.
constexpr double kStep = 0.06;
constexpr double kUnknown = -1e3, kFirst = 1e3;

}  // namespace

Search::Search(std::vector<tuning::Parameter> parameters, const std::vector<tuning::Values>& first,
               std::uint64_t seed)
    : parameters_(std::move(parameters)), seed_(seed) {
  std::size_t count = 1;
  for (const tuning::Parameter& parameter : parameters_) {
    if ((count *= parameter.choices.size()) > kMostCandidates)
      throw UsageError("the parameters have over a million combinations; narrow them with --only");
  }
  promise_.assign(count, kUnknown);
  tried_.assign(count, false);
  for (std::size_t place = 0; place < first.size(); ++place) {
    std::size_t candidate = 0, stride = 1;
    for (const auto& [name, standard, choices] : parameters_) {
      const std::size_t at =
          std::find(choices.begin(), choices.end(), first[place].at(name)) - choices.begin();
      candidate += at < choices.size() ? at * stride : count;
      stride *= choices.size();
    }
    if (candidate < count) promise_[candidate] = std::max(promise_[candidate], kFirst - double(place));
  }
}

tuning::Values Search::values_of(std::size_t candidate) const {
  tuning::Values values;
  for (const auto& [name, standard, choices] : parameters_) {
    values[name] = choices[candidate % choices.size()];
    candidate /= choices.size();
  }
  return values;
}

std::optional<tuning::Values> Search::next() {
  const auto rank = [&](std::size_t c) {
    return std::tuple(!tried_[c], promise_[c], random_bits(seed_, std::int64_t(c)));
  };
  for (std::size_t candidate = 0; candidate < size(); ++candidate) {
    if (rank(candidate) > rank(last_)) last_ = candidate;
  }
  if (tried_[last_]) return {};
  tried_[last_] = true;
  return values_of(last_);
}

void Search::report(double speed) {
  if (speed <= 0) return;
  const double level = std::log(speed);
  for (std::size_t candidate = 0; candidate < size(); ++candidate) {
    long steps = 0, here = long(candidate), there = long(last_);
    for (const tuning::Parameter& parameter : parameters_) {
      const long count = std::ssize(parameter.choices);
      steps += std::abs(here % count - there % count);
      here /= count, there /= count;
    }
    promise_[candidate] = std::max(promise_[candidate], level - kStep * double(steps));
  }
}

}  // namespace lab

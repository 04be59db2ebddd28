// Tells a real gain from noise. Of many equal candidates one always looks fastest, so the search's own
// timings prove nothing: the claim is tested on new ones.
#pragma once

#include <algorithm>

namespace lab {

// Two candidates are timed in pairs. The challenger must win nearly all of these rounds.
class Duel {
 public:
  static constexpr int kFewestRounds = 5, kMostRounds = 20;
  static constexpr double kLeastGain = 1.02;

  // If chance alone gave it half the rounds, it would win 1 duel in 32 of the shortest, and 1 in 776 of the
  // longest.
  explicit Duel(double affordable_rounds) {
    const int rounds = int(std::clamp<double>(affordable_rounds, kFewestRounds, kMostRounds));
    losses_allowed_ = rounds / kFewestRounds - 1;
    wins_needed_ = rounds - losses_allowed_;
  }

  void add_round(double challenger_seconds, double holder_seconds) {
    --(challenger_seconds * kLeastGain < holder_seconds ? wins_needed_ : losses_allowed_);
  }

  bool is_won() const { return wins_needed_ == 0; }
  bool is_over() const { return is_won() || losses_allowed_ < 0; }

 private:
  int wins_needed_, losses_allowed_;
};

}  // namespace lab

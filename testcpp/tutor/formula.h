// What the kernel really computes for one wrong entry, term by term.
#pragma once

#include "probe.h"

namespace lab {

// A(a) B(b), or with `old_c` the old C(a).
struct Term {
  bool old_c;
  Cell a, b;
  double weight, right_weight;

  bool is_lost() const { return std::abs(weight) < 1e-12; }
  std::string text() const;
};

// The terms in which an entry differs from the right sum: the first few, if there are many.
struct Formula {
  Cell cell;
  std::vector<Term> terms;
  bool complete = true;

  std::string text() const;  // "C(0, 4) lacks A(0, 7) B(7, 4), and has A(0, 7) B(0, 4)"
};

// Nothing unless the entry is a fixed sum of such terms.
std::optional<Formula> find_formula(const Problem& problem, Probe& probe);

}  // namespace lab

#include "evidence.h"

#include <set>

namespace lab {

Evidence::Evidence(Trace trace, Profile profile, const Ceilings& ceilings)
    : trace(std::move(trace)),
      profile(std::move(profile)),
      ceilings(ceilings),
      loop(find_hot_loop(this->trace)),
      phases(find_phases(this->trace, loop)) {}

Code Evidence::code_where(const std::function<bool(int)>& wanted) const {
  Code code;
  for (int number = 0; number < std::ssize(phases); ++number) {
    if (trace.by_instruction[number].instructions > 0 && wanted(number)) code.push_back(number);
  }
  return code;
}

Code Evidence::code_of(Phase phase) const {
  return code_where([&](int number) { return phases[number] == phase; });
}

Code Evidence::in_loop(const std::function<bool(int)>& wanted) const {
  Code code = loop.code;
  std::erase_if(code, std::not_fn(wanted));
  return code;
}

Code Evidence::around(const Code& code) const {
  std::set<int> blocks;
  for (const int number : code) blocks.insert(trace.assembly->block_of(number));
  return code_where([&](int number) { return blocks.contains(trace.assembly->block_of(number)); });
}

Counts Evidence::counts_of(const Code& code) const {
  Counts sum;
  for (const int number : code) sum += trace.by_instruction[number];
  return sum;
}

double Evidence::share_of(const Code& code) const {
  double sum = 0;
  for (const int number : code) sum += profile.shares[number];
  return sum;
}

// For as much of the call as was traced, so that it can be set beside the counts.
double Evidence::slots_in(const Code& code) const {
  return share_of(code) * profile.cpu_seconds * trace.covered() * ceilings.peak_flops / 2 / lanes();
}

}  // namespace lab

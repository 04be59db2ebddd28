// From the evidence to what to try next. The counts show that a fault is there, and the time how much it
// costs.
#pragma once

#include <optional>

#include "evidence.h"
#include "testcpp/plugin/text.h"

namespace lab {

struct Finding {
  std::string cause;  // a name from docs/explain.md
  double loss = 0;    // the share of the time that it costs
  std::string text;   // the evidence, the cure, and the lesson
  Code code;          // where it shows
  enum Worth {
    kIfCostly,
    kCertain
  } worth = kIfCostly;        // a certain one needs a cure even while its cost is hidden
  bool names_caller = false;  // whether the cure lies where that code is called from
};
using Findings = std::vector<Finding>;

// A smaller loss is within the sampler's error, and what any good kernel pays.
constexpr double kLeastLoss = 0.06;

// The largest loss first. Empty for a good kernel.
Findings findings_in(const Evidence& evidence);

// ---- Each of these looks at one kind of fault ----

void add_hot_loop_findings(const Evidence& evidence, Findings& findings);
void add_overhead_findings(const Evidence& evidence, Findings& findings);
void add_thread_findings(const Evidence& evidence, Findings& findings);

// Where one fault explains several findings, it replaces them.
void name_root_causes(const Evidence& evidence, Findings& findings);

// What the hot loop's misses call for, if anything. Its loss is left at 0.
std::optional<Finding> cache_finding(const Evidence& evidence);

// That each sum returns to C too soon. Its loss is left at 0.
Finding short_sums_finding(const Evidence& evidence, const Code& code);

// KC, as the trace shows it: the steps of k between two stores of an entry of C.
double steps_in_registers(const Trace& trace);

// "A", "the packed B" and so on.
const char* name_of(Region region);

}  // namespace lab

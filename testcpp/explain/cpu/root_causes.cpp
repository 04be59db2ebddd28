// Faults that show as several others. Curing those one by one would be wasted work.
#include "findings.h"

namespace lab {
namespace {

// A cube of side 16.
constexpr double kLeastProductsInACall = 4096;

// The root takes the place of its symptoms, and the largest of their losses.
void replace(Findings& findings, std::initializer_list<const char*> symptoms, Finding root) {
  const auto removed = std::erase_if(findings, [&](const Finding& finding) {
    const bool is_symptom = std::find(symptoms.begin(), symptoms.end(), finding.cause) != symptoms.end();
    if (is_symptom) root.loss = std::max(root.loss, finding.loss);
    return is_symptom;
  });
  if (removed > 0) findings.push_back(root);
}

void look_at_recursion(const Evidence& evidence, Findings& findings) {
  const Code calls = evidence.code_where([&](int number) {
    if (evidence.instruction(number).work != Work::kCall) return false;
    const Code callers = evidence.trace.assembly->callers_of(number);
    return std::find(callers.begin(), callers.end(), number) != callers.end();
  });
  if (calls.empty()) return;
  const double products = evidence.trace.multiply_adds() / evidence.counts_of(calls).instructions;
  if (products >= kLeastProductsInACall) return;
  replace(findings, {"calls", "kc-too-small", "other-work", "indexing", "branches"},
          {"recursion", 0,
           format("It calls itself once for every %.0f multiply-adds. Stop dividing at blocks of about 64 on "
                  "each side, and multiply those with a tile in registers: docs/step1.md#register_tile",
                  products),
           calls});
}

// Without optimisation every variable lives in the stack frame, even a loop's counter.
void look_at_optimisation(const Evidence& evidence, Findings& findings) {
  const Code in_frame = evidence.in_loop([&](int number) { return evidence.instruction(number).in_frame; });
  const bool stores_counters = std::any_of(in_frame.begin(), in_frame.end(), [&](int number) {
    return evidence.instruction(number).stores() && !evidence.instruction(number).spills();
  });
  const double share = evidence.counts_of(in_frame).instructions / evidence.loop.counts.instructions;
  if (!stores_counters || share < 0.3 || evidence.loop.registers > 4) return;
  replace(findings,
          {"sums-in-memory", "spills", "aliasing", "no-tile", "no-fma", "indexing", "branches", "calls"},
          {"unoptimised", 0,
           format("The compiler has not optimised the hot loop: %.0f%% of its instructions use the stack, "
                  "even for its counters. Remove any `#pragma GCC optimize`, `optnone` or `volatile`.",
                  100 * share),
           evidence.loop.code});
}

// On x86, only the old x87 unit has instructions that begin with an f.
void look_at_long_doubles(const Evidence& evidence, Findings& findings) {
  const Code x87 = evidence.in_loop([&](int number) {
    return evidence.instruction(number).computes() && evidence.instruction(number).named({"f"});
  });
  if (!evidence.trace.assembly->is_x86() || x87.empty()) return;
  replace(findings,
          {"indexing", "no-fma", "narrow-vectors", "small-tile", "few-sums", "sums-in-memory", "stalls"},
          {"long-double", 0,
           "The hot loop computes in long double, for which the processor has no vectors and no FMA. Use "
           "double, which is accurate enough for the checks.",
           x87, Finding::kCertain});
}

// Whether a block that never ran leads straight to an exception or a failed assertion.
bool reports_an_error(const Evidence& evidence, int block_number, int reach = 2) {
  const Block& block = evidence.trace.assembly->blocks()[block_number];
  if (reach == 0 || evidence.trace.by_instruction[block.begin].instructions > 0) return false;
  for (int number = block.begin; number < block.end; ++number) {
    for (const char* word : {"throw", "assert", "abort"}) {
      if (evidence.instruction(number).target.find(word) != std::string::npos) return true;
    }
  }
  return std::any_of(block.neighbours.begin(), block.neighbours.end(),
                     [&](int next) { return reports_an_error(evidence, next, reach - 1); });
}

void look_at_checks(const Evidence& evidence, Findings& findings) {
  const Assembly& assembly = *evidence.trace.assembly;
  const Code branches =
      evidence.in_loop([&](int number) { return evidence.instruction(number).work == Work::kBranch; });
  Code checks = branches;
  std::erase_if(checks, [&](int number) {
    const std::vector<int>& next = assembly.blocks()[assembly.block_of(number)].neighbours;
    return std::none_of(next.begin(), next.end(),
                        [&](int block) { return reports_an_error(evidence, block); });
  });
  if (checks.empty() || 2 * checks.size() < branches.size()) return;
  replace(findings, {"branches"},
          {"bounds-checks", 0,
           "The hot loop checks its indices at every step, as .at() and assert do, and that also stops the "
           "compiler from vectorising it. Check once, before the loops, and index a flat array inside them.",
           checks});
}

}  // namespace

void name_root_causes(const Evidence& evidence, Findings& findings) {
  look_at_optimisation(evidence, findings);
  look_at_long_doubles(evidence, findings);
  look_at_recursion(evidence, findings);
  look_at_checks(evidence, findings);
}

}  // namespace lab

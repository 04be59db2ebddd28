#include "loop_limits.h"

#include <set>

namespace lab {
namespace {

// A resource must need this much longer than the multiply-adds, to be blamed.
constexpr double kMargin = 1.15;

// The multiply-adds that load what an earlier one of the same turn did. Only x86's can load at all.
Code reloads(const Evidence& evidence) {
  std::set<std::string> loaded;
  Code again;
  for (const int number : evidence.loop.code) {
    const Instruction& instruction = evidence.instruction(number);
    if (instruction.work == Work::kInteger && !instruction.operands.empty()) {
      // The same text is another address once one of its registers has changed.
      std::erase_if(loaded, [&](const std::string& address) {
        return address.find(instruction.operands.back()) != std::string::npos;
      });
    } else if (instruction.computes() && instruction.access == Access::kLoad &&
               !loaded.insert(instruction.address).second) {
      again.push_back(number);
    }
  }
  return again;
}

class LimitFinder {
 public:
  explicit LimitFinder(const Evidence& evidence)
      : evidence_(evidence), loop_(evidence.loop), counts_(loop_.counts) {
    look_at_stores();
    look_at_spills();
    look_at_tile();
    look_at_arithmetic();
    look_at_vector_building();
    look_at_bookkeeping();
    drop_side_effects();
  }

  Limits found() const { return {fmas(), limits_}; }

 private:
  // A multiply whose add is out of sight, in a library or in another block, still counts.
  double fmas() const { return turn(counts_.fmas() > 0 ? counts_.fmas() : counts_.of(Work::kMultiply)); }
  double turn(double count) const { return loop_.each_turn(count); }
  double turn(Work work) const { return turn(counts_.of(work)); }
  Code doing(Work work) const {
    return evidence_.in_loop([&](int number) { return evidence_.instruction(number).work == work; });
  }
  Code counting(double Counts::*field) const {
    return evidence_.in_loop([&](int number) { return evidence_.trace.by_instruction[number].*field > 0; });
  }
  // A compiler that faces a worse fault unfuses, shuffles and branches of its own accord.
  void drop_side_effects() {
    double worst = 0;
    for (const Limit& limit : limits_) worst = std::max(worst, limit.slots);
    std::erase_if(limits_, [&](const Limit& limit) {
      const std::string& cause = limit.finding.cause;
      return cause == "branches" ? limit.slots < worst / 2
                                 : limit.slots < worst && (cause == "no-fma" || cause == "shuffles");
    });
  }

  // Only x86 before AVX-512 has 16.
  int registers() const {
    return evidence_.trace.assembly->is_x86() && evidence_.ceilings.vector_bits < 512 ? 16 : 32;
  }

  void add(double slots, const Finding& finding) {
    if (slots > kMargin * fmas()) limits_.push_back({slots, finding});
  }
  void add(double slots, const char* cause, const std::string& text, const Code& code) {
    add(slots, {cause, 0, text, code});
  }

  bool sums_are_in_memory() const { return turn(counts_.number_stores) + spill_stores() > fmas() / 5; }
  double spill_stores() const {
    return turn(
        evidence_
            .counts_of(evidence_.in_loop([&](int number) { return evidence_.instruction(number).stores(); }))
            .spills);
  }

  void look_at_stores() {
    if (counts_.atomics > 0) {
      return add(
          kAtomic * turn(counts_.atomics), "atomics",
          "The hot loop makes an atomic update at every step, which costs as much as 30 multiply-adds. Give "
          "each thread its own part of C, and sum in registers: docs/step3.md#threads",
          counting(&Counts::atomics));
    }
    const Traffic c = counts_.regions[kMatrixC], stored = counts_.all();
    const double stores = turn(counts_.number_stores), slots = std::max(kStore * stores, fmas() + stores);
    const Code code = counting(&Counts::number_stores);
    if (stores == 0) return;
    if (c.repeated_stores > c.stores / 2) {
      add(slots + kCycle * loop_.latency, "aliasing",
          "The hot loop stores the same entries of C again at every step of k. Sum in local variables, with "
          "the loop over k inside, and store once after it. The compiler cannot do that for you, since for "
          "all it knows C overlaps A or B: docs/step1.md#register_tile",
          code);
    } else if (c.stores > stored.stores / 2 && steps_in_registers(evidence_.trace) >= 3 &&
               c.strided_stores > c.stores / 4) {
      add(slots + kLoad * turn(c.loads), short_sums_finding(evidence_, code));
    } else if (c.stores > stored.stores / 2) {
      add(slots, "no-tile",
          format("The hot loop loads and stores C as it goes: %.0f%% as many stores as multiply-adds. Keep a "
                 "tile of C in registers, with k as the innermost loop: docs/step1.md#register_tile",
                 100 * stores / fmas()),
          code);
    } else if (const double tile = stores * loop_.turns_in_a_row;
               tile > registers() - 3 && loop_.turns_in_a_row <= 64) {
      add(slots, "spills",
          format("The tile has about %.0f sums, and there are only %d registers, so the sums live in memory. "
                 "Make MR or NR smaller, and leave a few registers for A and B: docs/step3.md#simd",
                 tile, registers()),
          code);
    } else {
      add_sums_in_memory(slots, stores, code);
    }
  }

  void add_sums_in_memory(double slots, double accesses, const Code& code) {
    add(slots, "sums-in-memory",
        format("The sums live in memory, although registers are free: %.0f accesses to them for %.0f "
               "multiply-adds. Keep the tile in a local array, and give its loops bounds that are known when "
               "compiling, so that they unroll; `#pragma GCC unroll 32` insists. Nothing in it may be "
               "volatile or unoptimised: docs/step3.md#simd",
               accesses, fmas()),
        code);
  }

  void look_at_spills() {
    const double spills = turn(counts_.spills), loads = turn(counts_.all().loads) + spills;
    if (spill_stores() == 0 && spills < fmas() / 4) return;
    const double slots = std::max(kLoad * loads, fmas()) + kStore * spill_stores();
    if (spills < 1.1 * spill_stores() && loop_.sums > 0) {
      return add(slots, "sums-in-memory",
                 "The compiler stores the sums to the stack in every turn, in case a call, a gather or a "
                 "masked load reads their array. Put `#pragma GCC unroll 32` on every loop over that array, "
                 "or use named variables: docs/step3.md#simd",
                 counting(&Counts::spills));
    }
    if (loop_.registers < registers() - 4)
      return add_sums_in_memory(slots, spills, counting(&Counts::spills));
    add(slots, "spills",
        format("The tile does not fit in the %d registers, so each turn moves sums to and from the stack "
               "%.0f times, for %.0f multiply-adds. Make MR or NR smaller, and leave a few registers for A "
               "and B: docs/step3.md#simd",
               registers(), spills, fmas()),
        counting(&Counts::spills));
  }

  void look_at_tile() {
    if (sums_are_in_memory() || counts_.atomics > 0) return;
    const double loads = turn(counts_.operands().loads), lines = turn(counts_.operands().misses[0]);
    if (kCycle * loop_.latency > kMargin * fmas()) {
      return add(
          kCycle * loop_.latency, "few-sums",
          format("Each multiply-add waits for the one before it, since the loop has only %d independent "
                 "sum%s. Keep 8 or more, in a larger tile of C (MR x NR): docs/step1.md#register_tile",
                 std::max(loop_.sums, 1), loop_.sums > 1 ? "s" : ""),
          evidence_.in_loop([&](int number) { return evidence_.instruction(number).computes(); }));
    }
    const Traffic operands = counts_.operands();
    if (counts_.gathers > 0 || builds_vectors() || operands.strided_loads > operands.loads / 5) return;
    const Code again = reloads(evidence_);
    const double distinct = loads - turn(evidence_.counts_of(again).operands().loads);
    // Loads that nearly fill their units already get in the multiply-adds' way.
    const double slots = 1.6 * std::max(kLoad * distinct, kLineFromL2 * lines);
    if (slots <= kMargin * fmas()) {
      return add(
          kLoad * loads, "reloads",
          format(
              "The tile needs %.0f loads, but the compiler makes %.0f, as it loads a vector again for each "
              "use. Load it into a variable, and keep it in its register with `asm(\"\" : \"+v\"(x))`.",
              distinct, loads),
          again);
    }
    add(slots, "small-tile",
        format("The tile is too small or too thin: %.0f loads serve only %.0f multiply-adds. Make it larger "
               "and nearer to square, so that each load is used more often: docs/step3.md#simd",
               distinct, fmas()),
        loop_.code);
  }

  void look_at_arithmetic() {
    if (turn(Work::kDivide) > 0) {
      add(fmas() + kDivide * turn(Work::kDivide), "division",
          "The hot loop divides, or takes a root, which costs as much as ten multiply-adds. Do that once, "
          "outside the loop, and multiply.",
          doing(Work::kDivide));
    }
    const double multiplies = turn(Work::kMultiply), adds = turn(Work::kAdd),
                 slots = turn(counts_.arithmetic());
    if (multiplies > adds + fmas() / 8) {
      add(slots, "extra-multiplies",
          format("Beside %.0f multiply-adds, each turn has %.0f more multiplies. Scale by alpha once, after "
                 "the sum or while packing: docs/step1.md#register_tile",
                 fmas(), multiplies - adds),
          doing(Work::kMultiply));
    } else if (multiplies > 0 && adds < 2 * multiplies) {
      add(slots, "no-fma",
          "It multiplies and adds in separate instructions. Fuse them, with an FMA intrinsic or as `sum += a "
          "* b`: docs/step3.md#simd",
          doing(Work::kAdd));
    }
    if (turn(Work::kConvert) > fmas() / 4)
      add(fmas() + turn(Work::kConvert), "conversions",
          "The hot loop converts numbers from one type to another. Keep to one type, or convert while "
          "packing.",
          doing(Work::kConvert));
  }

  // No tile needs many more loads than it has sums, unless it loads lane by lane.
  bool builds_vectors() const {
    const bool by_lanes =
        !loop_.is_scalar() && loop_.sums >= 4 && turn(counts_.operands().loads) > 1.3 * fmas() + 1;
    return by_lanes || turn(Work::kShuffle) > fmas() / 3;
  }

  void look_at_vector_building() {
    if (counts_.gathers > 0) {
      return add(
          fmas() + kGatheredLane * turn(evidence_.counts_of(counting(&Counts::gathers)).all().accesses()),
          "gathers",
          "The hot loop gathers its vectors one lane at a time. Pack the operand, or vectorise along its "
          "columns, so that a vector is one plain load: docs/step2.md#packed",
          counting(&Counts::gathers));
    }
    if (!builds_vectors()) return;
    const double shuffles = turn(Work::kShuffle), loads = turn(counts_.operands().loads);
    const double slots = std::max(turn(counts_.arithmetic()) + kCycle * shuffles, kLoad * loads);
    if (turn(Work::kAdd) > turn(Work::kMultiply)) {
      return add(slots, "shuffles",
                 "It adds up a vector's lanes inside the hot loop. Keep the sums in vectors until the loop "
                 "is over, best with an entry of C in each lane: docs/step3.md#simd",
                 doing(Work::kAdd));
    }
    add(slots, "shuffles",
        format("It builds its vectors from single numbers: %.0f loads and %.0f shuffles for %.0f "
               "multiply-adds. Pack the operands, so that a vector of A is one load, and a number of B one "
               "broadcast: docs/step3.md#simd",
               loads, shuffles, fmas()),
        evidence_.in_loop([&](int number) {
          return !evidence_.instruction(number).computes() &&
                 evidence_.instruction(number).uses_vector_registers();
        }));
  }

  void look_at_bookkeeping() {
    if (turn(Work::kIntegerDivide) > 0) {
      return add(fmas() + kDivide * turn(Work::kIntegerDivide), "division",
                 "The hot loop works out an index with / or %, which costs as much as ten multiply-adds. "
                 "Step a pointer instead.",
                 doing(Work::kIntegerDivide));
    }
    const double slots = kInstruction * turn(counts_.instructions);
    if (turn(Work::kCall) > 0.5) {
      return add(slots + kCall * turn(Work::kCall), "calls",
                 "The hot loop calls a function in every turn. Let the compiler inline it: define it in this "
                 "file, and call it directly.",
                 doing(Work::kCall));
    }
    if (turn(Work::kPrefetch) > fmas() / 2) {
      return add(fmas() + turn(Work::kPrefetch), "prefetches",
                 format("Each turn has %.0f prefetches for %.0f multiply-adds. One for each cache line is "
                        "enough, and packed panels need none.",
                        turn(Work::kPrefetch), fmas()),
                 doing(Work::kPrefetch));
    }
    const double branches = turn(Work::kBranch);
    if (branches > 1.9 && branches > fmas() / 8) {
      add(std::max(slots, fmas() + branches - 1), "branches",
          format("Each turn has %.0f branches for %.0f multiply-adds. Take the tests for edges or zeros out "
                 "of the hot loop, and give the tile's loops constant bounds: docs/step2.md#packed",
                 branches, fmas()),
          doing(Work::kBranch));
    } else if (fmas() >= 4 && !sums_are_in_memory() &&
               turn(Work::kInteger) > fmas()) {  // else the tile is the cure
      add(slots, "indexing",
          format("Each turn has %.0f integer instructions for %.0f multiply-adds. Step pointers through "
                 "packed panels, instead of working out each index: docs/step2.md#packed",
                 turn(Work::kInteger), fmas()),
          doing(Work::kInteger));
    }
  }

  const Evidence& evidence_;
  const HotLoop& loop_;
  const Counts& counts_;
  std::vector<Limit> limits_;
};

}  // namespace

Limits limits_of(const Evidence& evidence) { return LimitFinder(evidence).found(); }

}  // namespace lab

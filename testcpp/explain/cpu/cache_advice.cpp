// What the hot loop's cache misses say about the order of the loops, the blocks and the packing.
#include "counts.h"
#include "findings.h"

namespace lab {
namespace {

// Good blocks use a number about 100 times for each fetch from beyond L2.
constexpr double kLeastUsesBeyondL2 = 50, kLeastUsesBeyondL1 = 32;

// The block that is meant to stay in L2 shares it with C and with the other operand.
constexpr double kMostOfL2 = 0.7;

constexpr Region kDataRegions[] = {kMatrixA, kMatrixB, kMatrixC, kPackedA, kPackedB, kOtherMemory};

class Misses {
 public:
  explicit Misses(const Evidence& evidence)
      : evidence_(evidence), trace_(evidence.trace), counts_(evidence.loop.counts), all_(counts_.all()) {}

  std::optional<Finding> finding() const {
    // Each entry must come once, whatever the kernel does.
    const double needed = trace_.problem.least_bytes() * trace_.covered() / kLineBytes;
    const auto too_many = [&](double misses, double least_uses) {
      return misses > 2 * needed && uses_for_each(misses) < least_uses;
    };
    const bool beyond_l2 = too_many(all_.misses[1], kLeastUsesBeyondL2);
    const Region strided = most([](const Traffic& traffic) { return traffic.strided_loads; });
    const bool jumps = all_.strided_loads > all_.loads / 10 && too_many(all_.misses[0], kLeastUsesBeyondL1);
    if (jumps && walks_along_rows(strided)) return loop_order(strided);

    const Region worst = most([](const Traffic& traffic) { return traffic.misses[1]; });
    // A block that would fit, but for its conflicts, needs packing. Any other needs a better size first.
    const bool would_fit = !too_many(all_.misses[1] - all_.conflicts[1], kLeastUsesBeyondL2 / 2);
    if (beyond_l2 && would_fit && all_.conflicts[1] > all_.misses[1] / 2) return conflicts(worst, 1);
    if (beyond_l2) {
      Finding blocks = worst == kPackedA || worst == kPackedB ? block_sizes(worst) : no_blocks(worst);
      if (too_many(all_.misses[1], kLeastUsesBeyondL2 / 2)) blocks.worth = Finding::kCertain;
      return blocks;
    }
    if (all_.conflicts[0] > all_.misses[0] / 2 && too_many(all_.conflicts[0], kLeastUsesBeyondL1))
      return conflicts(most([](const Traffic& traffic) { return traffic.conflicts[0]; }), 0);
    if (jumps) return not_packed(strided);
    return {};
  }

 private:
  static bool is_matrix(Region region) { return region >= kMatrixA && region <= kMatrixC; }

  double uses_for_each(double missed_lines) const {
    return counts_.products() / (std::max(missed_lines, 1.0) * kLineBytes / evidence_.loop.number_bytes);
  }

  template <class Count>
  Region most(const Count& count) const {
    return *std::max_element(std::begin(kDataRegions), std::end(kDataRegions), [&](Region x, Region y) {
      return count(counts_.regions[x]) < count(counts_.regions[y]);
    });
  }

  Code touching(Region region) const {
    return evidence_.in_loop(
        [&](int number) { return trace_.by_instruction[number].regions[region].accesses() > 0; });
  }

  // With a tile, a jump from column to column is by design.
  bool walks_along_rows(Region region) const {
    const Traffic& traffic = counts_.regions[region];
    return is_matrix(region) && all_.loads > 1.4 * counts_.fmas() &&
           traffic.bytes_loaded <= 16 * traffic.loads && evidence_.loop.sums <= 2;
  }

  Finding loop_order(Region region) const {
    return {"loop-order", 0,
            format("The innermost loop jumps through %s, a whole leading dimension at each step, so it uses "
                   "one number of each cache line that it fetches. Reorder the loops so that the innermost "
                   "moves through neighbouring entries: docs/step1.md#loop_order",
                   name_of(region)),
            touching(region), Finding::kCertain};
  }

  Finding conflicts(Region region, int level) const {
    return {"conflicts", 0,
            format("%.0f%% of the hot loop's L%d misses are conflicts: the columns of %s lie a power of two "
                   "apart, or nearly, and so crowd into a few of the cache's sets. %s: docs/step2.md#packed",
                   100 * all_.conflicts[level] / all_.misses[level], level + 1, name_of(region),
                   is_matrix(region)
                       ? "Pack each block into a contiguous buffer"
                       : "Lay the buffer out in panels, in the order that it is read, or pad its columns"),
            touching(region)};
  }

  Finding not_packed(Region region) const {
    return {
        "not-packed", 0,
        format("At each step the hot loop jumps to another column of %s, which the prefetcher cannot follow. "
               "Pack each block into panels, in the order that the loop reads it: docs/step2.md#packed",
               name_of(region)),
        touching(region)};
  }

  Finding no_blocks(Region region) const {
    return {"not-blocked", 0,
            format("It fetches %s from beyond L2 again and again: %s in all, each number for only %.2g "
                   "multiply-adds. Work on blocks that fill about half of L2 (%s), such as 128 x 256, and "
                   "finish with each before the next: docs/step2.md#blocked",
                   name_of(region),
                   bytes_text(counts_.regions[region].misses[1] * kLineBytes / trace_.covered()).c_str(),
                   uses_for_each(counts_.regions[region].misses[1]),
                   bytes_text(double(trace_.caches.l2)).c_str()),
            touching(region)};
  }

  // One block should stay in L2 while the other's panels stream past it.
  Finding block_sizes(Region missed) const {
    const Region other = missed == kPackedA ? kPackedB : kPackedA;
    const double l2 = double(trace_.caches.l2), kc = steps_in_registers(trace_),
                 uses = uses_for_each(counts_.regions[missed].misses[1]);
    const auto bytes = [&](Region region) {
      return trace_.bytes_held[region] /
             std::max(1, std::min(trace_.working_threads(), trace_.problem.threads));
    };
    const auto side = [&](Region region) { return bytes(region) / kc / evidence_.loop.number_bytes; };
    const auto side_name = [](Region region) { return region == kPackedA ? "MC" : "NC"; };
    const auto block = [&](Region region) {
      return format("%s takes %s (%s about %.0f, KC about %.0f)", name_of(region),
                    bytes_text(bytes(region)).c_str(), side_name(region), side(region), kc);
    };
    const bool other_stays = bytes(other) > 0 && bytes(other) < kMostOfL2 * l2;
    if (other_stays && uses > side(other) / 2 && missed == kPackedB) {
      return {"mc-too-small", 0,
              format("The packed B comes from beyond L2 for every block of A, and %s, so each fetch serves "
                     "few rows. Raise MC until that block fills about half of L2 (%s): docs/step2.md#packed",
                     block(other).c_str(), bytes_text(l2).c_str()),
              touching(missed)};
    }
    if (other_stays && missed == kPackedB) {
      return {"macro-kernel-order", 0,
              format("All of the packed B, %s, comes from beyond L2 again for every %.0f rows of A. Swap the "
                     "two loops around the micro-kernel, so that one panel of B serves the whole block of A, "
                     "or lower NC: docs/step2.md#packed",
                     bytes_text(bytes(missed)).c_str(), uses),
              touching(missed)};
    }
    const Region large = bytes(kPackedA) >= kMostOfL2 * l2 / 2 ? kPackedA : missed;
    return {
        "block-too-large", 0,
        format("The block does not stay in L2 (%s): %s, and is fetched again for every %.0f multiply-adds on "
               "each number. Lower %s until it fills about half of L2: docs/step2.md#packed",
               bytes_text(l2).c_str(), block(large).c_str(), uses,
               kc <= 400            ? side_name(large)
               : side(large) <= 256 ? "KC"
                                    : format("KC and %s", side_name(large)).c_str()),
        touching(large)};
  }

  const Evidence& evidence_;
  const Trace& trace_;
  const Counts& counts_;
  Traffic all_;
};

}  // namespace

std::optional<Finding> cache_finding(const Evidence& evidence) { return Misses(evidence).finding(); }

}  // namespace lab

// The time that goes to anything but the hot loop: packing, C, edges, buffers and calls.
#include <cmath>

#include "counts.h"
#include "findings.h"

namespace lab {
namespace {

// A good copy of one entry takes up to about three cycles.
constexpr double kSlotsToPack = 6;

// With fewer steps than this in each visit to C, the visits show.
constexpr double kLeastSteps = 100;

bool divides_for_each(const Counts& counts, double entries) {
  return counts.of(Work::kIntegerDivide) + counts.of(Work::kDivide) > entries / 8;
}
bool calls_for_each(const Counts& counts, double entries) { return counts.of(Work::kCall) > entries / 4; }

std::string why_packing_is_slow(const Counts& counts, double entries) {
  const Traffic traffic = counts.all();
  if (divides_for_each(counts, entries))
    return "It divides for each entry. Use nested loops that step a pointer";
  if (calls_for_each(counts, entries))
    return "It calls a function for each entry. Copy in plain loops, which the compiler can vectorise";
  if (traffic.strided_loads + traffic.strided_stores + counts.gathers > entries / 4 &&
      traffic.misses[0] > entries / 2)
    return "Its inner loop jumps from column to column, and misses the cache at each entry. Swap its loops, "
           "so that it reads and writes neighbours";
  return format(
      "It runs %.2g instructions for each. Copy whole panels with no test inside, reading and writing "
      "neighbours, and treat the last panel apart",
      counts.instructions / entries);
}

void look_at_packing(const Evidence& evidence, Region matrix, Findings& findings) {
  const Trace& trace = evidence.trace;
  const bool is_a = matrix == kMatrixA;
  const Code code = evidence.code_of(is_a ? Phase::kPackingA : Phase::kPackingB);
  const Counts counts = evidence.counts_of(code);
  const double share = evidence.share_of(code),
               entries = counts.regions[matrix].bytes_loaded / evidence.loop.number_bytes;
  if (entries == 0) return;
  const double written = counts.regions[is_a ? kPackedA : kPackedB].bytes_stored / evidence.loop.number_bytes;
  if (written < entries / 2) {
    return findings.push_back({"other-work", share * (1 - written / entries),
                               format("Outside the micro-kernel it reads each entry of %s %.0f times, mostly "
                                      "without packing it. Take that pass out of the loops.",
                                      name_of(matrix), trace.copies_of(matrix)),
                               code});
  }
  // Padding alone does not multiply what is written. Copying the packed panels again does.
  const double recopies =
      counts.regions[is_a ? kPackedA : kPackedB].loads > 0 ? std::max(1.0, written / entries) : 1;
  const double copies = trace.copies_of(matrix) * recopies,
               slots = evidence.slots_in(code) / entries / recopies;
  const double served = double(is_a ? trace.problem.n : trace.problem.m) / std::max(copies, 1.0);
  const char* name = name_of(matrix);
  const bool repeats = copies > 1.5 * trace.problem.threads;
  if (repeats) {
    findings.push_back(
        {"repacking", share * (1 - 1 / copies),
         format("Each entry of %s is packed %.0f times, and each copy serves only %.0f %s of C. Move that "
                "packing out of the loop over the %s, or raise %s: docs/step2.md#packed",
                name, copies, served, is_a ? "columns" : "rows", is_a ? "columns" : "rows",
                is_a ? "NC" : "MC"),
         code, Finding::kIfCostly, true});
  }
  if (slots > 2 * kSlotsToPack) {
    // Repeated copies may be slow only because they wait for memory. Curing a counted fault helps them all.
    const bool is_counted = divides_for_each(counts, entries) || calls_for_each(counts, entries);
    const double curable = repeats && !is_counted ? share / copies : share;
    findings.push_back(
        {"slow-packing", curable * (1 - kSlotsToPack / slots),
         format(
             "Packing %s takes about %.0f cycles for each entry, where 2 would do. %s: docs/step2.md#packed",
             name, slots / 2, why_packing_is_slow(counts, entries).c_str()),
         code});
  } else if (!repeats && served < 64) {
    findings.push_back({"needless-packing", share,
                        format("At this shape a packed entry of %s serves only %.0f multiply-adds, too few "
                               "to pay for its copy. Read it where it lies: docs/step3.md#small",
                               name, served),
                        code});
  }
}

// The hot loop tells how often its tiles must visit C. Returns whether other code makes many more visits.
bool look_at_extra_passes(const Evidence& evidence, const Code& code, Findings& findings) {
  const HotLoop& loop = evidence.loop;
  const Trace& trace = evidence.trace;
  if (loop.sums < 4 || loop.counts.number_stores > 0) return false;
  const double steps = loop.turns_in_a_row * loop.each_turn(loop.counts.fmas()) / loop.sums,
               needed = std::ceil(double(trace.problem.k) / steps);
  const Traffic c = trace.total().regions[kMatrixC];
  const double passes = trace.passes_over_c() * std::max(1.0, c.bytes_loaded / c.bytes_stored);
  if (steps < kLeastSteps / 2 || passes < 2 * needed + 2) return false;
  findings.push_back({"other-work", evidence.share_of(code) * (1 - needed / passes),
                      format("It passes over all of C %.0f times, where its tiles need %.0f. Take the copy, "
                             "the scaling or the scan out of the loops.",
                             passes, needed),
                      code});
  return true;
}

void look_at_c(const Evidence& evidence, Findings& findings) {
  const Trace& trace = evidence.trace;
  const Code code = evidence.code_of(Phase::kUpdatingC);
  const Traffic c = evidence.counts_of(code).regions[kMatrixC];
  const double share = evidence.share_of(code), steps = steps_in_registers(trace);
  if (c.stores == 0 || look_at_extra_passes(evidence, code, findings)) return;
  const double passes = trace.passes_over_c() * c.bytes_stored / trace.total().regions[kMatrixC].bytes_stored;
  if (steps < kLeastSteps && passes >= 3) {
    const double around_loop =
        evidence.share_of(evidence.code_of(Phase::kMicroKernel)) - evidence.share_of(evidence.loop.code);
    findings.push_back(short_sums_finding(evidence, code));
    findings.back().loss = (share + std::max(0.0, around_loop)) * (1 - steps / 256);
    return;
  }
  const Code one_by_one = evidence.around(evidence.code_where([&](int number) {
    const Traffic& own = trace.by_instruction[number].regions[kMatrixC];
    return evidence.phases[number] == Phase::kUpdatingC && own.stores > 0 &&
           own.bytes_stored <= own.stores * evidence.loop.number_bytes;
  }));
  const Traffic slow = evidence.counts_of(one_by_one).regions[kMatrixC];
  if (slow.bytes_stored < c.bytes_stored / 2) {
    if (steps < kLeastSteps || c.misses[1] == 0) return;
    return findings.push_back({"waits-for-c", share - 0.1,
                               "After each tile it waits for C to come from beyond L2. Prefetch the tile of "
                               "C before the loop over k: docs/step3.md#simd",
                               code});
  }
  const bool along_rows = slow.strided_stores > slow.stores / 2 && slow.misses[0] > slow.stores / 4;
  findings.push_back({"slow-update", 0.8 * share,
                      format("C is updated one number at a time%s. Add to it a whole vector at a time, down "
                             "its columns, and keep the slow way for the edges: docs/step3.md#simd",
                             along_rows ? ", jumping from column to column" : ""),
                      one_by_one});
}

void look_at_edges(const Evidence& evidence, Findings& findings) {
  const Code edges = evidence.code_of(Phase::kEdges);
  const Counts all = evidence.trace.multiplying();
  const double work = evidence.counts_of(edges).products() / all.products(), share = evidence.share_of(edges);
  const double main_share = evidence.share_of(evidence.code_of(Phase::kMicroKernel));
  // Without a tile, such code is only the leftovers of a loop that the compiler vectorised.
  if (work > 0 && work < 1 && evidence.loop.counts.number_stores < evidence.loop.counts.fmas() / 5) {
    findings.push_back({"slow-edges", share - main_share * work / (1 - work),
                        format("The edges hold %.2g%% of the multiply-adds, but take %.0f%% of the time. Pad "
                               "the panels with zeros, run the fast micro-kernel there too, and store only "
                               "the part of the tile that is in C: docs/step2.md#packed",
                               100 * work, 100 * share),
                        edges});
  }
  const double done = all.multiply_adds() / evidence.trace.multiply_adds();
  if (evidence.trace.complete && done > 1.1) {
    findings.push_back(
        {"wasted-arithmetic", main_share * (1 - 1 / done),
         format("It does %.2g times the multiply-adds that the product needs. Pad no further than to whole "
                "tiles, compute nothing twice, and use smaller tiles at the edges: docs/step3.md#small",
                done),
         evidence.loop.code});
  }
}

void look_at_buffers(const Evidence& evidence, Findings& findings) {
  const double covered = evidence.trace.covered();
  const Code zeroing = evidence.code_of(Phase::kZeroing), allocating = evidence.code_of(Phase::kAllocating);
  findings.push_back({"zeroing", evidence.share_of(zeroing),
                      format("It clears %s of buffers in each call. Clear only what is read before it is "
                             "written, such as the padding of the last panel: docs/step2.md#packed",
                             bytes_text(evidence.counts_of(zeroing).all().bytes_stored / covered).c_str()),
                      zeroing});
  if (allocating.empty()) return;
  // The system's time for a fresh page is sampled wherever the page is first touched.
  const double faults = evidence.profile.page_faults,
               in_system = faults > 100 ? evidence.profile.system_share : 0;
  findings.push_back(
      {"allocation", std::max(evidence.share_of(allocating), in_system),
       format("Each call allocates or frees memory %.0f times%s. Allocate the buffers once, outside the "
              "loops, and keep them from call to call: docs/step2.md#packed",
              evidence.counts_of(allocating).instructions / covered,
              in_system > 0 ? format(", and the system must find and clear %.0f fresh pages", faults).c_str()
                            : ""),
       allocating});
}

void look_at_the_rest(const Evidence& evidence, Findings& findings) {
  const Code calls = evidence.code_of(Phase::kLibraryCalls), rest = evidence.code_of(Phase::kRest);
  if (!calls.empty()) {
    const int slowest = *std::max_element(calls.begin(), calls.end(), [&](int x, int y) {
      return evidence.profile.shares[x] < evidence.profile.shares[y];
    });
    findings.push_back(
        {"library-calls",
         evidence.share_of(calls),
         format("It calls %s %.0f times in each product. Take that call out of the loops.",
                evidence.instruction(slowest).target.c_str(),
                evidence.trace.by_instruction[slowest].instructions / evidence.trace.covered()),
         {slowest}});
  }
  findings.push_back({"other-work", evidence.share_of(rest) - kLeastLoss,
                      "This code neither multiplies nor packs. Do it less often, or not at all.", rest});
}

}  // namespace

void add_overhead_findings(const Evidence& evidence, Findings& findings) {
  for (const Region matrix : {kMatrixA, kMatrixB}) look_at_packing(evidence, matrix, findings);
  look_at_c(evidence, findings);
  look_at_edges(evidence, findings);
  look_at_buffers(evidence, findings);
  look_at_the_rest(evidence, findings);
}

}  // namespace lab

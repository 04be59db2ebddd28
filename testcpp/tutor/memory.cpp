// Hypotheses about where a kernel reads and writes.
#include "causes.h"

namespace lab {
namespace {

// "it updates 4 x 6 entries of a 1 x 1 C", if the strays make up such a rectangle.
std::string overrun_text(const Experiment& x, const std::vector<Index>& strays) {
  const Operand& c = x.call.c;
  Index length = c.length(), lines = c.lines();
  for (const Index offset : strays) {
    length = std::max(length, offset % c.leading_dimension + 1);
    lines = std::max(lines, offset / c.leading_dimension + 1);
  }
  if (strays.empty() || x.problem.padding == 0 || length * lines != c.rows * c.cols + std::ssize(strays))
    return "";
  return format(": it updates %td x %td entries where C is %td x %td", c.by_rows ? lines : length,
                c.by_rows ? length : lines, c.rows, c.cols);
}

}  // namespace

Finding unaligned_access(const Failure& failure, Probe& probe) {
  const bool caught = failure.watched.report && failure.watched.report->fault() == Fault::kUnaligned;
  if (!caught && (!failure.seen.fault.is_access() || failure.seen.fault_location)) return {};
  Experiment x(with_whole_tiles(failure.problem));
  const bool runs_aligned = probe.run(x, false).finished;
  x.problem.placement = Placement::kMisaligned;
  const bool needs_aligned_operands = runs_aligned && !probe.run(x, false).finished;
  if (!needs_aligned_operands && !caught && failure.seen.fault.kind != Fault::kUnaligned) return {};
  return Cause{
      "unaligned", "step3.md#simd",
      needs_aligned_operands
          ? "An aligned vector load or store meets an unaligned address in A, B or C. Their columns may "
            "start "
            "anywhere, so use the unaligned form, such as _mm256_loadu_pd."
      : runs_aligned
          ? "An aligned vector load or store meets an address that is unaligned at this size. Every column, "
            "tile and panel must start on a vector's boundary, and not just the first. Or use the unaligned "
            "form."
          : "An aligned vector load or store meets an unaligned address, and aligning A, B and C is no cure. "
            "Align your own buffers (malloc gives only 16 bytes), or use the unaligned form."};
}

Finding writes_to_input(const Failure& failure, Probe&) {
  const std::optional<Location>& location = failure.seen.fault_location;
  if (!location || !location->inside) return {};
  return Cause{"writes-input", "step1.md#the-contract",
               "It writes to " + location->text + ". A and B belong to the caller: work on a copy."};
}

// NaN is put in fresh memory and in an earlier call's inputs. If it comes out in C, the kernel read it.
Finding stale_memory(const Failure& failure, Probe& probe) {
  Experiment earlier(failure.earlier.value_or(Problem()));
  for (Dense* matrix : {&earlier.A, &earlier.B, &earlier.C}) matrix->fill(NAN);
  const auto run_dirty = [&](const Problem& problem) {
    Experiment x(probe.subject.interface.nearest(problem));
    x.scribble = static_cast<unsigned char>(kNanByte);
    if (failure.earlier) x.earlier = &earlier;
    return probe.run(x);
  };
  if (!run_dirty(failure.problem).has_nan() || !probe.run(failure.problem).right()) return {};
  const char* leftovers = failure.earlier ? "what an earlier call left behind" : "whatever was in memory";
  Problem whole_k = failure.problem;
  whole_k.k = with_whole_tiles(whole_k).k;
  if (run_dirty(whole_k).right() || run_dirty(with_whole_tiles(whole_k)).right()) {
    return Cause{
        "padding-not-zeroed", "step2.md#packed",
        format("Padding is not zeroed: at a partial tile %s reaches C, and with whole tiles it does not. "
               "Fill the rest of the padded buffer, or of the scratch tile, with zeros.",
               leftovers)};
  }
  return Cause{"uninitialised", "step1.md#register_tile",
               format("An accumulator or a buffer is not set to zero: %s reaches C. Does it "
                      "have an initialiser, and does any memset count bytes?",
                      leftovers)};
}

// The earlier call has the same sizes and addresses, and other numbers.
Finding remembered_inputs(const Failure& failure, Probe& probe) {
  const Problem& problem = failure.problem;
  if (!failure.earlier || failure.earlier->shape_text() != problem.shape_text() ||
      *failure.earlier == problem)
    return {};
  if (!probe.attempt(problem, problem).verdict.passed()) return {};
  if (failure.earlier->alpha != problem.alpha || failure.earlier->beta != problem.beta)
    return kept_state(failure, probe);
  return Cause{"remembers", "step1.md#the-contract",
               "It keeps something of A or B from the last call, and reuses it when the sizes and addresses "
               "repeat. The numbers at an address may change between calls."};
}

Finding kept_state(const Failure& failure, Probe&) {
  if (!failure.earlier) return {};
  const bool scalars =
      failure.earlier->alpha != failure.problem.alpha || failure.earlier->beta != failure.problem.beta;
  return Cause{
      "remembers", "step1.md#the-contract",
      format(
          "It is right in a first call, and wrong after another%s. So it keeps something between calls: is a "
          "static variable, or what a static lambda captures, set only once or never set back?",
          scalars ? " with another alpha or beta" : "")};
}

// For want of a deeper cause: an index or a bound so wrong that no room around the matrices would help.
Finding out_of_bounds(const Failure& failure, Probe& probe) {
  if (!failure.seen.fault.is_access() || (!failure.seen.fault_location && !failure.watched.report)) return {};
  const char* advice = fails_only_when_tiny(failure.problem, probe)
                           ? kTinyAdvice
                           : "Check the index there, and the bounds and steps of the loops around it.";
  return Cause{"out-of-bounds", "tutor.md#crashes-and-hangs",
               "An index runs out of its matrix: " + failure.seen.verdict.reason + ". " + advice};
}

// Given room, and zeros to find there, a kernel whose only fault is to overrun gets C right.
Finding past_the_edge(const Failure& failure, Probe& probe) {
  Experiment x(spaced_out(failure.problem, probe));
  const Output roomy = probe.run(x);
  if (!roomy.right()) return {};
  if (x.problem.padding > 0 && !cured_by(x.problem, probe, [](Problem&) {})) return {};

  Problem at_guard = x.problem;
  at_guard.placement = Placement::kAtEnd;
  const Attempt guarded = failure.seen.fault_location ? failure.seen : probe.attempt(at_guard);
  const std::optional<Location>& location = guarded.fault_location;
  x.junk_around = true;  // since adding a product with 0 may leave no trace
  const std::vector<Index> strays = roomy.strays.empty() ? probe.run(x).strays : roomy.strays;
  if (!strays.empty() || (location && location->which == kC && guarded.fault.kind != Fault::kRead)) {
    return Cause{"store-past-edge", "step2.md#packed",
                 "It stores past the edge of C" + overrun_text(x, strays) +
                     ". Store only the part of a tile that lies inside C, and check each loop's last turn."};
  }
  if (!location || guarded.fault.kind == Fault::kWrite) return {};
  if (fails_only_when_tiny(failure.problem, probe))
    return Cause{"read-past-edge", "step1.md#register_tile",
                 "It reads " + location->text + ". " + kTinyAdvice};
  return Cause{"read-past-edge", "step2.md#packed",
               "It reads " + location->text +
                   ". With zeros there C would be right, so a load or a copy takes a "
                   "whole tile where only part of one is left, or runs one step ahead."};
}

}  // namespace lab

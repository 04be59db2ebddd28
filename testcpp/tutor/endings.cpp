// Hypotheses about a kernel that does not return, or returns too soon.
#include "causes.h"

namespace lab {
namespace {

constexpr char kCrashLesson[] = "tutor.md#crashes-and-hangs";

std::string sentence(std::string text) {
  text.front() = char(std::toupper(text.front()));
  return text.ends_with('.') ? text : text + ".";
}

bool mentions(const std::string& text, std::initializer_list<const char*> words) {
  const std::string lower = lower_case(text);
  return std::any_of(words.begin(), words.end(),
                     [&](const char* word) { return lower.find(word) != std::string::npos; });
}

// What to look for, given how the buffer was made and when it overflows.
std::string advice_on_overflow(const Failure& failure, Probe& probe) {
  const SanitizerReport& report = *failure.watched.report;
  const SourceLines& lines = probe.subject.lines;
  const Stack made = lines.own(report.made_at), stack = lines.own(report.stack);
  const std::string allocation = made.empty() ? "" : lines.text(made.front());
  if (mentions(allocation, {"malloc", "aligned_alloc", "memalign"}) &&
      !mentions(allocation, {"size", "bytes", "8"}))
    return "Its size must be given in bytes: is sizeof(double) missing?";
  if (failure.earlier)
    return "That happens only after another call: is the buffer sized once, for the first call?";
  if (report.before_start) return "The index or the pointer went below zero.";
  if (fails_only_when_tiny(failure.problem, probe)) return kTinyAdvice;
  const bool packing =
      std::any_of(stack.begin(), stack.end(), [](const Frame& f) { return mentions(f.function, {"pack"}); });
  if (packing && report.access == Fault::kWrite)
    return "The buffer must hold the whole block, rounded up to whole panels. Is the block's size a multiple "
           "of the tile's, and no larger than the buffer was made for?";
  return "Either the buffer is too small for what goes into it, or the index runs too far.";
}

}  // namespace

Finding own_buffer(const Failure& failure, Probe& probe) {
  const std::optional<SanitizerReport>& report = failure.watched.report;
  if (!report || !report->in_own_buffer()) {
    if (!failure.watched.bad_index) return {};
    return Cause{"buffer-overflow", kCrashLesson,
                 "It indexes an array of its own out of range: " + failure.watched.bad_index->message + "."};
  }
  const std::string fact = sentence(report->summary());
  if (report->kind.starts_with("stack-use-after")) {
    return Cause{"buffer-lifetime", kCrashLesson,
                 fact +
                     " A pointer or a reference to it has outlived it. A thread, above all, needs its own "
                     "copy of a loop's variable."};
  }
  if (report->kind.ends_with("-free")) return Cause{"buffer-lifetime", kCrashLesson, fact};
  const bool overruns = mentions(report->kind, {"flow", "unknown"});
  return Cause{"buffer-overflow", kCrashLesson,
               overruns ? fact + " " + advice_on_overflow(failure, probe) : fact};
}

Finding ended_itself(const Failure& failure, Probe&) {
  const std::optional<SanitizerReport>& report = failure.watched.report;
  const std::string reason = sentence(failure.seen.verdict.reason);
  const Fault& fault = failure.seen.fault;
  if (fault.kind == Fault::kStackOverflow || (report && report->fault() == Fault::kStackOverflow)) {
    constexpr std::size_t kDeepestWithoutRecursion = 100;
    if (report && report->stack.size() > kDeepestWithoutRecursion)
      return Cause{"stack-overflow", kCrashLesson,
                   "Its stack overflowed, in a recursion that does not end. Check the base case, and that "
                   "every call gets a smaller problem."};
    return Cause{
        "stack-overflow", kCrashLesson,
        "Its stack overflowed. A stack holds 8 MB or less, so an array that grows with the matrices, or a "
        "large block, belongs on the heap."};
  }
  switch (fault.kind) {
    case Fault::kAssertion: return Cause{"assert", kCrashLesson, reason};
    case Fault::kException: return Cause{"exception", kCrashLesson, reason};
    case Fault::kExit: return Cause{"exit", kCrashLesson, reason + " A kernel must return to its caller."};
    case Fault::kDivision: return Cause{"division-by-zero", kCrashLesson, reason};
    case Fault::kUnjoinedThread:
      return Cause{"unjoined-thread", "step3.md#threads",
                   reason + " Call join() on each thread before returning."};
    default: break;
  }
  if (fault.kind == Fault::kOtherSignal && failure.seen.verdict.reason.starts_with("it ran an instruction"))
    return Cause{"illegal-instruction", kCrashLesson, reason};
  if (fault.is_null())
    return Cause{"null-pointer", kCrashLesson,
                 reason + " Was the buffer allocated, and does the allocation reach this pointer?"};
  return {};
}

Finding hang(const Failure& failure, Probe& probe) {
  const std::optional<SanitizerReport>& report = failure.watched.report;
  if (failure.seen.verdict.status != Status::kTimeout || !report ||
      probe.subject.lines.own(report->stack).empty())
    return {};
  const auto waits = [](const Frame& frame) {
    for (const char* word : {"futex", "pthread_", "wait", "join", "gomp_", "GOMP_", "lock", "yield"}) {
      if (frame.function.find(word) != std::string::npos && frame.function.find("block") == std::string::npos)
        return true;
    }
    return false;
  };
  if (std::any_of(report->stack.begin(), report->stack.end(), waits)) {
    return Cause{
        "deadlock", "step3.md#threads",
        "It waits for ever, at the line below, for a thread that never gets there. Does every thread "
        "reach each barrier, release each lock and leave its loop?"};
  }
  return Cause{
      "endless-loop", kCrashLesson,
      "A loop never ends: the one at the line below, or one around it. Does its own counter advance, "
      "and can that step over the end?"};
}

// C is wrong when the kernel returns, and right a moment later.
Finding late_threads(const Failure& failure, Probe& probe) {
  if (failure.seen.verdict.status != Status::kWrong || !probe.subject.on_cpu) return {};
  for (int round = 0; round < 4; ++round) {
    if (!probe.comes_right_later(failure.problem)) continue;
    return Cause{"unjoined-thread", "step3.md#threads",
                 "It returns while its threads are still at work: C is right only a moment later. Join every "
                 "thread, or wait for it, before returning."};
  }
  return {};
}

}  // namespace lab

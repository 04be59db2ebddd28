// Hypotheses about a kernel that does not return, or returns too soon.
#include "causes.h"

namespace lab {
namespace {

constexpr char kLesson[] = "tutor.md#crashes-and-hangs";

std::string sentence(std::string text) {
  text.front() = char(std::toupper(text.front()));
  return text + ".";
}

std::string advice_for(const SanitizerReport& report, const SourceLines& lines) {
  if (report.kind.find("overflow") == std::string::npos && report.kind != "unknown-crash") return "";
  const Stack made = lines.own(report.made_at);
  const std::string line = made.empty() ? "" : lines.text(made.front());
  const bool counts_bytes = line.find("alloc") != std::string::npos && line.find("alloca") == std::string::npos;
  if (counts_bytes && line.find("sizeof") == std::string::npos && report.bytes % 4 != 0)
    return " Its size must be given in bytes: is sizeof(double) missing?";
  if (report.before_start) return " The index or the pointer went below zero.";
  return " Either the buffer is too small for what goes into it, with any padding, or the index runs too far.";
}

}  // namespace

Finding own_buffer(const Failure& failure, Probe& probe) {
  const std::optional<SanitizerReport>& report = failure.watched.report;
  if (report && report->in_own_buffer()) {
    const bool lifetime = report->kind.ends_with("-free") || report->kind.find("use-after") != std::string::npos;
    return Cause{lifetime ? "buffer-lifetime" : "buffer-overflow", kLesson,
                 sentence(report->summary()) + advice_for(*report, probe.subject.lines)};
  }
  if (!failure.watched.bad_index) return {};
  return Cause{"buffer-overflow", kLesson, "It indexes an array of its own out of range: " + failure.watched.bad_index->message + "."};
}

Finding ended_itself(const Failure& failure, Probe&) {
  const std::optional<SanitizerReport>& report = failure.watched.report;
  const std::string reason = sentence(failure.seen.verdict.reason);
  const Fault& fault = failure.seen.fault;
  if (fault.kind == Fault::kStackOverflow || (report && report->fault() == Fault::kStackOverflow)) {
    constexpr std::size_t kDeepestWithoutRecursion = 100;
    if (report && report->stack.size() > kDeepestWithoutRecursion)
      return Cause{"stack-overflow", kLesson, "Its stack overflowed, in a recursion that does not end. Check the base case, and that every call gets a smaller problem."};
    return Cause{"stack-overflow", kLesson,
                 "Its stack overflowed. A stack holds 8 MB or less, so an array that grows with the matrices, or a "
                 "large block, belongs on the heap."};
  }
  switch (fault.kind) {
    case Fault::kAssertion: return Cause{"assert", kLesson, reason};
    case Fault::kException: return Cause{"exception", kLesson, reason};
    case Fault::kExit: return Cause{"exit", kLesson, reason + " A kernel must return to its caller."};
    case Fault::kDivision: return Cause{"division-by-zero", kLesson, reason};
    case Fault::kUnjoinedThread:
      return Cause{"unjoined-thread", "step3.md#threads", reason + " Call join() on each thread before returning."};
    default: break;
  }
  if (fault.is_null()) return Cause{"null-pointer", kLesson, reason + " Was the buffer allocated, and does the allocation reach this pointer?"};
  return {};
}

Finding hang(const Failure& failure, Probe& probe) {
  const std::optional<SanitizerReport>& report = failure.watched.report;
  if (failure.seen.verdict.status != Status::kTimeout || !report || probe.subject.lines.own(report->stack).empty()) return {};
  const auto waits = [](const Frame& frame) {
    for (const char* word : {"futex", "pthread_", "wait", "join", "gomp_", "GOMP_", "lock", "yield"}) {
      if (frame.function.find(word) != std::string::npos && frame.function.find("block") == std::string::npos) return true;
    }
    return false;
  };
  if (std::any_of(report->stack.begin(), report->stack.end(), waits)) {
    return Cause{"deadlock", "step3.md#threads",
                 "It waits for ever, at the line below, for a thread that never gets there. Does every thread "
                 "reach each barrier, release each lock and leave its loop?"};
  }
  return Cause{"endless-loop", kLesson,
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

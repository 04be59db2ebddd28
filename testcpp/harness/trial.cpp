#include "trial.h"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "testcpp/harness/problem/inputs.h"
#include "testcpp/harness/problem/sweep.h"
#include "testcpp/harness/process/access.h"
#include "testcpp/plugin/text.h"

namespace lab {
namespace {

template <class Wide, class Change>
void write(const Problem& problem, Which which, const Operand& to, int part_bytes, const Change& change) {
  sweep(to, problem.batch,
        [=, input = Input<Wide>(problem, which), data = to.data](Index in_batch, Index i, Index j,
                                                                 Index offset) {
          store(data, offset, part_bytes, change(input(in_batch, i, j)));
        });
}

template <class Wide>
void write_operand(const Problem& problem, Which which, const Operand& to, bool conjugate) {
  write<Wide>(problem, which, to, format_of(problem.precision).part_bytes,
              [=](Wide value) { return conjugate ? as<Wide>(std::conj(value)) : value; });
}

// Two products by the reference: A B, and |A| |B|.
template <class Wide>
Expected<Wide> full_product(const Problem& problem, Reference& reference) {
  Expected<Wide> expected;
  expected.entries.resize(problem.m * problem.n * problem.batch);
  if (expected.entries.empty()) return expected;
  Problem stand_in = Reference::stand_in(problem);
  const auto compute = [&](const auto& change, auto field) {
    const Call call = reference.arena().place(stand_in);
    write<Wide>(problem, kA, call.a, sizeof(double), change);
    write<Wide>(problem, kB, call.b, sizeof(double), change);
    reference.multiply(call);
    const auto* result = static_cast<const decltype(change(Wide()))*>(call.c.data);
    in_parallel(std::ssize(expected.entries), 1, [&](Index begin, Index end) {
      for (Index index = begin; index < end; ++index) expected.entries[index].*field = result[index];
    });
  };
  compute([](Wide value) { return value; }, &Entry<Wide>::product);
  stand_in.precision = Precision::kDouble;
  compute([](Wide value) { return magnitude(value); }, &Entry<Wide>::absolute_product);
  return expected;
}

std::string explain(const Error& error, const Problem& problem) {
  using std::to_string;
  const std::string matrix = problem.batch > 1 ? "C[" + to_string(error.in_batch) + "]" : "C";
  const std::string values = number_text(error.actual, 17) + ", not " + number_text(error.expected, 17);
  if (error.j < 0)
    return "row " + to_string(error.i) + " of " + matrix + " has a wrong entry: its checksum is " + values;
  return matrix + "(" + to_string(error.i) + ", " + to_string(error.j) + ") is " + values + "; " +
         "entries known to be wrong: " + to_string(error.wrong_entries);
}

}  // namespace

Trial::Trial(const Problem& problem, Reference& reference, std::optional<std::uint64_t> secret)
    : problem_(problem), call_(reference.arena().place(problem)) {
  static std::atomic<std::uint64_t> trials = 0;
  call_.inputs = ++trials;
  with_wide_type(problem.precision, [&]<class Wide>(Wide) {
    expected_ = !secret && reference.affords(problem)
                    ? full_product<Wide>(problem, reference)
                    : sample_product<Wide>(problem, secret.value_or(problem.seed));
    write_operand<Wide>(problem, kA, call_.a, problem.transa == 'c');
    write_operand<Wide>(problem, kB, call_.b, problem.transb == 'c');
  });
  for (const Operand& operand : {call_.a, call_.b}) {
    Arena::for_each_gap(call_, operand, [](char* begin, char* end) { std::fill(begin, end, kNanByte); });
  }
}

Trial Trial::for_check(const Problem& problem, Reference& reference) {
  constexpr Index kMostEntries = 1 << 17;
  const Index entries = (problem.m + problem.n) * problem.k + problem.m * problem.n;
  const bool sampled = is_wide(problem.precision) && entries > kMostEntries && !problem.exact();
  return {problem, reference, sampled ? std::optional(problem.seed) : std::nullopt};
}

void Trial::reset_c() const {
  if (problem_.beta == 0.0) {
    in_parallel(static_cast<Index>(call_.c.bytes), 1, [&](Index begin, Index end) {
      std::memset(static_cast<char*>(call_.c.data) + begin, kNanByte, end - begin);
    });
  } else {
    with_wide_type(problem_.precision,
                   [&]<class Wide>(Wide) { write_operand<Wide>(problem_, kC, call_.c, false); });
  }
  lay_canaries(call_);
}

Verdict Trial::judge(Index calls) const {
  const Error error = std::visit(
      [&](const auto& expected) { return computeError(problem_, expected, call_.c, calls); }, expected_);
  if (!error.passed()) return {Status::kWrong, explain(error, problem_)};
  return check_canaries(call_);
}

Error Trial::judge_entry(Index i, Index j) const {
  return std::visit([&](const auto& expected) { return entryError(problem_, expected, call_.c, i, j); },
                    expected_);
}

Reply Trial::attempt(Worker& worker, const Call& call, double timeout_seconds) const {
  reset_c();
  Reply reply = worker.run(call, timeout_seconds);
  if (reply.verdict.passed()) reply.verdict = judge(call.warm_ups + call.repeats);
  if (is_failure(reply.verdict.status) && reply.verdict.status != Status::kBuildError)
    reply.verdict.problem = problem_;
  return reply;
}

Reply Trial::run(Worker& worker, Index warm_ups, Index repeats, double timeout_seconds) const {
  Call call = call_;
  call.warm_ups = warm_ups;
  call.repeats = repeats;
  return attempt(worker, call, timeout_seconds);
}

Reply Trial::check(Worker& worker, double timeout_seconds, Task task) const {
  Call call = call_;
  call.task = task;
  if (worker.terms().guarded) call.scribble = static_cast<unsigned char>(kNanByte);
  return attempt(worker, call, timeout_seconds);
}

Reply Trial::count(Worker& worker, double timeout_seconds) const {
  Call call = call_;
  call.counts = true;
  return attempt(worker, call, timeout_seconds);
}

void lay_canaries(const Call& call) {
  Arena::for_each_gap(call, call.c, [](char* begin, char* end) { std::fill(begin, end, kCanaryByte); });
}

Verdict check_canaries(const Call& call) {
  const char* damage = nullptr;
  Arena::for_each_gap(call, call.c, [&](const char* begin, const char* end) {
    const char* changed = std::find_if(begin, end, [](char byte) { return byte != kCanaryByte; });
    if (!damage && changed != end) damage = changed;
  });
  return damage ? Verdict{Status::kWrong, describe({Fault::kWrite, damage}, call)} : Verdict{};
}

}  // namespace lab

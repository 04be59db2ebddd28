#include "probe.h"

#include <algorithm>
#include <csignal>
#include <string_view>
#include <thread>

#include "map.h"
#include "ref/builtin.h"
#include "testcpp/harness/problem/sweep.h"
#include "testcpp/plugin/text.h"

namespace lab {
namespace {

constexpr double kLargestExperiment = 4e8;  // flops

// Fewer bits for floats, so that their long sums are exact too.
double small_odd_integer(Precision precision, std::uint64_t seed, Index position) {
  const int bits = is_wide(precision) ? 10 : 7;
  return double(static_cast<std::int64_t>(random_bits(seed, position)) >> (64 - bits) | 1);
}

Dense random_matrix(Precision precision, Index rows, Index cols, std::uint64_t seed) {
  Dense matrix{rows, cols, std::vector<double>(rows * cols)};
  for (Index at = 0; at < rows * cols; ++at) matrix.entries[at] = small_odd_integer(precision, seed, at);
  return matrix;
}

const Operand& operand_of(const Call& call, Which which) {
  return which == kA ? call.a : which == kB ? call.b : call.c;
}

bool is_entry(const Operand& operand, Index offset) {
  return offset >= 0 && offset % operand.leading_dimension < operand.length() &&
         offset / operand.leading_dimension < operand.lines();
}

// The offsets of an operand and its margins, which are wide enough for any tile or block that overruns it.
constexpr Index kFirstNearby = -1024;
Index end_of_nearby(const Operand& operand) {
  return operand.lines() * operand.leading_dimension +
         std::clamp<Index>(600 * operand.leading_dimension, 1 << 14, 1 << 18);
}

void judge(const Experiment& x, Output& output) {
  const auto view = [](const Dense& d) {
    return gemmlab::column_major(d.entries.data(), d.rows, d.cols, d.rows);
  };
  Dense product = x.C;
  builtin_product(view(x.A), view(x.B),
                  gemmlab::column_major(product.entries.data(), x.C.rows, x.C.cols, x.C.rows));
  const auto largest = [](const Dense& d) {
    double size = 0;
    for (const double entry : d.entries) size = std::max(size, std::abs(entry));
    return size;
  };
  const double alpha = x.problem.alpha.real(), beta = x.problem.beta.real();
  const double scale = largest(x.A) * largest(x.B) * std::sqrt(double(x.problem.k)) + largest(x.C);
  for (Index j = 0; j < x.C.cols; ++j) {
    for (Index i = 0; i < x.C.rows; ++i) {
      const double error =
          std::abs(output.C(i, j) - (alpha * product(i, j) + (beta == 0 ? 0 : beta * x.C(i, j))));
      if (error <= 1e-12 * scale) continue;
      output.wrong.push_back({i, j});
      output.worst_error = std::isnan(error) ? INFINITY : std::max(output.worst_error, error / scale);
    }
  }
}

}  // namespace

bool same(double x, double y) { return std::abs(x - y) <= 1e-12 * std::abs(x + y) && std::isfinite(x + y); }

void Dense::fill(double value) { std::fill(entries.begin(), entries.end(), value); }

Experiment::Experiment(const Problem& base, std::uint64_t seed)
    : problem(base),
      A(random_matrix(base.precision, base.m, base.k, 3 * seed + 1)),
      B(random_matrix(base.precision, base.k, base.n, 3 * seed + 2)),
      C(random_matrix(base.precision, base.m, base.n, 3 * seed + 3)) {
  problem.batch = 1;
  problem.make_strides_plain();
  problem.placement = Placement::kAligned;
  call = describe_call(problem);
}

double Experiment::around(Which which, Index offset) const {
  return which == kC ? -0.0 : junk_around ? small_odd_integer(problem.precision, ~which, offset) : 0;
}

double Experiment::at(Which which, Index offset) const {
  const Operand& operand = operand_of(call, which);
  if (!is_entry(operand, offset)) return around(which, offset);
  const Index along = offset % operand.leading_dimension, line = offset / operand.leading_dimension;
  return operand.by_rows ? matrix(which)(line, along) : matrix(which)(along, line);
}

// A GPU takes too long to open for each call to have its own process.
Worker& Probe::start(const Problem& problem, bool guarded, bool watched) {
  if (now() > deadline_) throw OutOfTime();
  trial_.reset();
  if (!subject.on_cpu && worker_) return *worker_;
  const bool second = second_ || watched;
  Worker::Terms terms = subject.terms;
  terms.threads = std::min(terms.threads, problem.threads);
  terms.guarded = guarded && subject.on_cpu;
  if (second) {
    terms.sanitizer_host = subject.second_build.sanitizer_host;
    terms.finds_lines = terms.poison_gaps = watched;
  }
  worker_.reset();
  worker_ = std::make_unique<Worker>(second ? std::vector{subject.second_build.plug_in} : subject.libraries,
                                     reference_.arena(), terms);
  return *worker_;
}

double Probe::timeout_for(const Problem& problem) const {
  const bool slow_build = !worker_->terms().sanitizer_host.empty();
  return subject.patience + problem.flops() / (slow_build ? kCrawl : 10 * kCrawl);
}

Attempt Probe::attempt(const Problem& problem, const std::optional<Problem>& earlier) {
  const Attempt attempt = attempt_in(start(problem, true), problem, earlier);
  if (attempt.verdict.status > Status::kWrong) worker_.reset();
  return attempt;
}

std::string Probe::map(const Problem& problem, const std::optional<Problem>& earlier) {
  constexpr Index kMostEntries = 1 << 21;
  if (problem.batch > 1 || problem.m * problem.n > kMostEntries || !reference_.affords(problem)) return "";
  const Status status = attempt_in(start(problem, true), problem, earlier, true).verdict.status;
  if (status > Status::kWrong) worker_.reset();
  return status == Status::kWrong ? map_of(*trial_, problem) : "";
}

Watched Probe::watch(const Problem& problem, const std::optional<Problem>& earlier) {
  if (subject.second_build.plug_in.empty() || subject.second_build.sanitizer_host.empty()) return {};
  Worker& worker = start(problem, true, true);
  if (attempt_in(worker, problem, earlier).verdict.status == Status::kSkipped) return {};
  Watched watched{parse_sanitizer_report(worker.errors())};
  for (const Warning& warning : parse_warnings(split(worker.errors(), '\n'), "runtime error")) {
    if (!watched.bad_index && warning.message.starts_with("index ") &&
        !subject.lines.own({warning.at}).empty())
      watched.bad_index = warning;
  }
  return watched;
}

bool Probe::comes_right_later(const Problem& problem) {
  if (attempt(problem).verdict.status != Status::kWrong) return false;
  if (worker_->terms().threads > 1) kill(worker_->process(), SIGCONT);
  std::this_thread::sleep_for(std::chrono::duration<double>(0.02 + problem.flops() / (10 * kCrawl)));
  return trial_->judge(1).passed();
}

Attempt Probe::attempt_in(Worker& worker, const Problem& problem, const std::optional<Problem>& earlier,
                          bool for_map) {
  if (!reference_.has_room_for(problem) || !reference_.has_room_for(earlier.value_or(problem)))
    return {{Status::kSkipped}};
  if (earlier &&
      !Trial::for_check(*earlier, reference_).check(worker, timeout_for(*earlier)).verdict.passed())
    return {{Status::kSkipped}};
  trial_ =
      std::make_unique<Trial>(for_map ? Trial(problem, reference_) : Trial::for_check(problem, reference_));
  const Reply reply = trial_->check(worker, timeout_for(problem));
  const Call& call = trial_->call();
  Attempt attempt{reply.verdict, reply.outcome.fault, locate(call, reply.outcome.fault.address),
                  reply.outcome.had_threads || !(subject.on_cpu || subject.simulated)};
  if (reply.verdict.status == Status::kWrong)
    attempt.result = std::hash<std::string_view>()({static_cast<const char*>(call.c.data), call.c.bytes});
  return attempt;
}

Verdict Probe::simulate(const Problem& problem) {
  trial_.reset();
  Worker::Terms terms = subject.terms;
  terms.environment[kDeviceVariable] = "oclgrind";
  Worker worker(subject.libraries, reference_.arena(), terms);
  return worker.loading().passed() ? Trial(problem, reference_).check(worker, subject.patience).verdict
                                   : worker.loading();
}

std::optional<Call> Probe::call(const Experiment& x, Worker& worker) {
  if (x.problem.flops() > kLargestExperiment || !reference_.has_room_for(x.problem)) return {};
  static std::uint64_t experiments = 0;
  Call call = reference_.arena().place(x.problem);
  call.inputs = ~++experiments;
  const int bytes = format_of(x.problem.precision).part_bytes;
  if (subject.on_cpu) call.scribble = x.scribble;
  call.keeps_freed_memory = x.scribble < 0;
  for (const Which which : {kA, kB, kC}) {
    const Operand& operand = operand_of(call, which);
    const Index end = end_of_nearby(operand);
    for (Index offset = kFirstNearby; offset < end; ++offset)
      store(operand.data, offset, bytes, x.around(which, offset));
    const Dense& matrix = x.matrix(which);
    sweep(operand, 1,
          [&](Index, Index i, Index j, Index offset) { store(operand.data, offset, bytes, matrix(i, j)); });
  }
  const Reply reply = worker.run(call, timeout_for(x.problem));
  work_groups_ = reply.outcome.work_groups;
  if (reply.verdict.passed()) return call;
  worker_.reset();
  return {};
}

pid_t Probe::run_and_keep(const Problem& problem, const std::function<void(Experiment&)>& choose_inputs) {
  Worker& worker = start(problem, false);
  Experiment x(problem);
  x.scribble = -1;
  choose_inputs(x);
  return call(x, worker) ? worker.process() : -1;
}

Output Probe::run(const Experiment& x, bool judged) {
  Worker& worker = start(x.problem, false);
  const std::optional<Call> made = !x.earlier || call(*x.earlier, worker) ? call(x, worker) : std::nullopt;
  if (!made) return {};
  Output output{.finished = true, .C = x.C, .work_groups = work_groups_};
  const auto c = [&](Index offset) {
    return load_part(made->c.data, offset, format_of(x.problem.precision).part_bytes);
  };
  sweep(made->c, 1, [&](Index, Index i, Index j, Index offset) { output.C(i, j) = c(offset); });
  if (!judged) return output;
  for (Index offset = kFirstNearby, end = end_of_nearby(made->c); offset < end; ++offset) {
    if (!(c(offset) == 0 && std::signbit(c(offset))) && !is_entry(made->c, offset))
      output.strays.push_back(offset);
  }
  judge(x, output);
  return output;
}

}  // namespace lab

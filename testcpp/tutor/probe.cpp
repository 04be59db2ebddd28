#include "probe.h"

#include <algorithm>
#include <string_view>

#include "ref/builtin.h"
#include "testcpp/harness/sweep.h"

namespace lab {
namespace {

constexpr double kLargestExperiment = 4e8;  // flops

double small_odd_integer(std::uint64_t seed, Index position) {
  return double(static_cast<std::int64_t>(random_bits(seed, position)) >> 54 | 1);
}

Dense random_matrix(Index rows, Index cols, std::uint64_t seed) {
  Dense matrix{rows, cols, std::vector<double>(rows * cols)};
  for (Index at = 0; at < rows * cols; ++at) matrix.entries[at] = small_odd_integer(seed, at);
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
  return Index(operand.bytes / sizeof(double)) +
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
      A(random_matrix(base.m, base.k, 3 * seed + 1)),
      B(random_matrix(base.k, base.n, 3 * seed + 2)),
      C(random_matrix(base.m, base.n, 3 * seed + 3)) {
  problem.batch = 1;
  problem.placement = Placement::kAligned;
  call = describe_call(problem);
}

double Experiment::around(Which which, Index offset) const {
  return which == kC ? -0.0 : junk_around ? small_odd_integer(~which, offset) : 0;
}

double Experiment::at(Which which, Index offset) const {
  const Operand& operand = operand_of(call, which);
  if (!is_entry(operand, offset)) return around(which, offset);
  const Index along = offset % operand.leading_dimension, line = offset / operand.leading_dimension;
  return operand.by_rows ? matrix(which)(line, along) : matrix(which)(along, line);
}

// A GPU takes too long to open for each call to have its own process.
Worker& Probe::start(const Problem& problem, bool guarded) {
  if (now() > deadline_) throw OutOfTime();
  trial_.reset();
  if (subject.on_cpu || !worker_) {
    worker_.reset();
    worker_ = std::make_unique<Worker>(subject.libraries, reference_.arena(),
                                       Worker::Terms{.threads = std::min(subject.threads, problem.threads),
                                                     .guarded = guarded && subject.on_cpu,
                                                     .silent = true});
  }
  return *worker_;
}

double Probe::timeout_for(const Problem& problem) const { return subject.patience + problem.flops() / 2e8; }

Attempt Probe::attempt(const Problem& problem, const std::optional<Problem>& earlier) {
  Worker& worker = start(problem, true);
  const auto fits = [&](const Problem& p) { return reference_.arena().holds(Reference::room_for(p)); };
  if (!fits(problem) || !fits(earlier.value_or(problem))) return {{Status::kSkipped}};
  if (earlier && !Trial(*earlier, reference_).check(worker, timeout_for(*earlier)).verdict.passed())
    return {{Status::kSkipped}};
  const Reply reply = trial_.emplace(problem, reference_).check(worker, timeout_for(problem));
  const Call& call = trial_->call();
  Attempt attempt{reply.verdict, reply.outcome.fault, locate(call, reply.outcome.fault.address),
                  reply.outcome.had_threads || !subject.on_cpu};
  if (reply.verdict.status == Status::kWrong)
    attempt.result = std::hash<std::string_view>()({static_cast<const char*>(call.c.data), call.c.bytes});
  if (reply.verdict.status > Status::kWrong) worker_.reset();
  return attempt;
}

Verdict Probe::simulate(const Problem& problem) {
  trial_.reset();
  Worker worker(subject.libraries, reference_.arena(),
                {.silent = true, .environment = {{kDeviceVariable, "oclgrind"}}});
  return worker.loading().passed() ? Trial(problem, reference_).check(worker, subject.patience).verdict
                                   : worker.loading();
}

std::optional<Call> Probe::call(const Experiment& x, Worker& worker) {
  if (x.problem.flops() > kLargestExperiment || !reference_.arena().holds(Reference::room_for(x.problem)))
    return {};
  static std::uint64_t experiments = 0;
  Call call = reference_.arena().place(x.problem);
  call.inputs = ~++experiments;
  if (subject.on_cpu) call.scribble = x.scribble;
  for (const Which which : {kA, kB, kC}) {
    const Operand& operand = operand_of(call, which);
    auto* memory = static_cast<double*>(operand.data);
    const Index end = end_of_nearby(operand);
    for (Index offset = kFirstNearby; offset < end; ++offset) memory[offset] = x.around(which, offset);
    const Dense& matrix = x.matrix(which);
    sweep(operand, 1, [&](Index, Index i, Index j, Index offset) { memory[offset] = matrix(i, j); });
  }
  const Reply reply = worker.run(call, timeout_for(x.problem));
  work_groups_ = reply.outcome.work_groups;
  if (reply.verdict.passed()) return call;
  worker_.reset();
  return {};
}

Output Probe::run(const Experiment& x, bool judged) {
  Worker& worker = start(x.problem, false);
  const std::optional<Call> made = !x.earlier || call(*x.earlier, worker) ? call(x, worker) : std::nullopt;
  if (!made) return {};
  Output output{.finished = true, .C = x.C, .work_groups = work_groups_};
  const auto* c = static_cast<const double*>(made->c.data);
  sweep(made->c, 1, [&](Index, Index i, Index j, Index offset) { output.C(i, j) = c[offset]; });
  if (!judged) return output;
  for (Index offset = kFirstNearby, end = end_of_nearby(made->c); offset < end; ++offset) {
    if (!(c[offset] == 0 && std::signbit(c[offset])) && !is_entry(made->c, offset))
      output.strays.push_back(offset);
  }
  judge(x, output);
  return output;
}

}  // namespace lab

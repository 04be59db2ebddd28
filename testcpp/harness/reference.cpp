#include "reference.h"

#include "ref/builtin.h"
#include "testcpp/plugin/text.h"
#include "trial.h"

namespace lab {
namespace {

// Flops that take a reference well under a second.
constexpr double kFastLimit = 3e10, kSlowLimit = 3e8;

// A batch of tiny products is cheaper to compute in full than to sample.
bool within(const Problem& problem, double limit) {
  return problem.flops() <= limit || problem.flops() <= 1e6 * double(problem.batch);
}

}  // namespace

Verdict Reference::adopt(const KnownBlas& blas) {
  auto worker = std::make_unique<Worker>(blas.candidates, arena_, Worker::Terms());
  if (!worker->loading().passed()) return worker->loading();
  Trial trial({.m = 270, .n = 90, .k = 1100}, *this);
  Verdict verdict = trial.run(*worker, 0, 1, 30).verdict;
  const Problem complex{.m = 3, .n = 2, .k = 4, .precision = Precision::kDoubleComplex};
  if (verdict.passed() && !Trial(complex, *this).run(*worker, 0, 1, 30).verdict.passed())
    return {Status::kWrong, "it cannot multiply complex matrices"};
  if (verdict.passed()) {
    name_ = with_version(blas.name, worker->version());
    worker_ = std::move(worker);
    fast_ = blas.fast;
  }
  return verdict;
}

bool Reference::affords(const Problem& problem) const {
  return within(problem, fast_ ? kFastLimit : kSlowLimit);
}

Problem Reference::stand_in(const Problem& problem) {
  const bool real = format_of(problem.precision).parts == 1;
  return {problem.m,
          problem.n,
          problem.k,
          problem.batch,
          real ? Precision::kDouble : Precision::kDoubleComplex,
          false,
          'n',
          'n',
          1,
          0};
}

void Reference::multiply(const Call& stand_in) {
  if (!worker_ || stand_in.a.cols == 0) return builtin_product(stand_in);
  const Verdict verdict = worker_->run(stand_in, 600).verdict;
  if (!verdict.passed()) {
    throw UsageError("the reference, " + name_ + ", failed: " + verdict.reason +
                     "; choose another with --ref");
  }
}

RegionSizes Reference::room_for(const Problem& problem) {
  // Even a problem too large for a reference may be narrowed to one that is not.
  const Call own = describe_call(problem), wide = describe_call(stand_in(problem));
  return {std::max(own.a.bytes, wide.a.bytes), std::max(own.b.bytes, wide.b.bytes),
          std::max(own.c.bytes, wide.c.bytes)};
}

RegionSizes Reference::room_for_all(const std::vector<Problem>& checks,
                                    const std::vector<Problem>& problems) {
  // For vetting the reference, for the tutor, and for the cubes that stand in for thin cases.
  RegionSizes room{40 << 20, 40 << 20, 40 << 20};
  for (const auto* list : {&checks, &problems}) {
    for (const Problem& problem : *list) {
      const RegionSizes needed = room_for(problem);
      for (int which = 0; which < 3; ++which) room[which] = std::max(room[which], needed[which]);
    }
  }
  return room;
}

double Reference::bytes_to_check(const Problem& problem) {
  const auto m = double(problem.m), n = double(problem.n), k = double(problem.k);
  const auto wide = double(format_of(stand_in(problem).precision).bytes());
  const double expected = within(problem, kFastLimit) ? m * n : 2 * m + n + k;
  return double(problem.batch) * ((m * k + k * n + m * n) * wide + expected * (wide + sizeof(double)));
}

}  // namespace lab

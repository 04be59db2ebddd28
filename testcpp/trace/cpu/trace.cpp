#include "trace.h"

namespace lab {
namespace {

template <std::size_t Size, class T>
void add_each(std::array<T, Size>& sums, const std::array<T, Size>& more) {
  for (std::size_t index = 0; index < Size; ++index) sums[index] += more[index];
}

double bytes_of(const Problem& problem, Index rows, Index cols) {
  return double(rows) * double(cols) * double(problem.batch * format_of(problem.precision).bytes());
}

}  // namespace

Traffic& Traffic::operator+=(const Traffic& more) {
  for (double Traffic::*field : {&Traffic::loads, &Traffic::stores, &Traffic::bytes_loaded,
                                 &Traffic::bytes_stored, &Traffic::strided_loads, &Traffic::strided_stores,
                                 &Traffic::repeated_stores, &Traffic::splits, &Traffic::falsely_shared})
    this->*field += more.*field;
  add_each(misses, more.misses);
  add_each(conflicts, more.conflicts);
  return *this;
}

Traffic Counts::in(std::initializer_list<Region> some) const {
  Traffic sum;
  for (const Region region : some) sum += regions[region];
  return sum;
}

Counts& Counts::operator+=(const Counts& more) {
  for (double Counts::*field :
       {&Counts::instructions, &Counts::spills, &Counts::gathers, &Counts::atomics, &Counts::number_stores})
    this->*field += more.*field;
  add_each(executed, more.executed);
  add_each(lanes, more.lanes);
  add_each(regions, more.regions);
  return *this;
}

Counts Trace::of_block(int block) const {
  Counts sum;
  for (int at = assembly->blocks()[block].begin; at < assembly->blocks()[block].end; ++at)
    sum += by_instruction[at];
  return sum;
}

Counts Trace::total() const {
  Counts sum;
  for (const Counts& counts : by_instruction) sum += counts;
  return sum;
}

bool Trace::multiplies(int block) const {
  const Counts counts = of_block(block);
  if (counts.of(Work::kFma) + counts.of(Work::kMultiply) == 0) return false;
  if (counts.in({kPackedA, kPackedB}).stores > 0 && counts.multiply_adds() == 0) return false;
  return counts.operands().loads > 0 ||
         (counts.regions[kMatrixC].accesses() == 0 && counts.multiply_adds() > 0);
}

Counts Trace::multiplying() const {
  Counts sum;
  for (int block = 0; block < std::ssize(assembly->blocks()); ++block) {
    if (multiplies(block)) sum += of_block(block);
  }
  return sum;
}

double Trace::covered() const {
  if (complete) return 1;
  return std::clamp(2 * total().products() / problem.flops(), 1e-9, 1.0);
}

Counts Trace::total_with_all_misses() const {
  Counts counts = total();
  const double share = covered();
  const double sizes[] = {bytes_of(problem, problem.m, problem.k), bytes_of(problem, problem.k, problem.n),
                          bytes_of(problem, problem.m, problem.n)};
  for (int region = 0; region < kRegions && !complete; ++region) {
    Traffic& traffic = counts.regions[region];
    // A line's first miss happens only once, so those cannot grow past the matrix, or the buffers at all.
    const bool is_matrix = region >= kMatrixA && region <= kMatrixC;
    const double lines = (is_matrix ? sizes[region - kMatrixA] : double(caches.l3)) / kLineBytes;
    const double first = std::min(traffic.misses.back(), lines),
                 all_first = is_matrix ? std::min(first / share, lines) : first;
    for (double& misses : traffic.misses) misses = all_first + (misses - first) / share;
    for (double& conflicts : traffic.conflicts) conflicts /= share;
  }
  return counts;
}

double Trace::copies_of(Region matrix) const {
  if (bytes_held[matrix == kMatrixA ? kPackedA : kPackedB] == 0) return 0;
  const double read = total().regions[matrix].bytes_loaded - multiplying().regions[matrix].bytes_loaded;
  const double scaled_up =
      per(read / covered(), bytes_of(problem, matrix == kMatrixA ? problem.m : problem.n, problem.k));
  // A call that was cut short has packed blocks that it had not yet finished with.
  return complete ? scaled_up : std::min(scaled_up, std::max(1.0, per(read, bytes_held[matrix])));
}

double Trace::passes_over_c() const {
  return per(total().regions[kMatrixC].bytes_stored / covered(), bytes_of(problem, problem.m, problem.n));
}

int Trace::working_threads() const {
  // One that only scales C has a tiny share.
  const double least = busiest_thread_share() / 50;
  return int(
      std::count_if(thread_shares.begin(), thread_shares.end(), [&](double share) { return share > least; }));
}

double Trace::busiest_thread_share() const {
  return thread_shares.empty() ? 0 : *std::max_element(thread_shares.begin(), thread_shares.end());
}

}  // namespace lab

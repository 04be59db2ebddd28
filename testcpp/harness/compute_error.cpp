#include "compute_error.h"

#include <algorithm>
#include <limits>
#include <mutex>

#include "testcpp/harness/problem/inputs.h"
#include "testcpp/harness/problem/sweep.h"

namespace lab {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// How far an honest result can lie from the reference's, whatever order it sums in.
class Bound {
 public:
  Bound(const Problem& problem, Index calls) : calls_(problem.beta == 0.0 ? 1 : double(calls)) {
    if (problem.exact()) return;
    const NumberFormat format = format_of(problem.precision);
    const double terms = double(problem.k) + 2;
    // 2, since the reference rounds too. A complex product's own rounding adds half as much again.
    summing = 2 * terms * std::ldexp(1.0, -format.sum_digits) * (format.parts == 2 ? 1.5 : 1);
    storing = format.digits < format.sum_digits ? std::ldexp(1.0, 1 - format.digits) : 0;
    underflow_ = format.smallest_normal * (storing > 0 ? storing : terms);
  }

  // `terms` is |alpha| |A| |B| + |beta| |C0|. From the second call on, C's own growth adds to it.
  double operator()(double terms, double first_c, double last_c) const {
    const double earlier_c = calls_ > 1 ? std::max(first_c, last_c) : 0;
    return calls_ * (summing * (terms + earlier_c) + storing * std::max(earlier_c, last_c) + underflow_);
  }

  double calls() const { return calls_; }

  double summing = 0, storing = 0;  // relative errors

 private:
  double calls_, underflow_ = 0;
};

template <class Wide>
void note(Error& error, Index in_batch, Index i, Index j, Wide expected, Wide actual, double bound) {
  const double distance = magnitude(actual - expected);
  if (distance <= error.ratio * bound && distance <= bound && bound < kInfinity) return;
  const double ratio = distance / bound;
  error.ratio = std::max(error.ratio, std::isnan(ratio) || !(bound < kInfinity) ? kInfinity : ratio);
  if (distance <= bound && bound < kInfinity) return;
  if (error.wrong_entries++ == 0) error = {error.ratio, 1, in_batch, i, j, expected, actual};
}

void merge(Error& total, const Error& part) {
  const auto position = [](const Error& e) { return std::tuple(e.in_batch, e.j, e.i); };
  const bool first = part.wrong_entries > 0 && (total.wrong_entries == 0 || position(part) < position(total));
  Error merged = first ? part : total;
  merged.ratio = std::max(total.ratio, part.ratio);
  merged.wrong_entries = total.wrong_entries + part.wrong_entries;
  total = merged;
}

template <class Wide>
class Judge {
 public:
  Judge(const Problem& problem, const Operand& c, Index calls)
      : problem_(problem),
        c_(c),
        first_c_(problem, kC),
        bound_(problem, calls),
        alpha_(as<Wide>(problem.alpha)),
        beta_(as<Wide>(problem.beta)),
        part_bytes_(format_of(problem.precision).part_bytes) {}

  Error all_entries(const std::vector<Entry<Wide>>& entries) const {
    return collect(std::ssize(entries), 1, [&](Index begin, Index end, Error& error) {
      sweep_range(c_, begin, end, [&](Index in_batch, Index i, Index j, Index offset) {
        one_entry(error, in_batch, i, j, offset, entries[(in_batch * c_.cols + j) * c_.rows + i]);
      });
    });
  }

  Error samples(const Expected<Wide>& expected) const {
    Error error;
    for (const auto& [in_batch, i, j, entry] : expected.samples) {
      one_entry(error, in_batch, i, j, offset_of(in_batch, i, j), entry);
    }
    return error;
  }

  // Freivalds's test, C x against A (B x), a band of rows at a time. The kernel cannot know the signs in x,
  // so by Hoeffding's inequality honest errors add up to over 8 times their bounds' 2-norm once in 10^13
  // rows.
  Error row_sums(const Expected<Wide>& expected) const {
    constexpr Index kBand = 512;
    const Index bands = gemmlab::ceil_div(c_.rows, kBand);
    const double own_rounding = double(problem_.n + problem_.k) * 0x1p-53;
    return collect(bands * problem_.batch, kBand * c_.cols, [&](Index begin, Index end, Error& error) {
      for (Index band = begin; band < end; ++band) {
        const Index in_batch = band / bands, top = band % bands * kBand;
        Operand part = c_;
        part.rows = std::min(kBand, c_.rows - top);
        struct Sums {
          Wide first, last;
          double first_squares, last_squares;
        } sums[kBand] = {};
        const Index start = offset_of(in_batch, top, 0);
        sweep_range(part, 0, part.rows * part.cols, [&](Index, Index i, Index j, Index offset) {
          const Wide first = scaled_first_c(in_batch, top + i, j);
          const Wide last = load<Wide>(c_.data, start + offset, part_bytes_);
          sums[i].first += first * expected.signs[j];
          sums[i].last += last * expected.signs[j];
          sums[i].first_squares += std::norm(first);
          sums[i].last_squares += std::norm(last);
        });
        for (Index i = 0; i < part.rows; ++i) {
          const Entry<Wide>& row = expected.row_sums[in_batch * c_.rows + top + i];
          const double first = std::sqrt(sums[i].first_squares), last = std::sqrt(sums[i].last_squares);
          const double terms = magnitude(alpha_) * row.absolute_product + first;
          note(error, in_batch, top + i, -1, bound_.calls() * alpha_ * row.product + sums[i].first,
               sums[i].last, 8 * (bound_(terms, first, last) + own_rounding * bound_.calls() * terms));
        }
      }
    });
  }

 private:
  template <class Work>
  static Error collect(Index count, Index cost_each, const Work& work) {
    Error total;
    std::mutex mutex;
    in_parallel(count, cost_each, [&](Index begin, Index end) {
      Error part;
      work(begin, end, part);
      const std::lock_guard lock(mutex);
      merge(total, part);
    });
    return total;
  }

  Index offset_of(Index in_batch, Index i, Index j) const {
    return in_batch * c_.batch_stride + c_.offset_of(i, j);
  }

  Wide scaled_first_c(Index in_batch, Index i, Index j) const { return beta_ * first_c_(in_batch, i, j); }

  void one_entry(Error& error, Index in_batch, Index i, Index j, Index offset,
                 const Entry<Wide>& entry) const {
    const Wide first = scaled_first_c(in_batch, i, j), last = bound_.calls() * alpha_ * entry.product + first;
    const double terms = magnitude(alpha_) * entry.absolute_product + magnitude(first);
    note(error, in_batch, i, j, last, load<Wide>(c_.data, offset, part_bytes_),
         bound_(terms, magnitude(first), magnitude(last)));
  }

  const Problem& problem_;
  const Operand& c_;
  Input<Wide> first_c_;
  Bound bound_;
  Wide alpha_, beta_;
  int part_bytes_;
};

}  // namespace

template <class Wide>
Error computeError(const Problem& problem, const Expected<Wide>& expected, const Operand& c, Index calls) {
  const Judge<Wide> judge(problem, c, calls);
  if (expected.samples.empty()) return judge.all_entries(expected.entries);
  const Error error = judge.samples(expected);
  return error.passed() ? judge.row_sums(expected) : error;
}

template Error computeError(const Problem&, const Expected<double>&, const Operand&, Index);
template Error computeError(const Problem&, const Expected<Complex>&, const Operand&, Index);

template <class Wide>
Error entryError(const Problem& problem, const Expected<Wide>& expected, const Operand& c, Index i, Index j) {
  return Judge<Wide>(problem, c, 1).samples({.samples = {{0, i, j, expected.entries[j * c.rows + i]}}});
}

template Error entryError(const Problem&, const Expected<double>&, const Operand&, Index, Index);
template Error entryError(const Problem&, const Expected<Complex>&, const Operand&, Index, Index);

Index most_checkable_calls(const Problem& problem) {
  constexpr double kPlenty = 1e7;
  if (problem.beta == 0.0) return static_cast<Index>(kPlenty);
  const Bound bound(problem, 1);
  return static_cast<Index>(std::clamp(1 / (16 * (bound.summing + bound.storing)), 2.0, kPlenty));
}

}  // namespace lab

#include "advice.h"

#include "testcpp/plugin/text.h"

namespace lab {
namespace {

// A line's wasted sectors or wavefronts matter from this share of all of them.
constexpr double kLeastWaste = 0.08;

// The words of CUDA or of OpenCL.
struct Dialect {
  const char *thread, *warp, *block, *shared, *first_index;
  const char *coalescing, *sharing, *tiling, *overlapping;  // the lessons
};
constexpr Dialect kCudaWords{"thread",
                             "warp",
                             "block",
                             "shared memory",
                             "threadIdx.x",
                             "docs/cuda.md#coalesced",
                             "docs/cuda.md#shared_tiles",
                             "docs/cuda.md#register_tiles",
                             "docs/cuda.md#pipeline"};
constexpr Dialect kOpenClWords{"work-item",
                               "group of 32 work-items",
                               "work-group",
                               "local memory",
                               "dimension 0",
                               "docs/opencl.md#naive",
                               "docs/opencl.md#local_tiles",
                               "docs/opencl.md#register_tiles",
                               "docs/opencl.md#double_buffer"};

class Adviser {
 public:
  Adviser(const GpuCounts& counts, bool is_opencl)
      : counts_(counts), is_opencl_(is_opencl), words_(is_opencl ? kOpenClWords : kCudaWords) {}

  std::vector<GpuAdvice> advice() {
    look_at_updates_of_c();
    look_at_waste({kGlobalLoad, kGlobalStore});
    look_at_waste({kSharedLoad, kSharedStore});
    std::sort(advice_.begin(), advice_.end(),
              [](const GpuAdvice& x, const GpuAdvice& y) { return x.waste > y.waste; });
    look_at_launches();
    if (const std::optional<GpuAdvice> step = next_rung()) advice_.push_back(*step);
    return advice_;
  }

 private:
  using Kinds = std::initializer_list<AccessKind>;

  double numbers(AccessKind kind) const {
    return double(counts_.totals[kind].bytes) / format_of(counts_.problem.precision).bytes();
  }

  // A sector and a wavefront each keep the memory pipeline for about as long.
  double share_of_all(std::int64_t transactions) const {
    AccessCounts all;
    for (const AccessCounts& total : counts_.totals) all += total;
    return double(transactions) / double(std::max<std::int64_t>(all.transactions, 1));
  }

  template <class Cost>
  const GpuCounts::Line* worst_line(Kinds kinds, const Cost& cost) const {
    const GpuCounts::Line* worst = nullptr;
    for (const GpuCounts::Line& line : counts_.lines) {
      if (std::count(kinds.begin(), kinds.end(), line.kind) > 0 &&
          (!worst || cost(line.counts) > cost(worst->counts)))
        worst = &line;
    }
    return worst;
  }

  std::optional<Frame> busiest_line(Kinds kinds) const {
    const GpuCounts::Line* line =
        worst_line(kinds, [](const AccessCounts& counts) { return counts.transactions; });
    return line ? std::optional(line->at) : std::nullopt;
  }

  void look_at_waste(Kinds kinds) {
    const auto excess = [](const AccessCounts& counts) {
      return counts.transactions - counts.fewest_transactions;
    };
    AccessCounts all;
    for (const AccessKind kind : kinds) all += counts_.totals[kind];
    const GpuCounts::Line* line = worst_line(kinds, excess);
    const AccessCounts& worst = line ? line->counts : all;
    // Columns that do not start on a sector cost one more, whatever the kernel does.
    if (share_of_all(excess(all)) < kLeastWaste || 2 * worst.transactions <= 3 * worst.fewest_transactions)
      return;
    const double each = double(worst.transactions) / double(worst.requests),
                 best = double(worst.fewest_transactions) / double(worst.requests);
    const bool global = *kinds.begin() == kGlobalLoad;
    const std::string text =
        global ? format(
                     "Each request of a %s touches %.3g sectors of global memory, where %.3g would hold its "
                     "numbers. Let %s run along the matrix's contiguous direction, so that neighbouring %ss "
                     "touch neighbouring entries: %s",
                     words_.warp, each, best, words_.first_index, words_.thread, words_.coalescing)
               : format(
                     "Each request to %s takes %.3g wavefronts, where %.3g would do, because several %ss use "
                     "the same bank. Pad the tile's rows by one number, or swap its indices so that "
                     "neighbouring %ss touch neighbouring entries: %s",
                     words_.shared, each, best, words_.thread, words_.thread, words_.sharing);
    advice_.push_back({global ? "uncoalesced" : "bank-conflicts", text,
                       line ? std::optional(line->at) : std::nullopt, share_of_all(excess(all))});
  }

  void look_at_updates_of_c() {
    const Problem& problem = counts_.problem;
    const double visits =
        (numbers(kGlobalStore) + numbers(kGlobalAtomic)) / double(problem.m * problem.n * problem.batch);
    const double waste =
        share_of_all(counts_.totals[kGlobalStore].transactions + counts_.totals[kGlobalAtomic].transactions);
    if (visits < 6 || waste < kLeastWaste) return;
    advice_.push_back({"no-tile",
                       format("It writes to global memory %.0f times for each entry of C. Keep each %s's "
                              "sums in registers for all of k, and write once: %s",
                              visits, words_.thread, words_.tiling),
                       busiest_line({kGlobalStore, kGlobalAtomic}), waste});
  }

  void look_at_launches() {
    const LaunchCounts& launches = counts_.launches;
    if (launches.launches > 8 * counts_.problem.batch) {
      advice_.push_back(
          {"many-launches", format("One product takes %ld launches, each of which costs microseconds. Move "
                                   "that loop into the kernel, or into its grid.",
                                   long(launches.launches))});
    }
    if (launches.threads_per_block < 32 ||
        (launches.threads_per_block % 32 != 0 && launches.threads_per_block < 128)) {
      advice_.push_back(
          {"partial-warps",
           format(
               "A %s has only %ld %ss, and a GPU runs them 32 at a time. Use a multiple of 32, such as 256.",
               words_.block, long(launches.threads_per_block), words_.thread)});
    }
  }

  // In the ladder's order, since each cure pays only after those before it.
  std::optional<GpuAdvice> next_rung() const {
    const double number_bytes = format_of(counts_.problem.precision).bytes();
    const double from_global = numbers(kGlobalLoad) / counts_.multiply_adds(),
                 from_shared = numbers(kSharedLoad) / counts_.multiply_adds();
    // However large the tile, a thin product must read its operands once.
    const bool rereads = numbers(kGlobalLoad) * number_bytes > 3 * counts_.problem.least_bytes();
    if (from_shared == 0) {
      if (!rereads) return {};
      return GpuAdvice{
          "not-shared",
          format("Each %s fetches its own operands: %.3g bytes from global memory for each multiply-add. Let "
                 "the %s load a tile of A and one of B into %s together: %s",
                 words_.thread, from_global * number_bytes, words_.block, words_.shared, words_.sharing),
          busiest_line({kGlobalLoad})};
    }
    if (from_global > 0.2 && rereads) {
      return GpuAdvice{"small-block-tile",
                       format("It still loads %.3g bytes from global memory for each multiply-add. Take both "
                              "A and B through %s, and give each %s a larger tile of C: %s",
                              from_global * number_bytes, words_.shared, words_.block, words_.sharing),
                       busiest_line({kGlobalLoad})};
    }
    if (from_shared > 0.7) {
      return GpuAdvice{"small-tile",
                       format("It loads %.3g bytes from %s for each multiply-add, which is more than that "
                              "can deliver. Give each %s a tile of C, such as 8 x 8, in registers: %s",
                              from_shared * number_bytes, words_.shared, words_.thread, words_.tiling),
                       busiest_line({kSharedLoad})};
    }
    if (4 * counts_.launches.overlapped_bytes < counts_.totals[kGlobalLoad].bytes && has_stages()) {
      return GpuAdvice{
          "no-overlap",
          format(
              "It does nothing while it waits for its tiles. Load the next ones while multiplying these: %s",
              words_.overlapping),
          busiest_line({kGlobalLoad})};
    }
    if (counts_.launches.tensor_multiply_adds == 0 && !is_opencl_)
      return GpuAdvice{
          "no-tensor-cores",
          "It multiplies on the ordinary units. Use the tensor cores: docs/cuda.md#tensor_cores"};
    return {};
  }

  // A block with one stage has nothing to load ahead.
  bool has_stages() const { return counts_.launches.barriers > 3 * counts_.launches.blocks; }

  const GpuCounts& counts_;
  bool is_opencl_;
  const Dialect& words_;
  std::vector<GpuAdvice> advice_;
};

}  // namespace

std::vector<GpuAdvice> advice_from(const GpuCounts& counts, bool is_opencl) {
  return Adviser(counts, is_opencl).advice();
}

std::string next_step(const CudaResources& function) {
  if (function.spill_bytes > 0)
    return "It spills registers to memory. Give each thread a smaller tile: docs/cuda.md#register_tiles";
  if (function.tensor_cores)
    return "It uses the tensor cores. What is left is to fit the tile and the grid to the shape: "
           "docs/cuda.md#tuned";
  if (!function.shares)
    return "Each thread fetches its own operands. Make a warp's loads neighbours, then share tiles within a "
           "block: docs/cuda.md#coalesced";
  if (function.registers <= 64)
    return "Each thread holds few sums, so loads outnumber multiply-adds. Give it a tile of C: "
           "docs/cuda.md#register_tiles";
  if (!function.copies_ahead)
    return "It makes no asynchronous copies. Load the next tile while multiplying this one: "
           "docs/cuda.md#pipeline";
  return "It multiplies on the ordinary units. Use the tensor cores: docs/cuda.md#tensor_cores";
}

}  // namespace lab

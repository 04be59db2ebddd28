// Strassen's method inside the five loops. docs/past_the_peak.md is the lesson.
//
// Each matrix is cut into 2 x 2 or 4 x 4 equal blocks. Each of Strassen's products is then one more run of
// the five loops, in which packing adds up several blocks of A or B, and the micro-kernel updates several of
// C. The rows, columns and terms that do not divide evenly are left to the ordinary multiply().
#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>

#include "lib/common/even_blocks.h"
#include "lib/common/strassen_table.h"
#include "lib/cpu/base/machine.h"
#include "lib/cpu/base/workspace.h"
#include "lib/cpu/gemm/multiply.h"
#include "lib/cpu/gemm/plan.h"
#include "lib/cpu/threads/thread_count.h"
#include "lib/cpu/threads/thread_pool.h"
#include "strassen.h"

namespace gemmlab {
namespace {

constexpr Index kMostLanes = 8;  // doubles in the widest vector

// One thread's share: the same rectangle of every block of C.
class Share {
 public:
  // `core` is cut evenly into blocks, and B is multiplied by `balance`.
  Share(const Product<double>& core, const StrassenPlan& plan, double balance, const InstructionSet& set)
      : core_(core), plan_(plan), balance_(balance), set_(set), kernels_(set.fused) {}

  void run(Index top, Index left, Index rows, Index cols) {
    const Index k = core_.A.cols >> plan_.levels, k_blocks = ceil_div(k, Terms::kMost),
                kc = ceil_div(k, k_blocks);
    const Index mc = block_size(rows, budgets_for(machine_caches()).block_of_a / (kc * Index{sizeof(double)}),
                                kernels_.mr),
                nc = block_size(cols, fitted::kStrassenNcColumns, kernels_.nr);
    const Index a_size = mc * (kc + 1), b_size = nc * Terms::kPitch,
                copies_size = BlockSum<double>::kMost * std::max(mc, fitted::kStrassenTransposedColumns) * kc;
    double* const a =
        static_cast<double*>(thread_workspace((a_size + b_size + copies_size) * sizeof(double)));
    // Apply beta. Without memory, do the whole share in the ordinary way instead.
    for_each_block([&](Index row, Index col) {
      Product<double> block = core_.block(top + row * (core_.C.rows >> plan_.levels),
                                          left + col * (core_.C.cols >> plan_.levels), rows, cols);
      if (a) block.alpha = 0;
      multiply(block, 1);
    });
    if (!a) return;
    double* const b = a + a_size;
    copies_ = b + b_size;

    for (int product = 0; product < strassen_products(plan_.levels); ++product) {
      // Loop 5: NC columns.
      for (Index j = left; j < left + cols; j += nc) {
        const Index width = std::min(nc, left + cols - j);
        // Loop 4: KC steps. Pack the sum of the blocks of B.
        for (Index k_block = 0; k_block < k_blocks; ++k_block) {
          const Index p = k * k_block / k_blocks, depth = k * (k_block + 1) / k_blocks - p;
          const Terms terms{depth, plan_.pairs ? depth / (3 * kMostLanes) * kMostLanes : 0};
          for (Index done = 0; done < width; done += fitted::kStrassenTransposedColumns) {
            const Index some = std::min(fitted::kStrassenTransposedColumns, width - done);
            kernels_.pack_b(operand(Role::kB, core_.B, product, balance_, p, j + done, depth, some), some,
                            terms, b + done * Terms::kPitch);
          }
          // Loop 3: MC rows. Pack the sum of the blocks of A.
          for (Index i = top; i < top + rows; i += mc) {
            const Index height = std::min(mc, top + rows - i);
            kernels_.pack_a(operand(Role::kA, core_.A, product, 1, i, p, height, depth), height, terms, a);
            macro_kernel(a, b, terms, blocks(Role::kC, core_.C, product, core_.alpha / balance_, i, j),
                         height, width);
          }
        }
      }
    }
  }

 private:
  template <class Visit>
  void for_each_block(const Visit& visit) const {
    for (int block = 0; block < 1 << 2 * plan_.levels; ++block)
      visit(block >> plan_.levels, block & ((1 << plan_.levels) - 1));
  }

  // The blocks of X that enter a product, from their entry (i, j) on.
  template <class T>
  BlockSum<T> blocks(Role role, Matrix<T> X, int product, double weight, Index i, Index j) const {
    BlockSum<T> found{.col_stride = X.col_stride};
    for_each_block([&](int row, int col) {
      if (const int sign = strassen_sign(role, plan_.levels, product, row, col)) {
        found.first[found.count] = &X(i + row * (X.rows >> plan_.levels), j + col * (X.cols >> plan_.levels));
        found.weights[found.count++] = sign * weight;
      }
    });
    return found;
  }

  // The same, or copies of them if their columns are not contiguous.
  BlockSum<const double> operand(Role role, Matrix<const double> X, int product, double weight, Index i,
                                 Index j, Index rows, Index cols) const {
    BlockSum<const double> found = blocks(role, X, product, weight, i, j);
    for (int block = 0; block < found.count && X.row_stride != 1; ++block) {
      const Matrix<double> copy = column_major(copies_ + block * rows * cols, rows, cols, rows);
      set_.copy(Matrix<const double>{found.first[block], rows, cols, X.row_stride, X.col_stride}, copy);
      found.first[block] = copy.data;
      found.col_stride = rows;
    }
    return found;
  }

  // Loops 2 and 1. Each tile prefetches a portion of the next panel of B.
  void macro_kernel(const double* a, const double* b, Terms terms, const BlockSum<double>& C, Index rows,
                    Index cols) const {
    const Index panel = kernels_.nr * Terms::kPitch, portion = panel / (rows / kernels_.mr);
    for (Index j = 0; j < cols; j += kernels_.nr) {
      for (Index i = 0, ahead = panel; i < rows; i += kernels_.mr, ahead += portion) {
        kernels_.multiply(a + i * (terms.k + 1), b + j * Terms::kPitch, terms, C, i + j * C.col_stride,
                          ahead);
      }
    }
  }

  const Product<double>& core_;
  const StrassenPlan& plan_;
  const double balance_;
  const InstructionSet& set_;
  const FusedKernels& kernels_;
  double* copies_ = nullptr;  // for blocks whose columns are not contiguous
};

// Infinite or NaN if any entry is. X is at least a vector each way.
double largest_magnitude(Matrix<const double> X, const FusedKernels& kernels, int threads) {
  if (X.row_stride != 1) X = X.transposed();
  std::atomic<std::int64_t> bits = 0;
  parallel_for(threads, [&](int thread) {
    std::int64_t own = 0;
    for (Index j = X.cols * thread / threads; j < X.cols * (thread + 1) / threads; ++j) {
      own = std::max(own, std::bit_cast<std::int64_t>(kernels.largest_magnitude(&X(0, j), X.rows)));
    }
    atomic_max(bits, own);
  });
  return std::bit_cast<double>(bits.load());
}

bool has_contiguous_rows_or_columns(Matrix<const double> X) { return X.row_stride == 1 || X.col_stride == 1; }

// On AMD's processors the vector adders are units of their own.
bool has_separate_adders() {
#ifdef __x86_64__
  return __builtin_cpu_is("amd");
#else
  return false;
#endif
}

}  // namespace

std::optional<StrassenPlan> plan_strassen(Index m, Index n, Index k, const InstructionSet& set) {
  const bool pairs = set.fused.has_pairs && has_separate_adders();
  const Index one_level_side =
      pairs ? fitted::kOneLevelOverInnerProductSideEntries : fitted::kOneLevelSideEntries;
  const Index shortest = std::min({m, n, k});
  const int levels = shortest >= fitted::kTwoLevelsSideEntries ? 2 : shortest >= one_level_side ? 1 : 0;
  if (levels == 0 && (!pairs || shortest < fitted::kInnerProductSideEntries)) return {};
  return StrassenPlan{levels, pairs};
}

void multiply_by_strassen(const Product<double>& request, const StrassenPlan& plan, const InstructionSet& set,
                          int max_threads) {
  const Product<double> whole = request.C.row_stride == 1 ? request : request.transposed();
  const FusedKernels& kernels = set.fused;
  const Index m = (whole.C.rows >> plan.levels) / kernels.mr * kernels.mr,
              n = (whole.C.cols >> plan.levels) / kernels.nr * kernels.nr, k = whole.A.cols >> plan.levels;
  if (whole.alpha == 0 || m == 0 || n < kMostLanes || k < kMostLanes || whole.C.row_stride != 1 ||
      !has_contiguous_rows_or_columns(whole.A) || !has_contiguous_rows_or_columns(whole.B)) {
    return multiply(whole, max_threads);
  }
  const TileShape tile{kernels.mr, kernels.nr, kernels.mr, kernels.mr, sizeof(double), true};
  const Partition partition = best_partition(m, n, k, tile, allowed_threads(max_threads));

  Product<double> core = whole.block(0, 0, m << plan.levels, n << plan.levels);
  core.A.cols = core.B.rows = k << plan.levels;
  // Sums of blocks would spread an infinity, and could overflow where no product does.
  const double a = largest_magnitude(core.A, kernels, partition.threads),
               b = largest_magnitude(core.B, kernels, partition.threads);
  const auto is_moderate = [](double x) { return x > 0x1p-300 && x < 0x1p300; };
  if (!is_moderate(a) || !is_moderate(b) || !is_moderate(std::abs(whole.alpha)))
    return multiply(whole, max_threads);

  // The inner product adds entries of A to entries of B, so they must be of a size.
  const double balance = std::ldexp(1, std::ilogb(a) - std::ilogb(b));
  parallel_for(partition.threads, [&](int thread) {
    const auto [i, j, rows, cols] = partition.share_of(thread, m, n);
    Share(core, plan, balance, set).run(i, j, rows, cols);
  });

  // What did not divide evenly: the last terms, the last rows, and the last columns.
  const Index rows = core.C.rows, cols = core.C.cols, terms = core.A.cols, rest = whole.A.cols - terms;
  if (rest > 0)
    multiply<double>(
        {whole.alpha, whole.A.block(0, terms, rows, rest), whole.B.block(terms, 0, rest, cols), 1, core.C},
        max_threads);
  multiply(whole.block(rows, 0, whole.C.rows - rows, cols), max_threads);
  multiply(whole.block(0, cols, whole.C.rows, whole.C.cols - cols), max_threads);
}

}  // namespace gemmlab

// Starts half-precision products on the wgmma kernel. The TMA needs lines that are aligned to 16 bytes, so an
// operand with other lines is first copied to the workspace. If the copies would not fit there, the product
// is cut into pieces along m and n. It is never cut along k, which would round C more than once.
#include "job.cuh"
#include "lib/cuda/launch.h"

namespace gemmlab::cuda {
namespace {

constexpr int kCopyWarps = 8, kCopyPairs = 4;      // in a block, and for each lane
constexpr int kCopySegment = 32 * 2 * kCopyPairs;  // the elements of a line that one warp copies

// Copies lines to places `pitch` elements apart. The source may be misaligned, so halves are read singly.
__global__ void __launch_bounds__(32 * kCopyWarps)
    align_kernel(const __grid_constant__ Lines from, __half* to, unsigned pitch, unsigned segments) {
  const unsigned task = blockIdx.x * kCopyWarps + threadIdx.x / 32;
  const unsigned line = task / segments, first = task % segments * kCopySegment + threadIdx.x % 32 * 2;
  const unsigned matrix = line / unsigned(from.count), in_matrix = line % unsigned(from.count);
  const __half* const source = static_cast<const __half*>(from.data) + matrix * from.batch_stride +
                               in_matrix * from.line_stride + first * from.element_stride;
  const int left = int(from.length) - int(first);
  wait_for_earlier_kernels();
  if (matrix >= from.matrices) return;
  const auto element = [&](int at) { return at < left ? source[at * from.element_stride] : __half{}; };
  __half2 pairs[kCopyPairs];
#pragma unroll
  for (int e = 0; e < kCopyPairs; ++e) pairs[e] = {element(64 * e), element(64 * e + 1)};
#pragma unroll
  for (int e = 0; e < kCopyPairs; ++e) {
    if (64 * e < left) *reinterpret_cast<__half2*>(to + Index{line} * pitch + first + 64 * e) = pairs[e];
  }
}

// An operand, and the way that its lines run. A piece with one row could not tell that from its strides.
struct Panel {
  Batch<const Half> batch;
  bool along_k;

  Panel rows(Index first, Index count) const {
    return {{batch.first.block(first, 0, count, batch.first.cols), batch.stride}, along_k};
  }
};

// Makes `panel` describe its copy at `to`.
cudaError_t copy_to_aligned(Panel& panel, Index count, char* to, cudaStream_t stream) {
  const Lines lines = lines_of(panel.batch, count, panel.along_k);
  const Index pitch = round_up(lines.length, kSwizzledLength),
              segments = ceil_div(lines.length, kCopySegment);
  const Matrix<const Half> copy =
      column_major(reinterpret_cast<const Half*>(to), lines.length, lines.count, pitch);
  panel.batch = {panel.along_k ? copy.transposed() : copy, lines.matrices > 1 ? lines.count * pitch : 0};
  const Grid grid{ceil_div(segments * lines.count * lines.matrices, kCopyWarps), 32 * kCopyWarps};
  return start_kernel(align_kernel, grid, stream, Overlap::kYes, lines, reinterpret_cast<__half*>(to), pitch,
                      segments);
}

// `product` gives C and the scalars, and the panels stand for its operands.
cudaError_t multiply(Product<Half> product, Panel a, Panel b, bool c_by_rows, const Plan& plan,
                     void* workspace, cudaStream_t stream) {
  product.a = a.batch;
  product.bt = b.batch;
  // The epilogue wants the lines of C to be rows, and the plan's tiles are counted that way.
  if (!c_by_rows) {
    product = product.transposed();
    std::swap(a, b);
  }
  HalfOutput output{product, make_fixup(plan, kClusterWarps, workspace)};
  const Lines c = lines_of(product.c, product.count, true);
  output.aligned =
      c.length * sizeof(Half) % kVectorBytes == 0 && make_swizzled_map(c, kChunkRows, output.map);

  // Each width is compiled for the four pairs of directions that the lines of A and B can have.
  return with_constant<
      4 * kWgmmaWidths.size()>(4 * plan.shape_index + 2 * a.along_k + b.along_k, [&](auto variant) {
    constexpr int kVariant = decltype(variant)::value;
    HalfJob<kWgmmaWidths[kVariant / 4], kVariant / 2 % 2 == 1, kVariant % 2 == 1> job{plan.schedule, output};
    if (!make_swizzled_map(lines_of(a.batch, product.count, a.along_k), job.kLinesOfA, job.a_map) ||
        !make_swizzled_map(lines_of(b.batch, product.count, b.along_k), job.kLinesOfB, job.b_map))
      return cudaErrorNotSupported;  // only a driver without tensor maps refuses what the planner has checked
    return start_wgmma_kernel(job, stream, Overlap::kYes);
  });
}

}  // namespace

cudaError_t launch_wgmma(const Product<Half>& product, const Plan& plan, const Card& card, void* workspace,
                         cudaStream_t stream) {
  const Shape shape = shape_of(product);
  const Panel all_a{product.a, shape.a_along_k}, all_b{product.bt, shape.b_along_k};
  if (plan.path == Path::kWgmma)
    return multiply(product, all_a, all_b, shape.c_by_rows, plan, workspace, stream);

  const Copies& copies = plan.copies;
  char* const for_a = static_cast<char*>(workspace);
  char* const for_b = for_a + copies.a_bytes;
  Panel b = all_b;
  for (Index i = 0; i < shape.m; i += copies.rows) {
    Panel a = all_a.rows(i, copies.rows);
    if (copies.a_bytes > 0) GEMMLAB_TRY(copy_to_aligned(a, shape.count, for_a, stream));
    for (Index j = 0; j < shape.n; j += copies.cols) {
      // If B is one piece, its first copy serves every piece of A.
      if (i == 0 || copies.cols < shape.n) {
        b = all_b.rows(j, copies.cols);
        if (copies.b_bytes > 0) GEMMLAB_TRY(copy_to_aligned(b, shape.count, for_b, stream));
      }
      Product<Half> piece = product;
      piece.c.first = product.c.first.block(i, j, copies.rows, copies.cols);
      const Plan of_piece = plan_for_piece(shape, card, copies, piece.m(), piece.n());
      GEMMLAB_TRY(multiply(piece, a, b, shape.c_by_rows, of_piece, for_b + copies.b_bytes, stream));
    }
  }
  return cudaSuccess;
}

}  // namespace gemmlab::cuda

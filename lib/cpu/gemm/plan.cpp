#include "plan.h"

#include <algorithm>
#include <cstdlib>

#include "lib/cpu/base/workspace.h"

namespace gemmlab {
namespace {

// Bounds on a panel of B, in bytes. No block is larger than the last, whatever the caches claim.
constexpr Index kSmallestPanel = Index{8} << 10, kLargestPanel = Index{32} << 10,
                kLargestBlock = Index{6} << 20;

constexpr Index kTlbReach = 96 * 4096;

constexpr Index kThinSide = 32;      // with a thin k, a product this thin is a pass over memory
constexpr Index kShortK = 64;        // and with this k, a tile is over before its C could arrive
constexpr Index kMostStreams = 64;   // columns of A that are read side by side
constexpr Index kBytesAhead = 1280;  // in a column, for a prefetch to arrive in time
constexpr Index kWidestStage = 1024, kLargestStage = Index{2} << 20;

bool exceeds(Index room, Index rows, Index cols, const TileShape& tile) {
  return double(rows) * double(cols) * double(tile.element_bytes) > double(room);
}

// Packing pays when a block is read often and lies badly: spread over more memory than L2, its lines compete
// for a few cache sets and many TLB entries.
bool should_pack_a(const Shape& shape, const TileShape& tile, const Caches& caches, const Plan& plan) {
  if (shape.a.down != 1 || shape.converted) return true;  // the kernels need contiguous columns
  // Vectors that straddle cache lines load more slowly, which shows when many panels of B read them.
  const bool straddles = !shape.a_aligned && plan.part.cols > 16 * tile.nr;
  return plan.duty != Duty::kFetchAAndC && plan.part.cols > tile.nr &&
         exceeds(straddles ? caches.l1 : caches.l2 / 2, std::abs(shape.a.across), plan.kc, tile);
}

bool should_pack_b(const Shape& shape, const TileShape& tile, const Caches& caches, const Plan& plan) {
  if (shape.converted) return true;
  if (shape.b.down == 1) return false;  // nr plain streams are as good as one
  // Where many tiles read a panel, it shows if its rows lie on more pages than the nearest TLB maps, or are
  // shorter than a cache line and waste L1. Else it need only be near, unless a round stride crowds it into a
  // few sets.
  const bool many_tiles = plan.part.rows > 12 * tile.mr, short_rows = tile.nr * tile.element_bytes < 64;
  const bool crowds = shape.b.down * tile.element_bytes % 1024 == 0;
  const Index room = many_tiles ? (short_rows ? caches.l1 : kTlbReach)
                     : crowds   ? caches.l2 * 3 / 4
                                : caches.l2 * 3;
  return plan.part.rows > 2 * tile.mr && exceeds(room, std::abs(shape.b.down), plan.kc, tile);
}

// Whether all of C is best computed as dot products. It has few rows, and they would take a transposed copy
// of A or leave the vectors mostly idle.
bool suits_dots(const Shape& shape, const TileShape& tile) {
  if (shape.b.down != 1 || shape.k < 8 * shape.m) return false;
  // With no tiles, nothing would prefetch a wide B.
  if (shape.n > 4 * tile.nr && exceeds(Caches::kMostNear, shape.k, shape.n, tile)) return false;
  if (shape.a.across == 1) return shape.m <= (shape.n <= kThinK ? kThinK : 2 * kMaxDotRows);
  return shape.m < tile.lanes && shape.m <= std::max<Index>(tile.lanes / 2, kMaxDotRows);
}

// The rows below the last whole vector are better off in a kernel of their own, if they would leave it mostly
// idle, and k is long enough to pay for finishing a row.
Index count_spare_rows(const Shape& shape, const TileShape& tile) {
  if (!tile.is_real || shape.converted) return 0;
  if (suits_dots(shape, tile)) return shape.m;
  const Index rows = shape.m & (tile.lanes - 1);
  if (shape.k < 16 * rows) return 0;
  if (shape.b.down != 1) return shape.b.across == 1 && tile.nr == tile.lanes && rows <= 2 ? rows : 0;
  // Their copy of A pays sooner if it is a plain one, or if many columns share it.
  const bool cheap = (shape.a.across == 1 || shape.n > kShortK) && shape.k >= 32 * rows;
  return rows < shape.m && rows <= std::max<Index>(cheap ? kMaxDotRows : 0, 3 * tile.lanes / 8) ? rows : 0;
}

// Roughly, in multiply-adds, idle lanes included. Transposing an entry of A, or one of C there or back, is
// worth 8. So is fetching an entry of a large B across the way it lies.
double cost(const Shape& shape, const TileShape& tile) {
  const auto m = double(shape.m), n = double(shape.n), k = double(shape.k);
  const double staging = shape.c.down != 1 ? 16 * m * n : 0;
  if (shape.b.down == 1 && count_spare_rows(shape, tile) == shape.m) return m * n * k + staging;
  const bool b_lies_badly = shape.b.down != 1 && shape.n > kThinSide && shape.k > kShortK &&
                            exceeds(kTlbReach, shape.k, shape.n, tile);
  return double(round_up(shape.m, tile.lanes)) * n * k + (shape.a.down != 1 ? 8 * m * k : 0) +
         (b_lies_badly ? 8 * n * k : 0) + staging;
}

// A tall A with contiguous columns is left to the kernels that prefetch.
bool should_sweep(const Shape& shape) {
  return shape.k <= kThinK && shape.c.down == 1 && !shape.converted &&
         (shape.a.down == 1 ? shape.m <= kThinSide
                            : shape.a.across == 1 && std::min(shape.m, shape.n) <= kThinSide);
}

// From far away the blocks are smaller, so that the requests for later ones are spread out.
void plan_sweep(const Shape& shape, const TileShape& tile, const Caches& caches, Plan& plan) {
  const auto [thin, length] = std::minmax(shape.m, shape.n);
  plan.sweeps = true;
  plan.far = exceeds(caches.near(), length, thin + shape.k, tile);
  plan.pack_a = shape.m > kThinSide;
  plan.kc = shape.k;
  plan.mc = shape.m, plan.nc = shape.n;
  if (plan.pack_a) {
    plan.mc = round_up((plan.far ? 2048 : 8192) / (shape.k * tile.element_bytes), tile.mr);
    plan.rows_ahead = kBytesAhead / tile.element_bytes;
  } else if (plan.far || shape.m > tile.tallest) {
    // A second row of tiles should find B in L1. Every width of tile divides 24.
    plan.nc = 24 * ((plan.far ? 48 : 96) / (shape.m + shape.k));
  } else {
    plan.nc = 24 * 128;
  }
}

void choose_prefetching(const Shape& shape, const TileShape& tile, const Caches& caches, Plan& plan) {
  const bool is_tall = shape.m >= 4 * tile.mr;
  if (is_tall && shape.n <= 3 * tile.nr && shape.a.down == 1 && !shape.converted &&
      exceeds(4 * caches.l2, shape.m, shape.k + shape.n, tile)) {
    plan.duty = Duty::kFetchAAndC;  // A meets only a few panels of B, so it is read once, from far away
  } else if (is_tall && shape.k <= kShortK) {
    if (!exceeds(caches.l3 / 2, shape.m, shape.n, tile)) return;  // the processor keeps up by itself
    plan.duty = Duty::kFetchC;
    plan.rows_ahead = std::clamp<Index>(9216 / shape.k, 384, 1536) / tile.element_bytes;
  } else if (exceeds(caches.l2 / 2, shape.m, shape.n, tile)) {
    plan.duty = Duty::kFetchBAndC;
  }
}

// A panel of B usually serves many tiles. If there are only one or two, it is B that streams by,
// and the longer its runs the better, as far as L2 holds A and the reserve could hold a panel of each.
Index longest_kc(const Shape& shape, const TileShape& tile, const Rooms& rooms) {
  const Index usual = rooms.panel / (tile.nr * tile.element_bytes);
  if (shape.m > 2 * tile.mr || shape.n <= 4 * tile.nr || shape.b.down != 1) return usual;
  const Index room = std::min<Index>(rooms.a, Reserve::kBytes / 2);
  return std::max(usual, room / ((round_up(shape.m, tile.mr) + tile.nr) * tile.element_bytes));
}

void plan_blocks(const Shape& shape, const TileShape& tile, const Caches& caches, const Rooms& rooms,
                 Plan& plan) {
  // An A that streams by is used so little that even L2 is too slow. But with a thin k, blocks that small
  // would take longer to start than to do.
  const bool streams = plan.duty == Duty::kFetchAAndC;
  const Index a_room = !streams            ? rooms.a
                       : shape.k <= kThinK ? rooms.a / 4
                                           : std::min(caches.l1 * 3 / 8, rooms.a);
  plan.kc = even_blocks(shape.k, streams ? kMostStreams : longest_kc(shape, tile, rooms), 1);

  Index rows = plan.part.rows;
  plan.nc = plan.part.cols;
  if (shape.c.down != 1 || shape.converted) {
    const Index room = shape.converted
                           ? kLargestStage
                           : std::min(rooms.a, kLargestStage);  // each block of C converts its A and B anew
    plan.nc = plan.stage_cols = even_blocks(plan.nc, kWidestStage, tile.nr);
    rows = plan.stage_rows = even_blocks(rows, room / (plan.stage_cols * tile.element_bytes), tile.mr);
    plan.stage_stride =
        (ceil_div(rows, tile.lanes) | 1) * tile.lanes;  // odd, to spread over the cache's sets
  }
  const Index line_bytes = plan.kc * tile.element_bytes;
  plan.mc = even_blocks(rows, a_room / line_bytes, tile.mr);
  if (streams) plan.rows_ahead = std::min(plan.mc, kBytesAhead / tile.element_bytes);

  plan.spare_rows = count_spare_rows(shape, tile);
  plan.pack_a = plan.spare_rows < shape.m && should_pack_a(shape, tile, caches, plan);
  plan.pack_b = should_pack_b(shape, tile, caches, plan);
  if (plan.pack_a) plan.mc = round_up(plan.mc, tile.mr);
  if (plan.pack_b) plan.nc = round_up(even_blocks(plan.nc, rooms.b / line_bytes, tile.nr), tile.nr);
}

Rooms bounded(const Rooms& rooms) {
  return {std::clamp(rooms.panel, kSmallestPanel, kLargestPanel), std::min(rooms.a, kLargestBlock * 9 / 16),
          std::min(rooms.b, kLargestBlock)};
}

}  // namespace

Index even_blocks(Index length, Index most, Index unit) {
  if (length <= most) return length;
  const Index largest = std::max<Index>(most / unit, 1) * unit;
  return round_up(ceil_div(length, ceil_div(length, largest)), unit);
}

// Half of L1, a little over half of L2, and a share of L3.
Rooms rooms_in(const Caches& caches) {
  return bounded({caches.l1 / 2, caches.l2 * 9 / 16, std::max(caches.l3 / 4, caches.l2)});
}

bool should_transpose(const Shape& shape, const TileShape& tile) {
  // With no thin side, how A and B lie matters little, and a stage would only cost memory.
  if (shape.k <= kThinK || std::min(shape.m, shape.n) > 4 * tile.mr)
    return std::abs(shape.c.across) < std::abs(shape.c.down);
  return cost(shape.transposed(), tile) < cost(shape, tile);
}

Plan make_plan(const Shape& shape, const TileShape& tile, const Caches& caches, int max_threads,
               const std::optional<Rooms>& tuned) {
  Plan plan{.part = share_out(shape.m, shape.n, shape.k, tile, max_threads)};
  if (should_sweep(shape)) {
    plan_sweep(shape, tile, caches, plan);
  } else {
    choose_prefetching(shape, tile, caches, plan);
    plan_blocks(shape, tile, caches, tuned ? bounded(*tuned) : rooms_in(caches), plan);
  }
  return plan;
}

Plan with_least_memory(Plan plan, const TileShape& tile) {
  plan.mc = tile.mr;
  plan.nc = tile.nr;
  if (plan.stage_rows > 0) plan.stage_rows = plan.stage_stride = tile.mr, plan.stage_cols = tile.nr;
  return plan;
}

}  // namespace gemmlab

// Which block does which work. This is a form of Stream-K (Osama et al., 2023).
//
// The kernel is persistent: it has one block for each multiprocessor, and the blocks take tiles of C in
// rounds. The last round seldom has a tile for every block, so its tiles are cut along k. Each is cut into
// equal slices, for as many blocks as possible, and a short tail. The blocks that are still idle do several
// tails each. Here 8 blocks share 3 tiles, and blocks 0 and 1 do the tails:
//
//                 k --->
//     tile 0   | block 2 | block 5 | 0 |
//     tile 1   | block 3 | block 6 | 1 |
//     tile 2   | block 4 | block 7 | 0 |
//
// Blocks 2, 3 and 4 walk through the same terms at the same time, so they share their loads in L2.
//
// The block with a tile's last slice writes C. The others send it their sums, each through a mailbox in
// global memory. It waits only for blocks with lower numbers, which start earlier, so there is no deadlock.
// This is an exception to "blocks run in no order" in docs/cuda.md. Cards do start blocks in the order of
// their numbers, although CUDA does not promise it.
//
// The wgmma kernel has the same schedule, with a cluster in the place of each block.
#pragma once

#include <gemmlab/matrix.h>

namespace gemmlab::cuda {

// Where a tile lies: in which product of the batch, and how many tiles down and across its C.
struct TileCoord {
  int in_batch, down, across;
};

// The tiles of one C.
struct TileGrid {
  int down, across;

  // Tiles are numbered column by column within bands of `band` rows. The tiles of one round then cover
  // nearly a square of C, and so need few panels of A and B, which stay in L2.
  GEMMLAB_ANYWHERE TileCoord tile_coord(int tile, int band) const {
    const int in_product = tile % (down * across);
    const int top = in_product / across / band * band, in_band = in_product - top * across;
    const int height = down - top < band ? down - top : band;
    return {tile / (down * across), top + in_band % height, in_band / height};
  }
};

// What a block does in one round: some or all of the steps of one tile. A step is one stage's worth of k.
struct WorkUnit {
  int tile = -1;  // negative when the block has no more to do
  int first_step = 0, end_step = 0;
  int sends_to = -1;                         // the mailbox for its sums, or negative if it writes C
  int first_received = 0, end_received = 0;  // the mailboxes that it adds before it writes C
};

// Says that a mailbox holds one warp's sums.
using MailboxFlag = unsigned long long;

struct Schedule {
  static constexpr int kBand = 12;  // rows of tiles: about the square root of an H100's 132 blocks

  TileGrid grid;
  int steps;  // of a whole tile
  int blocks;
  int whole_tiles, split_tiles;  // over the whole batch
  int slices, slice_steps;       // the last slice also takes the steps that do not divide evenly
  int tail_steps, tail_blocks;

  // A split tile has one for its tail, and one for each slice but the last.
  GEMMLAB_ANYWHERE int mailboxes() const { return split_tiles * slices; }

  GEMMLAB_ANYWHERE TileCoord tile_coord(int tile) const { return grid.tile_coord(tile, kBand); }

  GEMMLAB_ANYWHERE WorkUnit unit(int block, int round) const {
    if (round * blocks + block < whole_tiles) return {round * blocks + block, 0, steps};
    if (split_tiles == 0) return {};
    const int extra_round = round - whole_tiles / blocks;
    if (block < tail_blocks) return tail(block + extra_round * tail_blocks);
    if (extra_round > 0) return {};
    return slice((block - tail_blocks) % split_tiles, (block - tail_blocks) / split_tiles);
  }

#ifdef __CUDACC__
  // A block's producer and consumers each walk through its units, at their own pace.
  template <class Work>
  __device__ __forceinline__ void for_each_unit(int block, const Work& work) const {
    for (int round = 0;; ++round) {
      const WorkUnit next = unit(block, round);
      if (next.tile < 0) return;
      work(next);
    }
  }
#endif

 private:
  // Here `tile` counts only the split tiles.
  GEMMLAB_ANYWHERE WorkUnit tail(int tile) const {
    if (tile >= split_tiles) return {};
    return {whole_tiles + tile, steps - tail_steps, steps, tile * slices};
  }

  GEMMLAB_ANYWHERE WorkUnit slice(int tile, int index) const {
    if (index >= slices) return {};
    const int first = index * slice_steps, mailbox = tile * slices;
    if (index < slices - 1) return {whole_tiles + tile, first, first + slice_steps, mailbox + index + 1};
    const int first_received = tail_blocks > 0 ? mailbox : mailbox + 1;
    return {whole_tiles + tile, first, steps - tail_steps, -1, first_received, mailbox + slices};
  }
};

// A schedule for `count` products that splits no tile.
inline Schedule whole_tile_schedule(TileGrid grid, int count, int steps, int most_blocks) {
  const int tiles = count * grid.down * grid.across;
  return {.grid = grid,
          .steps = steps,
          .blocks = tiles < most_blocks ? tiles : most_blocks,
          .whole_tiles = tiles};
}

}  // namespace gemmlab::cuda

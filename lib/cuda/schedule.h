// Which block of the tiled kernel does what.
//
// The blocks stay on their multiprocessors and take tiles in rounds. The last round seldom has a tile for
// each, so its tiles are cut along k: into equal slices for as many blocks as possible, and a tail. The
// blocks still idle, the helpers, do several tails each. Here 8 blocks share 3 tiles:
//
//     tile 0   | block 2 | block 5 | 0 |
//     tile 1   | block 3 | block 6 | 1 |        All walk through k in step, so they share their loads in L2.
//     tile 2   | block 4 | block 7 | 0 |
//
// A tile's last slice collects the other pieces. It waits only for blocks with lower numbers, which start
// earlier.
#pragma once

#include <gemmlab/matrix.h>

namespace gemmlab::cuda {

struct Piece {
  int tile = -1;  // negative when the block has no more to do
  int first_step = 0, end_step = 0;
  int hands_to = -1;  // the mailbox in which it leaves its sums, if it does not finish the tile
  int first_collected = 0, end_collected = 0;  // the mailboxes that it adds before finishing it
};

struct Place {
  int in_batch, down, across;
};

struct Schedule {
  int tiles_down, tiles_across, steps;  // of one product
  int blocks;
  int whole_tiles, split_tiles;                  // over the whole batch
  int slices, slice_steps, tail_steps, helpers;  // the last slice also takes what does not divide evenly

  GEMMLAB_ANYWHERE int mailboxes() const { return split_tiles * slices; }

  GEMMLAB_ANYWHERE Piece piece(int block, int round) const {
    if (round * blocks + block < whole_tiles) return {round * blocks + block, 0, steps};
    if (split_tiles == 0) return {};
    const int extra_round = round - whole_tiles / blocks;
    if (block < helpers) {
      const int tile = block + extra_round * helpers;
      if (tile >= split_tiles) return {};
      return {whole_tiles + tile, steps - tail_steps, steps, tile * slices};
    }
    const int tile = (block - helpers) % split_tiles, slice = (block - helpers) / split_tiles;
    if (extra_round > 0 || slice >= slices) return {};
    const int first = slice * slice_steps,
              end = slice < slices - 1 ? first + slice_steps : steps - tail_steps;
    if (slice < slices - 1) return {whole_tiles + tile, first, end, tile * slices + slice + 1};
    return {whole_tiles + tile, first, end, -1, tile * slices + (helpers > 0 ? 0 : 1), (tile + 1) * slices};
  }

  // Tiles are numbered within bands of rows, so that a round covers a near square of C and rereads little.
  GEMMLAB_ANYWHERE Place place(int tile) const {
    constexpr int kBand = 12;
    const int in_product = tile % (tiles_down * tiles_across);
    const int top = in_product / tiles_across / kBand * kBand, in_band = in_product - top * tiles_across;
    const int height = tiles_down - top < kBand ? tiles_down - top : kBand;
    return {tile / (tiles_down * tiles_across), top + in_band % height, in_band / height};
  }
};

}  // namespace gemmlab::cuda

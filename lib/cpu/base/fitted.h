// Every number in the CPU library that was fitted by timing. To tune the library, change this file.
//
// Units     Each name ends in its unit. "Steps" are steps of k. "Tiles" are MR rows of C, and "Panels" are NR
//           columns of B. "Madds" are multiply-adds of single numbers, and "VectorMadds" of whole vectors.
// Hardware  Each heading names it. "Zen 5" is the two-core virtual machine of docs/results.md, with AVX-512.
//           "Xeon" is the Sapphire Rapids of that page.
// Refit     Keep a copy of the library, change a number, and time both in the way that the heading names:
//             make lib && ./test_gemm build/lib/libgemmlab.so --vs ./before.so --suite skinny
//
// A number that moves KC, the fringe or a path also changes the order of the sums, and so the last bits.
// The tiles' sizes are not here. They follow from the number of registers, as in kernels/avx2.cpp.
#pragma once

#include <gemmlab/matrix.h>

namespace gemmlab::fitted {

constexpr Index kKiB = 1024, kMiB = 1024 * kKiB;

// A multiple of something else, which the name gives.
struct Ratio {
  Index numerator, denominator = 1;

  constexpr Index of(Index whole) const { return whole * numerator / denominator; }
};

// ---- Cache blocks. Zen 5, --suite large ----

constexpr Ratio kPanelOfBPerL1{1, 2};   // sets KC
constexpr Ratio kBlockOfAPerL2{9, 16};  // sets MC
constexpr Ratio kBlockOfBPerL3{1, 4};   // sets NC
constexpr Index kLeastPanelBytes = 8 * kKiB, kMostPanelBytes = 32 * kKiB;
constexpr Index kMostBufferedColumns = 1024;  // of a block of C that is computed in a buffer

// ---- What the caches hold. Zen 5, --suite skinny and batched ----

constexpr Ratio kCachedPerL3{1, 2};
// More than this comes from memory, or from an L3 that many cores share and that is hardly faster.
constexpr Index kMostCachedBytes = 16 * kMiB;
constexpr Index kTlbReachBytes = 384 * kKiB;  // the 96 pages that the nearest TLB maps

// ---- The small path. Zen 5, --suite small ----

constexpr Index kSmallSideEntries = 64;  // for m, n and k alike
// With a longer m or n, a product may still be too little work to think about.
constexpr Index kLongSmallRows = 256, kLongSmallColumns = 1024, kLongSmallMadds = 1 << 15;
constexpr Index kSmallTransposedSteps = 32;  // if A is transposed. It sets the size of a copy on the stack
// With less of B or of A than this, no other way saves what it costs to look for one. B's grows as m cubed.
constexpr Index kLeastChosenBEntries = 64, kLeastChosenAEntries = 320;
constexpr Index kStepsPerIdleRow = 12;  // for each row after the first, from which idle lanes matter
constexpr Index kStepsPerColumn = 16;   // from which transposing A matters

// ---- The cycles that each way takes. Zen 5, a least-squares fit to 2000 shapes drawn as in --suite wide
// ----

constexpr float kTilesStartCycles = 67, kDotsStartCycles = 102, kCopyStartCycles = 50;  // for each call
constexpr float kMaddCycles = 0.39f, kLoadOfACycles = 0.82f,
                kUpdateCycles = 2.06f;  // for each vector of a tile
// For each number of B: the first in a low tile, and the second for each vector of a column of high ones.
constexpr float kBroadcastCycles = 0.16f, kBroadcastPerVectorCycles = 0.04f;
constexpr float kTransposeACycles = 2.6f, kTransposeCCycles = 4.2f;  // for each vector
constexpr float kDotMaddCycles = 0.17f, kDotLoadCycles = 1.25f,
                kDotTransposeACycles = 3.4f;  // for each vector
constexpr float kAddUpLanesCycles = 2.2f;     // for each entry of C
constexpr float kApartCycles = 150;           // to treat the fringe as a product of its own
constexpr float kStridedFetchCycles =
    0.5f;  // for each entry of a large operand that is read across the way it lies

// ---- Products with no cache blocks. Zen 5, --suite wide ----

constexpr float kLeastThreadedCycles = 12'000;  // any shorter product takes this path, on one thread
constexpr Index kUnblockedSideEntries = 32;  // a longer one, if it fits in L2 and some side is at most this
constexpr Index kMostUnblockedSteps = 4096;  // of dot products beyond L2, so that A stays near
constexpr Index kInterleavedSteps = 16;      // the least k for which several copies of the sums pay
constexpr Index kLongDotVectors = 20;        // and the least for dot products
constexpr Index kMostDotRows = 64, kSharedDotColumns = 12;

// ---- What counts as thin. Zen 5, --suite skinny ----

constexpr Index kThinKSteps = 16;
constexpr Index kThinSideEntries = 32;  // with a thin k too, the product is one pass over memory
constexpr Index kShortKSteps = 64;      // a tile this short is over before its C could arrive
constexpr Index kTallTiles = 4;         // from this height on, there is something further down to prefetch
constexpr Index kLowTiles = 2;          // up to this height, each panel of B is hardly reused
constexpr Index kNarrowPanels = 4;      // and up to this width, each row of A

// ---- The cost of C = A B against that of C' = B' A'. Zen 5, --suite skinny ----

constexpr Index kComparedTiles = 4;  // they are compared only if m or n is at most this

// ---- When packing pays. Zen 5, --suite medium ----

constexpr Ratio kUnpackedAPerL2{1, 2};        // the memory over which a block of A may be spread
constexpr Index kMisalignmentPanels = 16;     // with more panels of B, a misaligned A must fit L1
constexpr Index kManyReadersTiles = 12;       // with more tiles, an unpacked B must fit the TLB or L1
constexpr Ratio kUnpackedBPerL2{3};           // with fewer, it may be spread this far
constexpr Ratio kConflictingBPerL2{3, 4};     // or this far, if its rows fall into the same few cache sets,
constexpr Index kConflictStrideBytes = 1024;  // which they do at a multiple of this stride

// ---- Dot products and the fringe. Zen 5, --suite skinny ----

// All of C as dot products:
constexpr Index kDotStepsPerRow = 8;  // the least k, to pay for adding up each vector's lanes
constexpr Index kDotRows = 6;         // the most m, if A's rows are contiguous
constexpr Index kDotThinColumns = 16, kThinDotRows = 16;  // with so few columns, m may be this
constexpr Ratio kDotRowsPerLanes{1, 2};                   // the most m, if A's rows are not contiguous
// Only the rows below the last whole vector:
constexpr Index kFringeStepsPerRow = 16;  // the least k
constexpr Ratio kFringeRowsPerLanes{3, 8};
constexpr Index kAlongNFringeRows = 2;  // the most, if B's rows are contiguous
// From here on, copying the fringe of A is cheap, and more rows are worth it.
constexpr Index kCheapFringeRows = 3, kCheapFringeStepsPerRow = 32, kCheapFringeColumns = 64;

// ---- Prefetching in the five loops. Zen 5, --suite skinny and large ----

constexpr Index kStreamedPanels = 3;               // A is streamed if it meets at most this much of B,
constexpr Ratio kStreamedOperandsPerL2{4};         // and A and C together are larger than this
constexpr Ratio kStreamedBlockPerL1{3, 8};         // it is used so little that even L2 is too slow
constexpr Ratio kThinStreamedBlockPerUsual{1, 4};  // with a thin k, blocks for L1 would cost more to start
constexpr Index kStreamAheadBytes = 1280;          // down a column, for a prefetch to arrive in time
// A short k prefetches C this far down. The shorter the tiles, the further.
constexpr Index kCAheadBytesTimesSteps = 9216, kLeastCAheadBytes = 384, kMostCAheadBytes = 1536;
constexpr Ratio kUnprefetchedCPerL2{1, 2};      // a smaller C stays in cache from one block of k to the next
constexpr Ratio kGaplessStridePerLength{5, 4};  // columns of B this close are prefetched as one run

// ---- Prefetching in the five loops. Xeon, --suite skinny ----

// Columns of a streamed A that are read side by side. Twice as many halve this processor's speed.
constexpr Index kStreamedColumns = 64;

// ---- Sweeps. Zen 5, --suite skinny ----

// Blocks that come from memory are smaller, so that the prefetches of later ones are spread out.
constexpr Index kSweepDownBytes = 8192, kSweepDownFromMemoryBytes = 2048;          // of A
constexpr Index kSweepAcrossEntries = 2304, kSweepAcrossFromMemoryEntries = 1152;  // of B and C, for L1
constexpr Index kSweepOneTileHighColumns = 3072;  // such a block is never read twice
constexpr Index kSweepAheadRowsOrColumns = 128;

// ---- Batches. Zen 5, --suite batched ----

constexpr Index kGroupBytes = 24 * kKiB, kGroupFromMemoryBytes = kKiB;  // of products that share kernel calls
constexpr Index kBatchAheadCacheLines = 16;                             // beyond the next product
constexpr Ratio kScatteredStridePerMatrix{2};     // matrices further apart are not prefetched
constexpr Index kEvenBatchProductsPerThread = 4;  // fewer would share out unevenly
constexpr int kMostBatchChunks = 16;
constexpr Index kBatchChunkLeastShares = 4;  // a chunk holds this many times kLeastShareVectorMadds

// ---- Threads. Zen 5, --suite medium --threads 2 ----

constexpr double kLeastShareVectorMadds = 12'000;  // to make a thread worth its while
constexpr double kLeastChunkVectorMadds = 40'000;  // to make a chunk worth its own pass over A and B
constexpr int kMostChunks = 12;
constexpr Index kRestPerChunk = 3;            // each chunk is a third of what is left of a share
constexpr Ratio kRowCutHeightPerWidth{1, 2};  // a share that is higher than this is cut between its rows
constexpr Index kFetchAVectorMadds = 2, kFetchBVectorMadds = 1;  // to bring one entry to a thread
constexpr Index kFalseSharingVectorMadds = 400;  // for two cores to pass a cache line back and forth
// Calls tend to come in runs, and waking a sleeper takes tens of microseconds, so idle helpers spin first.
constexpr int kSpinMicroseconds = 500, kSpinsPerYield = 256;
// Imbalance is the slowest thread's time over the mean. Chunks gain 15% to 35% on unequal cores, and cost
// 5% to 17% on equal ones.
constexpr float kChunkingImbalance = 1.15f;
constexpr float kInitialImbalance = 1.18f;  // at first, the smaller risk is to expect a slow thread
// In the moving average, one interrupted call should count for little.
constexpr float kMostImbalance = 1.5f, kLatestCallWeight = 0.25f;

// ---- Inside the kernels. Zen 5, --suite large, and the rung `strassen` ----

constexpr Index kPackedTogetherRows = 8;                              // of B, read side by side
constexpr Index kFusedAheadColumns = 2, kFusedPlainAheadColumns = 3;  // while packing
constexpr Index kFusedAAheadSteps = 12, kFusedBBytesPerStep = 32;     // while multiplying

// ---- Strassen's method. Zen 5, ./test_gemm tuned strassen --sizes 1K,2K,4K,8K ----

// The shortest side from which each pays. Below it, the extra additions cost more than is saved.
constexpr Index kInnerProductSideEntries = 600, kOneLevelSideEntries = 1400,
                kOneLevelOverInnerProductSideEntries = 1800, kTwoLevelsSideEntries = 6000;
constexpr Index kStrassenKcSteps = 528, kStrassenNcColumns = 2100;
constexpr Index kStrassenTransposedColumns = 96;  // of B at a time, before they are packed

// ---- The rest of level 3. Zen 5, ./bench_gemm --level3 ----

// A triangle this small has rectangles too small to share among threads, and fits L2 with a chunk of B.
constexpr Index kInCacheRows = 192;
constexpr Index kOnStackRows = 32;             // of the largest square or strip that is copied to the stack
constexpr Index kRowByRowRows = 16;            // of the largest triangle that TRMM and TRSM do not halve
constexpr Index kDiagonalSquareRows = 24;      // SYRK computes these whole, and uses half
constexpr Index kRankUpdateRowBytes = 2048;    // of the block of A that SYRK packs
constexpr Index kWrittenOutRows = 400;         // of the largest symmetric A that is written out whole,
constexpr Index kWrittenOutRowsPerColumn = 4;  // if C has enough columns to pay for that
// A triangle is halved at a multiple of the largest of these that is less than half its size, or of the last.
constexpr Index kHalvingRows[] = {48, 24, 16};

static_assert(kDiagonalSquareRows <= kOnStackRows, "a square on the diagonal is computed on the stack");

}  // namespace gemmlab::fitted

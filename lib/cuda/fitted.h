// Every number in the CUDA planners that came from timing a card. A change here can alter which plan a
// product gets, and so its speed and its rounding, but every plan is right. `make targets-cuda` shows the
// effect. A cycle is one clock cycle of one multiprocessor.
#pragma once

#include <gemmlab/matrix.h>

namespace gemmlab::cuda::fitted {

// clang-format off

// ---- The tiled kernel's costs, for cost_model.cpp. From an H100. Only their proportions matter.
constexpr double kDoubleRate        = 128;   // multiply-adds a cycle, on the FP64 tensor cores
constexpr double kFloatRate         = 128;   // multiply-adds a cycle, on the FP32 units. From the data sheets
constexpr double kHalfRate          = 1024;  // multiply-adds a cycle, with the instruction mma.sync
constexpr double kCopyRate          = 36;    // bytes a cycle into shared memory
constexpr double kSingleHalvesRate  = 5;     // the same for unaligned halves, which cp.async cannot copy
constexpr double kStepOverhead      = 40;    // cycles for a stage's barriers
constexpr double kEpilogueLatency   = 1100;  // cycles
constexpr double kEpilogueRate      = 34;    // bytes of C a cycle
constexpr double kHalfEpilogueRate  = 2;     // the same for halves, which are stored one at a time
constexpr double kFixupLatency      = 2900;  // cycles to send a tile's sums to another block
constexpr double kFixupRate         = 64;    // bytes of sums a cycle
constexpr double kFixupReceiving    = 0.43;  // time to receive and add the sums, over the time to send them
constexpr double kFixupLead         = 0.7;   // how much sooner a sender should end, over the time to send
constexpr double kSecondKernel      = 6000;  // cycles for the kernel that adds up slices
// Copying takes power, and so lowers the clock. These are the bytes copied for each cycle that is lost.
constexpr double kAlignedBytesPerLostCycle   = 280;
constexpr double kUnalignedBytesPerLostCycle = 190;  // for lines that are not aligned to 16 bytes

// ---- The wgmma kernel's costs in half precision, for cost_model.cpp. From an H100.
constexpr double kWgmmaStepOverhead   = 250;   // cycles for each step
constexpr double kWgmmaColumnStep     = 3.6;   // cycles more for each column of the tile
constexpr double kWgmmaFixupLatency   = 2500;  // cycles to send a tile's sums to another cluster
constexpr double kWgmmaColumnFixup    = 8;     // cycles more for each column of the tile
constexpr double kWgmmaColumnEpilogue = 12;    // cycles for each column of the tile
constexpr double kWgmmaUnalignedC     = 48;    // the same, if the lines of C are not aligned
constexpr double kWgmmaLaunch         = 4000;  // cycles to start and end
constexpr double kAlignLaunch         = 6000;  // cycles to start and end a kernel that makes an aligned copy
constexpr double kAlignRate           = 6;     // bytes of that copy a cycle

// ---- The direct kernel's costs, for cost_model.cpp, in loads of one element. From Hopper (H100 or H200).
constexpr double kLoadCycles          = 1;    // cycles of arithmetic that take as long as a load
constexpr double kDirectStepOverhead  = 200;  // loads, for each turn of the loop along k
constexpr double kDirectTileOverhead  = 400;  // loads, for each tile

// ---- The shapes for which each kernel is a candidate, for plan.cpp. From Hopper.
constexpr Index kThinSide            = 32;    // entries: a C with a side this short is thin
constexpr Index kThinSideInBatch     = 48;    // entries: the same, for a batch
constexpr Index kVeryThinSide        = 8;     // entries: a batch this thin suits the direct kernel
constexpr Index kFewestTiledTerms    = 17;    // terms
constexpr Index kFewestThinTerms     = 256;   // terms, for a thin product on the tiled kernel
constexpr Index kFewestThinHalfTerms = 65;    // terms, for a thin product on the wgmma kernel
constexpr Index kSmallSideInBatch    = 64;    // entries: a batch with no longer side is too small for wgmma
constexpr Index kMostTinyEntries     = 36;    // entries of one C, for the entry kernel
constexpr Index kMostTinySteps       = 3;     // turns of the entry kernel's loop along k
constexpr Index kFewestDotTerms      = 8192;  // terms, for the dot kernel
constexpr Index kFewestWideColumns   = 256;   // columns, for the direct kernel to take every few of them

// ---- How a kernel's work is sized, for plan.cpp. From Hopper.
constexpr int   kMostStages          = 6;          // stages of the pipeline
constexpr int   kMostStreamingStages = 3;          // stages, for a tile bound by memory
constexpr int   kStreamingAspect     = 8;          // rows over columns, from which a tile is bound by memory
constexpr int   kSharedBytesBesideL1 = 195 << 10;  // bytes that leave enough L1 for unaligned copies
constexpr int   kPrefetchCAheadTerms = 256;        // terms before a large tile ends, to prefetch C
constexpr Index kDirectSliceTerms    = 128;        // terms in a slice, at least
constexpr Index kDirectRounds        = 4;          // rounds of warps, where one round cannot come out even
constexpr Index kEvenSlices          = 16;         // slices of each tile, from which one round is even enough
constexpr Index kDotSliceTerms       = 2048;       // terms in a slice, at least
constexpr Index kBlockSumSlices      = 64;         // slices, from which a whole block adds up one entry's
constexpr Index kBlockSumEntries     = 16;         // entries of C for each slice, below which that pays

// ---- Products in host memory, for stream_plan.cpp. From Hopper.
constexpr Index  kHostTilesAlongC  = 8;         // tiles along the longer side of C
constexpr Index  kSmallestHostTile = 512;       // entries along a side: small tiles start sooner
constexpr Index  kLargestHostTile  = 2048;      // entries along a side: large tiles keep the card busier
constexpr Index  kLongestChunk     = 4096;      // terms
constexpr Index  kSmallestCopy     = 1 << 20;   // elements that are worth a call to copy them
constexpr double kOpeningShare     = 9.0 / 16;  // of all tiles, that take their first chunks together

// ---- The residue method, for residue/pieces.cpp. From an H100 under sustained load.
constexpr double kInt8Speed         = 750e12;  // multiply-adds a second
constexpr double kFp64Speed         = 29e12;   // multiply-adds a second
constexpr double kMemorySpeed       = 2.5e12;  // bytes a second
constexpr double kPieceLaunches     = 20e-6;   // seconds to launch one piece's kernels
constexpr double kSurveyLaunches    = 60e-6;   // seconds to launch the survey's kernels and wait for them
constexpr Index  kClustersAtOnce    = 66;      // clusters of two blocks that the card runs at once
constexpr Index  kInt8EpilogueTerms = 256;     // terms that take as long as a tile's epilogue
constexpr double kClearGain         = 0.95;    // of the FP64 kernel's time, that residues must stay under

// clang-format on

}  // namespace gemmlab::cuda::fitted

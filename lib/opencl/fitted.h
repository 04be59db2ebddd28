// Every number in the OpenCL planner that came from timing a device. A change here can alter a product's
// speed and its rounding, but every plan is right. `make targets-opencl` shows the effect.
#pragma once

#include <gemmlab/matrix.h>

namespace gemmlab::opencl::fitted {

// clang-format off

// ---- For a GPU. From an H100 with NVIDIA's driver.
// The direct kernel takes a product that is within any of these four.
constexpr double kMostDirectWork    = 32768;  // multiply-adds for each compute unit
constexpr double kMostDirectShare   = 256;    // entries of C for each compute unit
constexpr double kMostDirectEntries = 1024;   // entries of one C
constexpr Index  kLongestDirectSide = 16;     // entries along the shorter side of C
// Otherwise it gets small tiles within either of the next two, and else medium tiles within the two after.
constexpr double kMostSmallShare    = 0.3 * 128 * 128;  // real entries of C for each compute unit
constexpr Index  kLongestSmallSide  = 32;               // entries along the shorter side of C
constexpr double kMostMediumShare   = 1.8 * 128 * 128;  // real entries of C for each compute unit
constexpr Index  kLongestMediumSide = 64;               // entries along the shorter side of C

constexpr Index kLongestDepth   = 8192;  // real terms in a piece, so that the workspace holds enough tiles
constexpr Index kGpuGroupItems  = 256;   // work-items in a group that packs, or runs the direct kernel
constexpr Index kStripEntries   = 4;     // entries of C for a work-item of the direct kernel
constexpr Index kGroupsPerUnit  = 8;     // groups of the direct kernel that hide a compute unit's latency
constexpr Index kFewestStrips   = 8;     // strips in a group, below which most of each load is wasted
constexpr Index kFewestTerms    = 8;     // terms in a slice of the direct kernel

// ---- For a CPU. From two Zen 5 cores with PoCL.
constexpr double kMostCpuDirectWork    = 512;  // multiply-adds in one product, for the direct kernel
constexpr double kMostCpuDirectEntries = 4;    // entries of one C, for the direct kernel
constexpr Index  kCpuGroupItems        = 64;   // work-items in a group of the direct kernel
constexpr Index  kCostToPackA          = 12;   // multiply-adds that take as long as packing one entry
constexpr Index  kCostToPackB          = 4;    // the same, for B

// clang-format on

}  // namespace gemmlab::opencl::fitted

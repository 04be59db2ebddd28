// Every decision about one call, as pure functions of its shape and of the device.
#pragma once

#include <gemmlab/matrix.h>
#include <gemmlab/tuning.h>

#include <string>

namespace gemmlab::opencl {

// Which kernel a device gets.
enum class Family { kCpu, kPortable, kTensor };

struct Device {
  std::string name;
  Family family = Family::kPortable;
  int capability = 0;  // of an NVIDIA card: 90 stands for 9.0
  Index compute_units = 1, largest_group = 256, local_bytes = 32 << 10, vector_bytes = 16;
  Index workspace_bytes = 512 << 20;  // what a call may take
};

bool has_fast_fp64_tensor_cores(const Device& device);

struct Shape {
  char precision;  // h, s, d, c or z
  Index m, n, k, count;

  Index parts() const { return precision == 'c' || precision == 'z' ? 2 : 1; }
  Index part_bytes() const { return precision == 'h' ? 2 : precision == 's' || precision == 'c' ? 4 : 8; }
};

enum class Path { kDirect, kCacheBlocks, kSmallTiles, kMediumTiles, kLargeTiles };

// Whether a launch of its own packs A and B into the workspace.
inline bool packs_first(Path path) { return path >= Path::kSmallTiles; }

Path path_for(const Device& device, const Shape& shape);
tuning::Space space_for(const Device& device, char precision, Path path);

// A work-group of the packing kernel copies a square of this side.
constexpr Index kPatch = 32;

// What the kernels of a path are compiled for.
struct Build {
  std::string options;
  Index sum_bytes;
  Index items, pack_items = 0;  // in a work-group
  Index tile_rows = 1, tile_cols = 1, tile_depth = 1;
};

Build build_for(const Device& device, char precision, Path path, const tuning::Values& values);

// The largest piece of a product that one launch takes.
Shape piece_of(const Device& device, const Shape& shape, Path path, const Build& build);

// A piece as the packed kernels see it: real, and padded to whole tiles.
struct Packed {
  Index rows, cols, depth;
};

Packed packed_of(const Shape& piece, const Build& build);
Index workspace_bytes(const Shape& piece, const Build& build);

// A CPU device's cache blocks, in the matrices' own entries, and the local memory that they take.
struct Blocks {
  Index mc, nc, kc, bytes;
};

Blocks blocks_for(const Device& device, const Shape& piece, const Build& build, const tuning::Values& values);

// The direct kernel's strips of C, and how many work-items share each.
struct Strips {
  Index count, slices;
};

Strips strips_for(const Device& device, const Shape& piece, const Build& build);

}  // namespace gemmlab::opencl

#include "plan.h"

#include "lib/common/even_blocks.h"

#include <algorithm>
#include <bit>

#include "fitted.h"

namespace gemmlab::opencl {
namespace {

using namespace fitted;

// A GPU's kernels load up to a stage past the last panel.
constexpr Index kSlackBytes = 64 << 10;
// The kernels count entries and groups in 32 bits.
constexpr Index kMostEntries = Index{1} << 30;

Index sum_bytes(const Device& device, const Shape& shape) {
  return device.family == Family::kTensor || shape.part_bytes() == 8 ? 8 : 4;
}

// The next three list what the tuner may change: a parameter's name, its standard value, and its choices.
// The standard values are from the same devices as fitted.h.
std::vector<tuning::Parameter> cpu_parameters(const Device& device) {
  const bool many_registers = device.vector_bytes == 64;  // AVX-512 has 32
  return {{"VECTORS", many_registers ? 4 : 2, {2, 3, 4}},
          {"NR", 6, {4, 6, 8}},
          {"MC", many_registers ? 288 : 96, {96, 192, 288, 384}},
          {"NC", 1024, {512, 1024, 2048}},
          {"KC", 256, {128, 256, 384}}};
}

std::vector<tuning::Parameter> portable_parameters(const Device& device, Path path) {
  const long side = device.largest_group >= 64 ? 8 : 4;
  return {{"ITEM_ROWS", path == Path::kLargeTiles ? 8 : 4, {4, 8}},
          {"ITEM_COLS", path == Path::kSmallTiles ? 4 : 8, {4, 8}},
          {"DOWN", path == Path::kMediumTiles && device.largest_group >= 128 ? 16 : side, {4, 8, 16}},
          {"ACROSS", side, {4, 8, 16}},
          {"DEPTH", 8, {4, 8, 16}}};
}

std::vector<tuning::Parameter> tensor_parameters(Path path) {
  const bool small = path == Path::kSmallTiles;
  return {{"WARP_ROWS", path == Path::kLargeTiles ? 64 : 32, {32, 64}},
          {"WARP_COLS", small ? 16 : 32, {16, 32}},
          {"DOWN", small ? 1 : 2, {1, 2, 4}},
          {"ACROSS", path == Path::kMediumTiles ? 2 : 4, {2, 4}},
          {"STAGES", 2, {1, 2, 3}}};
}

}  // namespace

bool has_fast_fp64_tensor_cores(const Device& device) {
  // The cards in between have the instruction too, but run it slowly.
  if (device.capability != 80 && device.capability != 90 && device.capability != 100) return false;
  // So do these two Hoppers. OpenCL cannot tell a card's speed in doubles, so they are known by name.
  std::string words = " " + device.name + " ";
  std::replace(words.begin(), words.end(), '-', ' ');
  return words.find(" H20 ") == std::string::npos && words.find(" H800 ") == std::string::npos;
}

Path path_for(const Device& device, const Shape& shape) {
  const double area = double(shape.m) * double(shape.n), depth = double(shape.k * shape.parts());
  if (shape.k == 0) return Path::kDirect;
  if (device.family == Family::kCpu)
    return area * depth <= kMostCpuDirectWork || area <= kMostCpuDirectEntries ? Path::kDirect
                                                                               : Path::kCacheBlocks;
  const double share = area * double(shape.count) / double(device.compute_units);  // entries of C for each
  const Index side = std::min(shape.m, shape.n);
  // For these, the launch that packs would cost too much, or the tiles would be too few or mostly padding.
  if (share * depth <= kMostDirectWork || share <= kMostDirectShare || area <= kMostDirectEntries ||
      side <= kLongestDirectSide)
    return Path::kDirect;
  const double real_share = share * double(shape.parts());
  if (real_share < kMostSmallShare || side <= kLongestSmallSide) return Path::kSmallTiles;
  return real_share < kMostMediumShare || side <= kLongestMediumSide ? Path::kMediumTiles : Path::kLargeTiles;
}

tuning::Space space_for(const Device& device, char precision, Path path) {
  if (path == Path::kDirect) return {"opencl-direct", device.name, precision};
  if (path == Path::kCacheBlocks) return {"opencl-cpu", device.name, precision, cpu_parameters(device)};
  const std::string size = path == Path::kSmallTiles    ? "-small"
                           : path == Path::kMediumTiles ? "-medium"
                                                        : "-large";
  if (device.family == Family::kTensor)
    return {"opencl-tensor" + size, device.name, precision, tensor_parameters(path)};
  return {"opencl-portable" + size, device.name, precision, portable_parameters(device, path)};
}

Build build_for(const Device& device, char precision, Path path, const tuning::Values& values) {
  const Shape kind{precision};
  const bool on_cpu = device.family == Family::kCpu;
  const Index group = Index(std::bit_floor(
      std::size_t(std::min<Index>(device.largest_group, on_cpu ? kCpuGroupItems : kGpuGroupItems))));
  Build build{.sum_bytes = sum_bytes(device, kind), .items = group, .pack_items = group};
  build.options = std::string("-DSTORED=") +
                  (precision == 'h'         ? "half -DHALF"
                   : kind.part_bytes() == 4 ? "float"
                                            : "double") +
                  (build.sum_bytes == 8 ? " -DSUM=double" : " -DSUM=float");
  const auto define = [&](const std::string& name, Index value) {
    build.options += " -D" + name + "=" + std::to_string(value);
    return value;
  };
  const auto parameter = [&](const std::string& name) { return define(name, values.at(name)); };
  define("PARTS", kind.parts());
  if (path == Path::kDirect) {
    define("ITEMS", build.items);
    build.tile_cols = define("STRIP", kStripEntries);
    if (!on_cpu) define("SLICED", 1);
    return build;
  }
  if (path == Path::kCacheBlocks) {
    build.items = 1;
    build.tile_depth = define("LANES", device.vector_bytes / build.sum_bytes);
    build.tile_rows = build.tile_depth * parameter("VECTORS");
    build.tile_cols = parameter("NR");
    return build;
  }
  const bool tensor = device.family == Family::kTensor;
  const Index down = parameter("DOWN"), across = parameter("ACROSS");
  build.items = down * across * (tensor ? 32 : 1);
  build.tile_rows = down * parameter(tensor ? "WARP_ROWS" : "ITEM_ROWS");
  build.tile_cols = across * parameter(tensor ? "WARP_COLS" : "ITEM_COLS");
  build.tile_depth = tensor ? 8 * parameter("STAGES") : parameter("DEPTH");
  define("PATCH", kPatch);
  define("PACK_ITEMS", build.pack_items);
  tensor ? define("CAPABILITY", device.capability) : define("LANES", 16 / build.sum_bytes);
  return build;
}

Packed packed_of(const Shape& piece, const Build& build) {
  return {round_up(piece.m * piece.parts(), build.tile_rows), round_up(piece.n, build.tile_cols),
          round_up(piece.k * piece.parts(), build.tile_depth)};
}

Index workspace_bytes(const Shape& piece, const Build& build) {
  const auto [rows, cols, depth] = packed_of(piece, build);
  return piece.count * (rows + cols) * depth * build.sum_bytes + kSlackBytes;
}

Shape piece_of(const Device& device, const Shape& shape, Path path, const Build& build) {
  Shape piece = shape;
  const bool packs = packs_first(path);
  // Half precision keeps its k whole, since C would round the sums in between.
  if (packs && shape.precision != 'h') piece.k = even_blocks(shape.k, kLongestDepth / shape.parts(), 1);
  const auto fits = [&] {
    return double(piece.m) * double(piece.n) * double(piece.count) <= kMostEntries &&
           (!packs || workspace_bytes(piece, build) <= device.workspace_bytes);
  };
  const Index fewest_rows = std::max<Index>(build.tile_rows / shape.parts(), 1);
  while (!fits() && piece.count > 1) piece.count = ceil_div(piece.count, 2);
  while (!fits() && (piece.m > fewest_rows || piece.n > build.tile_cols)) {
    if (ceil_div(piece.m, fewest_rows) > ceil_div(piece.n, build.tile_cols)) {
      piece.m = round_up(ceil_div(piece.m, 2), fewest_rows);
    } else {
      piece.n = round_up(ceil_div(piece.n, 2), build.tile_cols);
    }
  }
  return piece;
}

Blocks blocks_for(const Device& device, const Shape& piece, const Build& build,
                  const tuning::Values& values) {
  const Index parts = piece.parts(), mr = build.tile_rows / parts, nr = build.tile_cols;
  const auto blocks_of = [&](Index mc, Index nc, Index kc) {
    Blocks blocks{even_blocks(piece.m, mc, mr), even_blocks(piece.n, nc, nr), even_blocks(piece.k, kc, 1)};
    const Index line = round_up(parts * blocks.kc + 1, build.tile_depth);  // as in kernels/cpu.cl
    blocks.bytes = ((parts * blocks.mc + nr) * line + (piece.precision == 'h' ? blocks.mc * blocks.nc : 0)) *
                   build.sum_bytes;
    return blocks;
  };
  Blocks most = blocks_of(values.at("MC") / parts, values.at("NC"), values.at("KC") / parts);
  // The blocks shrink by an eighth at a time, until they fit in local memory.
  for (Index limit = 4096; most.bytes > device.local_bytes && limit > 1; limit = limit * 7 / 8)
    most = blocks_of(std::min(most.mc, limit), std::min(most.nc, 4 * limit), std::min(most.kc, limit));

  // Smaller blocks pack more, but may keep all the cores busy to the end.
  const auto time = [&](const Blocks& x) {
    const Index groups = ceil_div(piece.m, x.mc) * ceil_div(piece.n, x.nc) * piece.count;
    return ceil_div(groups, device.compute_units) * (x.mc * x.nc + kCostToPackA * x.mc + kCostToPackB * x.nc);
  };
  Blocks best = most;
  const auto fewer = [](Index length, Index size) {
    return std::min(ceil_div(length, ceil_div(length, size) + 1), size * 7 / 8);
  };
  for (Index mc = most.mc; mc >= mr; mc = fewer(piece.m, mc)) {
    for (Index nc = most.nc; nc >= nr; nc = fewer(piece.n, nc)) {
      if (const Blocks other = blocks_of(mc, nc, most.kc); time(other) < time(best)) best = other;
    }
  }
  return best;
}

Strips strips_for(const Device& device, const Shape& piece, const Build& build) {
  const Index count = piece.m * ceil_div(piece.n, build.tile_cols) * piece.count;
  // More slices make more groups, but leave fewer strips in each. Once those are few, one group for each
  // compute unit has to do.
  const auto too_few_groups = [&](Index slices) {
    const Index wanted = kFewestStrips * slices < build.items ? kGroupsPerUnit : 1;
    return count * slices / build.items < wanted * device.compute_units;
  };
  const auto can_double = [&](Index slices) {
    return slices < build.items && 2 * slices * kFewestTerms <= piece.k;
  };
  Index slices = 1;
  while (device.family != Family::kCpu && can_double(slices) && too_few_groups(slices)) slices *= 2;
  return {count, slices};
}

}  // namespace gemmlab::opencl

#include "plan.h"

#include <algorithm>
#include <bit>

namespace gemmlab::opencl {
namespace {

// A GPU's kernels load up to a stage past the last panel.
constexpr Index kSlackBytes = 64 << 10;
// A longer k is cut up, so that the workspace has room for enough tiles to fill a device.
constexpr Index kLongestDepth = 8192;
// The kernels count entries and groups in 32 bits.
constexpr Index kMostEntries = Index{1} << 30;

Index sum_bytes(const Device& device, const Shape& shape) {
  return device.family == Family::kTensor || shape.part_bytes() == 8 ? 8 : 4;
}

// The size of the fewest equal blocks, of whole units and at most `largest`, that cover `length`.
Index even_blocks(Index length, Index largest, Index unit) {
  return round_up(ceil_div(length, ceil_div(length, std::max<Index>(largest / unit, 1) * unit)), unit);
}

std::vector<tuning::Parameter> cpu_parameters(const Device& device) {
  const bool many_registers = device.vector_bytes == 64;  // AVX-512 has 32
  return {{"VECTORS", many_registers ? 3 : 2, {2, 3, 4}},
          {"NR", many_registers ? 8 : 6, {4, 6, 8}},
          {"MC", 192, {96, 192, 384}},
          {"NC", 256, {128, 256, 512}},
          {"KC", 256, {128, 256, 512}}};
}

std::vector<tuning::Parameter> portable_parameters(const Device& device, bool large) {
  const long side = device.largest_group >= 64 ? 8 : 4;
  return {{"ITEM_ROWS", 8, {4, 8}},
          {"ITEM_COLS", large ? 8 : 4, {4, 8}},
          {"DOWN", side, {4, 8, 16}},
          {"ACROSS", side, {4, 8, 16}},
          {"DEPTH", 8, {4, 8, 16}}};
}

std::vector<tuning::Parameter> tensor_parameters(bool large) {
  return {{"WARP_ROWS", large ? 64 : 32, {32, 64}},
          {"WARP_COLS", 32, {16, 32}},
          {"DOWN", 2, {1, 2, 4}},
          {"ACROSS", large ? 4 : 2, {2, 4}},
          {"STAGES", 2, {1, 2, 3}}};
}

}  // namespace

Route route_for(const Device& device, const Shape& shape) {
  const double area = double(shape.m) * double(shape.n), work = area * double(shape.k * shape.parts());
  if (shape.k == 0) return Route::kDirect;
  if (device.family == Family::kCpu) return work <= 512 || area <= 4 ? Route::kDirect : Route::kLargeTiles;
  // Packing costs a second launch, and thin products would be mostly padding.
  if (work * double(shape.count) <= 1 << 22 || area <= 1024 || std::min(shape.m, shape.n) <= 8)
    return Route::kDirect;
  // Large tiles pay once each compute unit gets nearly two.
  const Index side = device.family == Family::kTensor ? 128 : 64;
  const double large_tiles = area * double(shape.parts() * shape.count) / double(side * side);
  const bool fill_device =
      large_tiles >= 1.8 * double(device.compute_units) && std::min(shape.m, shape.n) > side / 2;
  return fill_device ? Route::kLargeTiles : Route::kSmallTiles;
}

tuning::Space space_for(const Device& device, char precision, Route route) {
  const bool large = route == Route::kLargeTiles;
  const std::string size = large ? "-large" : "-small";
  if (route == Route::kDirect) return {"opencl-direct", device.name, precision};
  if (device.family == Family::kCpu) return {"opencl-cpu", device.name, precision, cpu_parameters(device)};
  if (device.family == Family::kTensor)
    return {"opencl-tensor" + size, device.name, precision, tensor_parameters(large)};
  return {"opencl-portable" + size, device.name, precision, portable_parameters(device, large)};
}

Build build_for(const Device& device, char precision, Route route, const tuning::Values& values) {
  const Shape kind{precision};
  const bool on_cpu = device.family == Family::kCpu;
  const Index group =
      Index(std::bit_floor(std::size_t(std::min<Index>(device.largest_group, on_cpu ? 64 : 256))));
  Build build{.sum_bytes = sum_bytes(device, kind), .items = group, .pack_items = on_cpu ? 1 : group};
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
  if (route == Route::kDirect) {
    define("ITEMS", build.items);
    if (!on_cpu) define("SLICED", 1);
    return build;
  }
  if (on_cpu) {
    build.items = 1;
    build.patch_of_a = build.tile_rows = define("LANES", device.vector_bytes / build.sum_bytes);
    build.patch_of_a = build.tile_rows *= parameter("VECTORS");
    build.patch_of_b = build.tile_cols = parameter("NR");
    build.patch_depth = define("PATCH", 128);
    return build;
  }
  const bool tensor = device.family == Family::kTensor;
  const Index down = parameter("DOWN"), across = parameter("ACROSS");
  build.items = down * across * (tensor ? 32 : 1);
  build.tile_rows = down * parameter(tensor ? "WARP_ROWS" : "ITEM_ROWS");
  build.tile_cols = across * parameter(tensor ? "WARP_COLS" : "ITEM_COLS");
  build.tile_depth = tensor ? 8 * parameter("STAGES") : parameter("DEPTH");
  build.patch_of_a = build.patch_of_b = build.patch_depth = define("PATCH", 32);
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

Shape piece_of(const Device& device, const Shape& shape, Route route, const Build& build) {
  Shape piece = shape;
  const bool packs = route != Route::kDirect;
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
  const auto [rows, cols, depth] = packed_of(piece, build);
  Index mc = values.at("MC"), nc = values.at("NC");
  for (;; (mc > nc ? mc : nc) = std::max(mc, nc) * 3 / 4) {
    const Blocks blocks{even_blocks(rows, mc, build.tile_rows), even_blocks(cols, nc, build.tile_cols),
                        even_blocks(depth, values.at("KC"), 1)};
    const Index groups = ceil_div(rows, blocks.mc) * ceil_div(cols, blocks.nc) * piece.count;
    const bool even_load =
        round_up(groups, device.compute_units) * 16 <= groups * 17 || std::max(mc, nc) <= 48;
    const bool fits = blocks.mc * blocks.nc * build.sum_bytes <= device.local_bytes;
    if ((even_load && fits) || std::max(mc, nc) == 1) return blocks;
  }
}

Index slices_for(const Device& device, const Shape& piece, const Build& build) {
  Index slices = 1;
  const Index entries = piece.m * piece.n * piece.count, enough = 1024 * device.compute_units;
  while (device.family != Family::kCpu && slices < build.items && entries * slices < enough &&
         16 * slices <= piece.k)
    slices *= 2;
  return slices;
}

}  // namespace gemmlab::opencl

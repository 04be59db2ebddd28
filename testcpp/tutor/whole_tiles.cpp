#include "whole_tiles.h"

#include "testcpp/harness/checking.h"
#include "testcpp/harness/checks.h"

namespace lab {
namespace {

// Nearly every tile, and every small block, divides one of these.
constexpr Index kRoundSizes[] = {48, 64, 60, 56, 96, 72, 128, 100, 256};

using Sizes = std::array<Index, 3>;

class TileSearch {
 public:
  TileSearch(const Problem& failed, Probe& probe) : failed_(failed), probe_(probe) {}

  // Of the partial tiles that were tried beside whole ones. With no failure, only small sizes are its
  // trouble.
  int passed_edges = 0, failed_edges = 0;

  std::optional<Multiples> multiples() {
    for (const Index size : kRoundSizes) {
      if (!passes({size, size, size}) || (size < 128 && !passes({2 * size, 2 * size, 2 * size}))) continue;
      if (probe_.subject.interface.square()) {
        const Index tile = tile_along({true, true, true}, size);
        return Multiples{tile, tile, tile};
      }
      return Multiples{tile_along({true, false, false}, size), tile_along({false, true, false}, size),
                       tile_along({false, false, true}, size)};
    }
    return {};
  }

 private:
  bool passes(const Sizes& sizes) const {
    Problem problem = failed_;
    problem.m = sizes[0], problem.n = sizes[1], problem.k = sizes[2];
    problem.padding *= 8, problem.placement = Placement::kAtEnd;
    return probe_.attempt(problem).verdict.passed();
  }

  // The smallest divisor of `size` whose multiples pass on these sides.
  Index tile_along(const std::array<bool, 3>& sides, Index size) {
    const auto passes_at = [&](Index length) {
      return passes({sides[0] ? length : size, sides[1] ? length : size, sides[2] ? length : size});
    };
    const auto is_tile = [&](Index tile) {
      return size % tile == 0 && passes_at(tile) && passes_at(3 * tile) && passes_at(size + tile) &&
             passes_at(size - tile);
    };
    Index tile = 1;
    while (tile < size && !is_tile(tile)) ++tile;
    for (const Index rest : {Index{1}, tile / 2, tile - 1}) {
      if (tile > 1) ++(passes_at(size + rest) ? passed_edges : failed_edges);
    }
    return tile;
  }

  const Problem& failed_;
  Probe& probe_;
};

// Such a kernel often counts on its course's driver in other ways too, and may fail at a size of its own.
std::vector<Problem> small_and_aligned(std::vector<Problem> checks) {
  std::erase_if(checks, [](const Problem& p) { return std::max({p.m, p.n, p.k}) > 140; });
  for (Problem& problem : checks) problem.padding = 0, problem.placement = Placement::kAtStart;
  return checks;
}

}  // namespace

std::optional<WholeTiles> find_whole_tiles(const Entrant& entrant, const Options& options, Probe& probe,
                                           Reference& reference) {
  const Problem& failed = *entrant.verdict.problem;
  TileSearch search(failed, probe);
  const std::optional<Multiples> multiples = search.multiples();
  Interface interface = entrant.interface;
  interface.multiples = multiples.value_or(interface.multiples);
  if (interface.takes(failed) || search.failed_edges == 0) return {};

  const auto check = [&](const std::vector<Problem>& checks) {
    Entrant again{entrant.kernel,
                  std::make_unique<Worker>(entrant.kernel.libraries, reference.arena(), probe.subject.terms)};
    again.interface = interface;
    run_checks({&again}, checks, reference, {.timeout = options.timeout, .longest_case = 0.1});
    return WholeTiles{interface, again.checked.cases, again.verdict, search.passed_edges == 0};
  };
  const std::vector<Problem> checks = make_checks(options.fixed, options.seed, false);
  WholeTiles in_all = check(checks);
  if (in_all.next_failure.passed()) return in_all;
  WholeTiles in_easy_ones = check(small_and_aligned(checks));
  if (!in_easy_ones.next_failure.passed()) return {};
  in_easy_ones.next_failure = in_all.next_failure;
  return in_easy_ones;
}

}  // namespace lab

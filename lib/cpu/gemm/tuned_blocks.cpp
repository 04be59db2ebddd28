#include "tuned_blocks.h"

#include <gemmlab/cpus.h>

#include <set>

#include "lib/cpu/base/machine.h"
#include "lib/cpu/base/workspace.h"

namespace gemmlab {
namespace {

// The standard value and these twelfths of it, in whole units.
tuning::Parameter around(const char* name, Index standard, Index unit,
                         std::initializer_list<Index> twelfths) {
  const auto whole = [&](Index value) { return long(std::max<Index>(value / unit, 1) * unit); };
  std::set<long> choices{whole(standard)};
  for (const Index share : twelfths) choices.insert(whole(standard * share / 12));
  return {name, whole(standard), {choices.begin(), choices.end()}};
}

CacheBudgets budgets_with(const tuning::Values& values, const TileShape& tile) {
  const Index kc_bytes = values.at("KC") * tile.element_bytes;
  return {tile.nr * kc_bytes, values.at("MC") * kc_bytes, values.at("NC") * kc_bytes};
}

}  // namespace

tuning::Space tuning_space(char precision, const TileShape& tile, bool may_pack_b) {
  const CacheBudgets budgets = budgets_for(machine_caches());
  const Index kc = budgets.panel_of_b / (tile.nr * tile.element_bytes), kc_bytes = kc * tile.element_bytes;
  const Index mc = budgets.block_of_a / kc_bytes, nc = budgets.block_of_b / kc_bytes;
  return {std::string("library-") + chosen_instruction_set().name,
          processor_name(),
          precision,
          {around("MC", mc, tile.mr, {3, 6, 9, 15, 18, 24}), around("KC", kc, 1, {6, 8, 10, 14, 16}),
           may_pack_b ? around("NC", nc, tile.nr, {3, 6}) : around("NC", nc, tile.nr, {})}};
}

bool blocks_can_vary(const Shape& shape, const TileShape& tile, const tuning::Space& space, int threads) {
  tuning::Values least, most;
  for (const auto& [name, standard, choices] : space.parameters) {
    least[name] = choices.front();
    most[name] = choices.back();
  }
  const auto blocks_with = [&](const tuning::Values& values) {
    const Plan plan = make_plan(shape, tile, machine_caches(), threads, budgets_with(values, tile));
    return std::tuple(plan.mc, plan.nc, plan.kc);
  };
  return blocks_with(least) != blocks_with(most);
}

std::optional<CacheBudgets> read_tuned_budgets(char precision, const TileShape& tile) noexcept try {
  if (!has_spare_memory()) return {};
  // Most users have no such folder, and should not wait for the processor's name.
  if (std::error_code error; !std::filesystem::is_directory(tuning::folder(), error)) return {};
  const std::optional<tuning::Values> values = tuning::load(tuning_space(precision, tile));
  if (!values) return {};
  return budgets_with(*values, tile);
} catch (const std::bad_alloc&) {
  return {};
}

}  // namespace gemmlab

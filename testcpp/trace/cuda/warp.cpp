#include "warp.h"

#include "accesses.h"
#include "block.h"
#include "counter.h"

namespace simulator {
namespace {

struct Exchange : Collective {
  std::uint64_t value;
  int source = 0;
  std::optional<std::uint64_t> result = {};
};

struct Product : Collective {
  MmaShape shape;
  const double *a, *b;
  double* c;
};

template <class Operation>
Operation& part_of(const Collective::Lanes& lanes, int lane) {
  return *static_cast<Operation*>(lanes[lane]);
}

void join_in(Collective& operation, const void* code) {
  Thread& thread = on_device(code);
  if (!(operation.mask >> thread.lane() & 1)) {
    fail({GpuBug::kDivergentWarp,
          format("%s is lane %d, which its mask %#x leaves out", thread_name(thread.index).c_str(),
                 thread.lane(), operation.mask),
          {{GpuBug::kWhere, code}}});
  }
  thread.now.collective = &operation;
  block.wait(Thread::kAtCollective, code);
}

void finish_shuffle(const Collective::Lanes& lanes) {
  for (int lane = 0; lane < kLanes; ++lane) {
    if (!lanes[lane]) continue;
    auto& exchange = part_of<Exchange>(lanes, lane);
    if (lanes[exchange.source]) exchange.result = part_of<Exchange>(lanes, exchange.source).value;
  }
}

void finish_ballot(const Collective::Lanes& lanes) {
  std::uint64_t votes = 0;
  for (int lane = 0; lane < kLanes; ++lane)
    votes |= lanes[lane] ? part_of<Exchange>(lanes, lane).value << lane : 0;
  for (int lane = 0; lane < kLanes; ++lane) {
    if (lanes[lane]) part_of<Exchange>(lanes, lane).result = votes;
  }
}

void finish_product(const Collective::Lanes& lanes) {
  constexpr int kLongestSide = 32, kDeepest = 16;
  const auto [m, n, k, run] = part_of<Product>(lanes, 0).shape;
  static double a[kLongestSide][kDeepest], b_transposed[kLongestSide][kDeepest];
  const auto for_each_entry = [&](FragmentLayout layout, const auto& visit) {
    for (int entry = 0; entry < layout.entries(); ++entry) {
      const int top = layout.row(0, entry), left = layout.col(0, entry);
      for (int lane = 0; lane < kLanes; ++lane)
        visit(part_of<Product>(lanes, lane), entry, top + lane / 4, left + lane % 4 * layout.run);
    }
  };
  for_each_entry({m, k, run}, [&](const Product& lane, int entry, int i, int p) { a[i][p] = lane.a[entry]; });
  for_each_entry({n, k, run},
                 [&](const Product& lane, int entry, int j, int p) { b_transposed[j][p] = lane.b[entry]; });
  for_each_entry({m, n, 2}, [&, depth = k](const Product& lane, int entry, int i, int j) {
    for (int p = 0; p < depth; ++p) lane.c[entry] += a[i][p] * b_transposed[j][p];
  });
  counter.launches.tensor_multiply_adds += m * n * k;
}

}  // namespace

void sync_warp(unsigned mask) {
  Collective meeting{Collective::kMasked, mask, [](const Collective::Lanes&) {}};
  join_in(meeting, CALLER);
}

std::uint64_t shuffle(unsigned mask, std::uint64_t value, int source_lane) {
  Exchange exchange{{Collective::kMasked, mask, finish_shuffle}, value, source_lane};
  join_in(exchange, CALLER);
  if (!exchange.result && !suspects[kReadAbsentLane]) {
    suspects[kReadAbsentLane] = {GpuBug::kDivergentWarp,
                                 format("%s takes the value of lane %d, which has no part in the shuffle",
                                        thread_name(running->index).c_str(), source_lane),
                                 {{GpuBug::kWhere, CALLER}}};
  }
  return exchange.result.value_or(kPoison);
}

unsigned ballot(unsigned mask, bool vote) {
  Exchange exchange{{Collective::kMasked, mask, finish_ballot}, vote};
  join_in(exchange, CALLER);
  return *exchange.result;
}

unsigned active_lanes() {
  Exchange exchange{{Collective::kWhoever, kAllLanes, finish_ballot}, 1};
  join_in(exchange, CALLER);
  return *exchange.result;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the last lane to come writes c.
void multiply_in_warp(MmaShape shape, const double* a, const double* b, double* c, const void* code) {
  Product product{{Collective::kWholeWarp, kAllLanes, finish_product}, shape, a, b, c};
  join_in(product, code);
}

void multiply_in_warp(MmaShape shape, const double* a, const double* b, double* c) {
  multiply_in_warp(shape, a, b, c, CALLER);
}

void meet_at_matrix(const void* address, std::size_t stride_bytes) {
  Exchange exchange{{Collective::kWholeWarp, kAllLanes, finish_shuffle}, std::uintptr_t(address)};
  join_in(exchange, CALLER);
  const Bug::Place place{GpuBug::kWhere, CALLER};
  if (running->fibre.holds(address))
    fail({GpuBug::kTileNotShared,
          "a warp's matrix must lie in shared or global memory, and this array is a thread's own",
          {place}});
  if (exchange.result != exchange.value)
    fail({GpuBug::kDivergentWarp,
          thread_name(running->index) + " gives the matrix another address than its warp's first lane does",
          {place}});
  if (stride_bytes % 16 != 0)
    fail({GpuBug::kMisaligned,
          format("the matrix's stride is %zu bytes, and must be a multiple of 16", stride_bytes),
          {place}});
  if (std::uintptr_t(address) % 32 != 0) fail_misaligned(address, 32, place);
}

}  // namespace simulator

#include "counter.h"

#include <bit>

namespace simulator {
namespace {

constexpr unsigned kSectorBytes = 32, kBanks = 32, kBankBytes = 4, kWavefrontBytes = kBanks * kBankBytes;
constexpr unsigned kWidestLoad = 16;

bool is_shared(lab::AccessKind kind) { return kind == lab::kSharedLoad || kind == lab::kSharedStore; }
bool is_load(lab::AccessKind kind) { return kind == lab::kGlobalLoad || kind == lab::kSharedLoad; }
bool has_lane(const Request& request, int lane) { return request.lanes >> lane & 1; }

// The distinct addresses of some neighbouring lanes, in order.
struct Distinct {
  std::array<std::uint32_t, kLanes> addresses;
  int count = 0;

  Distinct(const Request& request, int first, int lanes) {
    for (int lane = first; lane < first + lanes; ++lane) {
      if (has_lane(request, lane)) addresses[count++] = request.addresses[lane];
    }
    std::sort(addresses.begin(), addresses.begin() + count);
    count = int(std::unique(addresses.begin(), addresses.begin() + count) - addresses.begin());
  }

  bool starts_new(int index, unsigned unit) const {
    return index == 0 || addresses[index] / unit != addresses[index - 1] / unit;
  }
};

// Whether every lane asks for the same as the lane `distance` away.
bool is_in_pairs(const Request& request, int distance) {
  for (int lane = 0; lane < kLanes; ++lane) {
    if (has_lane(request, lane) && has_lane(request, lane ^ distance) &&
        request.addresses[lane] != request.addresses[lane ^ distance])
      return false;
  }
  return true;
}

// Equal for equal loads, and as good as never otherwise. Each address counts as if moved by `shift`.
std::uint64_t fingerprint(const Request& request, std::uint64_t context, unsigned shift) {
  const auto mixed = [](std::uint64_t hash, std::uint64_t value) {
    return std::rotl((hash ^ value) * 0x9e3779b97f4a7c15, 29);
  };
  std::uint64_t hash = mixed(mixed(mixed(1, context), request.lanes), request.bytes);
  for (int lane = 0; lane < kLanes; ++lane)
    hash = mixed(hash, has_lane(request, lane) ? request.addresses[lane] + shift : 0);
  return hash;
}

bool is_aligned_to(const Request& request, unsigned bytes) {
  return std::all_of(request.addresses.begin(), request.addresses.end(),
                     [=](std::uint32_t address) { return address % bytes == 0; });
}

}  // namespace

// An access is aligned to its size, so it never crosses from one sector to the next.
lab::AccessCounts count_sectors(const Request& request) {
  const Distinct distinct(request, 0, kLanes);
  lab::AccessCounts counts{1, 0, gemmlab::ceil_div(distinct.count * request.bytes, kSectorBytes),
                           std::popcount(request.lanes) * request.bytes};
  for (int index = 0; index < distinct.count; ++index)
    counts.transactions += distinct.starts_new(index, kSectorBytes);
  return counts;
}

// A wavefront takes one word from each bank. Accesses of 8 bytes are served half a warp at a time, and those
// of 16 a quarter, unless neighbouring lanes ask for the same in pairs: then twice as many lanes are.
lab::AccessCounts count_wavefronts(const Request& request) {
  const unsigned words = std::max(1U, request.bytes / kBankBytes);
  const int group =
      int(kLanes / words) * (words > 1 && (is_in_pairs(request, 1) || is_in_pairs(request, 2)) ? 2 : 1);
  lab::AccessCounts counts{1, 0, 0, std::popcount(request.lanes) * request.bytes};
  for (int first = 0; first < kLanes; first += group) {
    const Distinct distinct(request, first, group);
    std::array<int, kBanks> wanted = {};  // of the first bank of each access, which stands for its others
    unsigned bytes = 0;
    for (int index = 0; index < distinct.count; ++index) {
      if (!distinct.starts_new(index, kBankBytes)) continue;
      ++wanted[distinct.addresses[index] / kBankBytes % kBanks];
      bytes += words * kBankBytes;
    }
    counts.transactions += *std::max_element(wanted.begin(), wanted.end());
    counts.fewest_transactions += gemmlab::ceil_div(bytes, kWavefrontBytes);
  }
  return counts;
}

void Counter::start_call(bool is_on) {
  *this = {};
  is_on_ = is_on;
}

void Counter::start_block() {
  if (is_on_) staging_.assign(block.size, {});
}

Counter::Site& Counter::site_of(const void* code, lab::AccessKind kind, bool is_copy) {
  const auto fits = [&](const Site& site) { return site.code == code && site.kind == kind; };
  Site*& recent = recent_sites_[(std::uintptr_t(code) + kind) % recent_sites_.size()];
  if (recent && fits(*recent)) return *recent;
  const auto known = std::find_if(sites_.begin(), sites_.end(), fits);
  recent = known != sites_.end() ? &*known : &sites_.emplace_back(Site{code, kind, is_copy});
  return *recent;
}

void Counter::add(lab::AccessKind kind, const void* address, std::size_t bytes, const void* code,
                  bool is_copy) {
  Site& site = site_of(code, kind, is_copy);
  const int lane = running->lane();
  std::uint64_t& stores = staging_[running->index].stores[is_shared(kind)];
  const unsigned visit = site.visits[lane]++;
  if (visit == site.requests.size()) {
    site.requests.push_back(requests_.size());
    requests_.push_back({{{}, 0, unsigned(bytes)}, &site, stores});
  }
  Request& request = requests_[site.requests[visit]].request;
  request.addresses[lane] = std::uint32_t(std::uintptr_t(address));
  request.lanes |= 1U << lane;
  stores += !is_load(kind);
  if (!is_copy) follow_staging(kind, bytes);
}

void Counter::follow_staging(lab::AccessKind kind, std::size_t bytes) {
  Staging& staging = staging_[running->index];
  if (kind == lab::kGlobalLoad) {
    staging.loaded += bytes;
  } else if (kind == lab::kSharedLoad) {
    staging.hidden = staging.loaded;
    launches.overlapped_bytes += std::exchange(staging.stored, 0);
  } else if (kind == lab::kSharedStore) {
    launches.overlapped_bytes += staging.hidden;
    staging.stored += staging.loaded - staging.hidden;
    staging.loaded = staging.hidden = 0;
  }
}

// nvcc keeps a loaded value in a register when the source loads it again. In shared memory, whose alignment
// it knows, it also joins a thread's loads of neighbours into one. A request that goes is left with no lanes.
void Counter::do_as_the_compiler_would() {
  std::unordered_map<std::uint64_t, Request*> loads(requests_.size());
  const auto key = [](const Gathered& load, unsigned shift) {
    return fingerprint(load.request, 2 * load.stores_before + is_shared(load.site->kind), shift);
  };
  for (Gathered& load : requests_) {
    if (is_load(load.site->kind) && !load.site->is_copy &&
        !loads.try_emplace(key(load, 0), &load.request).second)
      load.request.lanes = 0;
  }
  for (unsigned bytes = 2; bytes < kWidestLoad; bytes *= 2) {
    for (Gathered& load : requests_) {
      Request& request = load.request;
      if (load.site->kind != lab::kSharedLoad || request.lanes == 0 || request.bytes != bytes ||
          !is_aligned_to(request, 2 * bytes))
        continue;
      const auto neighbour = loads.find(key(load, bytes));
      if (neighbour == loads.end() || neighbour->second->lanes == 0) continue;
      neighbour->second->lanes = 0;
      request.bytes *= 2;
      loads.try_emplace(key(load, 0), &request);
    }
  }
}

void Counter::count_requests() {
  do_as_the_compiler_would();
  for (const auto& [request, site, stores_before] : requests_) {
    if (request.lanes != 0)
      site->counts += is_shared(site->kind) ? count_wavefronts(request) : count_sectors(request);
    if (site->requests.empty()) continue;
    site->requests.clear();
    site->visits = {};
  }
  requests_.clear();
}

lab::CountsPage Counter::next_page() {
  lab::CountsPage page{launches};
  for (std::size_t filled = 0; filled < page.sites.size() && sites_sent_ < sites_.size();) {
    const Site& site = sites_[sites_sent_++];
    if (site.counts.requests > 0)
      page.sites[filled++] = {offset_in_plug_in(site.code), site.kind, site.counts};
  }
  return page;
}

}  // namespace simulator

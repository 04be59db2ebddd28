#include "counter.h"

#include <numeric>
#include <utility>

namespace lab {
namespace {

constexpr std::size_t kContents = 1 << 22, kWriters = 1 << 18, kL3Ways = 16;

// An unrolled loop that reads straight on moves less than this in one turn.
constexpr std::uintptr_t kFarBytes = 1024;

// A longer copy can only be a forged record.
constexpr std::size_t kLongestCopy = 1 << 30;

}  // namespace

Counter::Counter(const Assembly& assembly, const Call& call, const gemmlab::Caches& caches)
    : assembly_(assembly),
      caches_(caches),
      l3_(std::max(caches.l2, caches.l3), kL3Ways),
      contents_(kContents),
      writers_(kWriters),
      counts_(assembly.instructions().size()) {
  for (const Block& block : assembly.blocks()) {
    Counts once;
    for (int at = block.begin; at < block.end; ++at) {
      const Instruction& instruction = assembly.instructions()[at];
      once.lanes[int(instruction.work)] += instruction.lanes;
    }

    for (int at = block.begin; at < block.end; ++at) {
      const Instruction& i = assembly.instructions()[at];
      sites_.push_back({i.access, i.spills(), !i.mask.empty(), once.multiply_adds() > 0,
                        !i.in_frame && (i.bytes >= 4 || i.access >= Access::kCopy), i.bytes, i.number_bytes,
                        at == block.witness ? once.products() : 0});
    }
  }
  const auto span_of = [&](const Operand& operand) {
    const std::uintptr_t column = operand.leading_dimension * format_of(call.precision).bytes();
    return Span{std::uintptr_t(operand.data), operand.bytes,
                std::clamp<std::uintptr_t>(column, 2 * kLineBytes, kFarBytes)};
  };
  matrices_ = {span_of(call.a), span_of(call.b), span_of(call.c)};
  lines_read_ = {std::vector<bool>(call.a.bytes / kLineBytes + 1),
                 std::vector<bool>(call.b.bytes / kLineBytes + 1)};
}

void Counter::count(int log, const Record* begin, const Record* end) {
  while (std::ssize(cores_) <= log)
    cores_.push_back({{caches_.l1, caches_.l1_ways},
                      {caches_.l2, caches_.l2_ways},
                      std::vector<std::uintptr_t>(sites_.size())});
  Core& core = cores_[log];
  if (core.thread == 0) core.thread = ++threads_;
  for (const Record* record = begin; record != end; ++record) count(core, Record(*record));
}

void Counter::count(Core& core, const Record& record) {
  const std::size_t number = record.site / 2;
  if (number >= sites_.size()) return;
  const Site& site = sites_[number];
  const bool first = !(record.site & kFurtherRecord);
  if (first) {
    ++counts_[number].instructions;
    core.products += site.products;
  }
  if (site.access == Access::kNone) return;
  if (site.spills) {
    Traffic unused;
    return touch(core, record.address / kLineBytes, unused);
  }
  if (site.access >= Access::kCopy) {
    if (site.access == Access::kFill) core.last_read = kOtherMemory;
    const std::size_t bytes = std::min<std::size_t>(record.extent, kLongestCopy);
    if (bytes > 0) count_access(core, number, record.address, bytes, !first, first);
    return;
  }
  std::size_t skipped = 0, bytes = site.bytes;
  if (site.masked) {  // from its first lane to its last
    const std::uint32_t mask = record.extent & ((1U << site.bytes / site.lane_bytes) - 1);
    if (mask == 0) return;
    skipped = std::countr_zero(mask) * site.lane_bytes;
    bytes = std::bit_width(mask) * site.lane_bytes - skipped;
  }
  count_access(core, number, record.address + skipped, bytes, site.access != Access::kStore,
               site.access != Access::kLoad);
}

Region Counter::matrix_at(std::uintptr_t address) const {
  for (int index = 0; index < 3; ++index) {
    if (address - matrices_[index].begin < matrices_[index].bytes) return Region(kMatrixA + index);
  }
  return kOtherMemory;
}

void Counter::count_access(Core& core, std::size_t number, std::uintptr_t address, std::size_t bytes,
                           bool loads, bool stores) {
  const Site& site = sites_[number];
  const Line first = address / kLineBytes, last = first + (address % kLineBytes + bytes - 1) / kLineBytes;
  const Region matrix = matrix_at(address);
  if (stores && matrix == kOtherMemory && site.holds_numbers) {
    const Region copy = site.in_sum ? kOtherMemory : core.last_read;
    // Zeros beside a panel's entries, or under them, leave it what it was.
    for (Line line = first; line <= last && site.access != Access::kFill; ++line) {
      --lines_held_[std::exchange(contents_[line % kContents], copy)];
      most_lines_held_[copy] = std::max(most_lines_held_[copy], ++lines_held_[copy]);
    }
  }
  const Region region = matrix != kOtherMemory ? matrix
                        : site.holds_numbers   ? contents_[first % kContents]
                                               : kOtherMemory;
  if (site.in_sum || region == kMatrixC) {
    core.last_read = kOtherMemory;
  } else if (loads && region != kOtherMemory) {
    core.last_read = region == kMatrixA ? kPackedA : region == kMatrixB ? kPackedB : region;
  }

  Traffic& traffic = counts_[number].regions[region];
  const std::uintptr_t before = std::exchange(core.last_address[number], address);
  const std::uintptr_t distance = std::max(before, address) - std::min(before, address);
  const bool strided = site.access < Access::kCopy &&
                       distance >= (matrix == kOtherMemory ? kFarBytes : matrices_[matrix - kMatrixA].far);
  if (loads) {
    ++traffic.loads;
    traffic.bytes_loaded += double(bytes);
    traffic.strided_loads += strided;
  }
  if (stores) {
    ++traffic.stores;
    traffic.bytes_stored += double(bytes);
    traffic.strided_stores += strided;
    traffic.repeated_stores += distance == 0;
    if (threads_ > 1) traffic.falsely_shared += is_falsely_shared(core, address, bytes);
  }
  if (!site.in_sum && (matrix == kMatrixA || matrix == kMatrixB)) note_lines_read(matrix, address, bytes);
  if (last > first && site.access < Access::kCopy) ++traffic.splits;
  for (Line line = first; line <= last; ++line) touch(core, line, traffic);
}

void Counter::note_lines_read(Region matrix, std::uintptr_t address, std::size_t bytes) {
  std::vector<bool>& read = lines_read_[matrix - kMatrixA];
  const std::size_t offset = address - matrices_[matrix - kMatrixA].begin;
  for (std::size_t line = offset / kLineBytes; line * kLineBytes < offset + bytes && line < read.size();
       ++line) {
    most_lines_held_[matrix] += !read[line];
    read[line] = true;
  }
}

void Counter::touch(Core& core, Line line, Traffic& traffic) {
  Cache* const caches[] = {&core.l1, &core.l2, &l3_};
  for (int level = 0; level < kCacheLevels; ++level) {
    const Cache::Result result = caches[level]->touch(line);
    if (result == Cache::kHit) return;
    ++traffic.misses[level];
    traffic.conflicts[level] += result == Cache::kConflict;
  }
}

// A thread that writes the very words that another wrote has only taken its work over.
bool Counter::is_falsely_shared(const Core& core, std::uintptr_t address, std::size_t bytes) {
  const Line line = address / kLineBytes;
  const std::size_t offset = address % kLineBytes, end = std::min<std::size_t>(kLineBytes, offset + bytes);
  const auto words = std::uint16_t((1U << (end + 3) / 4) - (1U << offset / 4));
  Writer& writer = writers_[line % kWriters];
  if (writer.line != line) writer = {line, core.thread};
  if (writer.thread != core.thread)
    writer = {line, core.thread, 0, writer.contested || !(writer.words & words)};
  writer.words |= words;
  return writer.contested;
}

void Counter::end_thread(int log) {
  if (log >= std::ssize(cores_) || cores_[log].thread == 0) return;
  products_of_threads_.push_back(std::exchange(cores_[log].products, 0));
  cores_[log].thread = 0;
}

double Counter::products() const {
  double sum = std::accumulate(products_of_threads_.begin(), products_of_threads_.end(), 0.0);
  for (const Core& core : cores_) sum += core.products;
  return sum;
}

void Counter::forget_counts() {
  counts_.assign(counts_.size(), {});
  products_of_threads_.clear();
  for (Core& core : cores_) core.products = 0;
}

void Counter::fill_in(Trace& trace) {
  for (const Block& block : assembly_.blocks()) {
    const double times = block.witness < 0 ? 0 : counts_[block.witness].instructions;
    for (int at = block.begin; at < block.end; ++at) {
      const Instruction& instruction = assembly_.instructions()[at];
      Counts& counts = counts_[at];
      counts.instructions = counts.executed[int(instruction.work)] = times;
      counts.lanes[int(instruction.work)] = times * instruction.lanes;
      counts.spills = instruction.spills() ? times : 0;
      const bool stores_numbers =
          instruction.stores() && !instruction.spills() &&
          (instruction.uses_vector_registers() || counts.regions[kMatrixC].stores > 0);
      counts.number_stores = stores_numbers ? times : 0;
      counts.gathers = instruction.gathered > 0 ? times : 0;
      counts.atomics = instruction.atomic ? times : 0;
    }
  }
  trace.by_instruction = std::move(counts_);
  for (const Region region : {kMatrixA, kMatrixB, kPackedA, kPackedB})
    trace.bytes_held[region] = most_lines_held_[region] * kLineBytes;
  for (int log = 0; log < std::ssize(cores_); ++log) end_thread(log);
  const double all = products();
  for (const double own : products_of_threads_) trace.thread_shares.push_back(per(own, all));
}

}  // namespace lab

#include "report.h"

#include "counts.h"
#include "testcpp/harness/symbols.h"

namespace lab {
namespace {

constexpr double kLeastShare = 0.005, kLeastShareOfALine = 0.05;
constexpr std::size_t kMostListed = 20;

std::string megabytes(double lines) {
  const double value = lines * kLineBytes / 1e6;
  return format(value < 10 ? "%.1f" : "%.0f", value);
}

std::string access_note(const Counts& counts) {
  const auto busiest =
      std::max_element(counts.regions.begin(), counts.regions.end(),
                       [](const Traffic& x, const Traffic& y) { return x.accesses() < y.accesses(); });
  const Traffic traffic = counts.all();
  if (traffic.accesses() == 0) return "";
  std::string note = format("%s %s",
                            traffic.stores == 0  ? "loads"
                            : traffic.loads == 0 ? "stores"
                                                 : "updates",
                            name_of(Region(busiest - counts.regions.begin())));
  if (traffic.strided_loads + traffic.strided_stores > traffic.accesses() / 2) note += ", strided";
  for (int level = 0; level < 2; ++level) {
    const double missed = traffic.misses[level] / std::max(traffic.loads, traffic.stores);
    if (missed >= 0.05) note += format(", %.0f%% miss L%d", 100 * std::min(missed, 1.0), level + 1);
  }
  return note;
}

std::string work_note(const Instruction& instruction) {
  const auto lanes = [&](const char* one, const char* many) {
    return format("%d %s", instruction.lanes, instruction.lanes > 1 ? many : one);
  };
  switch (instruction.work) {
    case Work::kFma: return lanes("multiply-add", "multiply-adds");
    case Work::kMultiply: return lanes("multiply", "multiplies");
    case Work::kAdd: return lanes("add", "adds");
    case Work::kDivide:
    case Work::kIntegerDivide: return "a division";
    case Work::kShuffle: return "a shuffle";
    case Work::kCall: return "a call";
    default: return instruction.gathered > 0 ? "a gather" : instruction.atomic ? "atomic" : "";
  }
}

}  // namespace

Report::Report(const Evidence& evidence, const TracedBuild& build, const Project& project)
    : evidence_(evidence), lines_(project.root()) {
  const Code code = evidence.code_where([&](int number) { return evidence.profile.offsets[number] != 0; });
  std::vector<CodeOffset> offsets;
  for (const int number : code) offsets.push_back(evidence.profile.offsets[number]);
  const std::vector<Stack> stacks = frames_at(build.marked, offsets);
  for (std::size_t index = 0; index < code.size(); ++index) {
    if (const Stack own = lines_.own(stacks[index]); !own.empty()) stacks_[code[index]] = own;
  }
}

std::vector<Report::Place> Report::places_of(const Code& code) const {
  std::map<std::string, Place> by_line;
  for (const int number : code) {
    if (!stacks_.contains(number)) continue;
    const Frame& frame = stacks_.at(number).front();
    // The second term decides among lines that no sample fell on.
    by_line.try_emplace(format("%s:%d", frame.file.c_str(), frame.line), Place{number, 0})
        .first->second.share +=
        evidence_.profile.shares[number] + 1e-15 * evidence_.trace.by_instruction[number].instructions;
  }
  std::vector<Place> places;
  places.reserve(by_line.size());
  for (const auto& [line, place] : by_line) places.push_back(place);
  std::sort(places.begin(), places.end(), [](const Place& x, const Place& y) { return x.share > y.share; });
  return places;
}

std::optional<Frame> Report::caller_of(int instruction) const {
  if (stacks_.at(instruction).size() > 1) return stacks_.at(instruction)[1];
  const Code calls = evidence_.trace.assembly->callers_of(instruction);
  const auto times = [&](int call) { return evidence_.trace.by_instruction[call].instructions; };
  const auto most =
      std::max_element(calls.begin(), calls.end(), [&](int x, int y) { return times(x) < times(y); });
  return most != calls.end() && stacks_.contains(*most) ? std::optional(stacks_.at(*most).front())
                                                        : std::nullopt;
}

std::string Report::time_text() const {
  std::multimap<double, std::string, std::greater<>> rows;
  for (int phase = 0; phase < kPhases; ++phase) {
    const Code code = evidence_.code_of(Phase(phase));
    const double share = evidence_.share_of(code);
    if (share < kLeastShare) continue;
    std::vector<std::string> lines;
    for (const Place& place : places_of(code)) {
      if (!lines.empty() && (place.share < kLeastShareOfALine || lines.size() == 3)) break;
      lines.push_back(
          format("%3.0f%% at %s", 100 * place.share,
                 split(lines_.quote(stacks_.at(place.instruction).front()), '\n').front().c_str()));
    }
    rows.emplace(share, format("%3.0f%% %-14s", 100 * share, name_of(Phase(phase))) +
                            join(lines, "\n" + std::string(19, ' ')));
  }
  std::vector<std::string> lines;
  for (const auto& [share, row] : rows) lines.push_back(row);
  return join(lines, "\n");
}

std::string Report::traffic_text(const Bandwidths& bandwidths) const {
  const Trace& trace = evidence_.trace;
  const Counts total = trace.total_with_all_misses();
  std::string text = "MB missed in a model of " + caches_text(trace.caches) + " (of which conflicts)\n";
  text += format("  %14s%14s%14s%14s%18s\n", "A", "B", "C", "buffers", "flops for a byte");
  double seconds = 0;
  for (int level = 0; level < kCacheLevels; ++level) {
    text += format("L%d", level + 1);
    for (const Traffic& traffic :
         {total.regions[kMatrixA], total.regions[kMatrixB], total.regions[kMatrixC], total.buffers()}) {
      const bool shows = traffic.conflicts[level] > traffic.misses[level] / 20;
      text += format("%14s", (megabytes(traffic.misses[level]) +
                              (shows ? " (" + megabytes(traffic.conflicts[level]) + ")" : ""))
                                 .c_str());
    }
    const double bytes = total.all().misses[level] * kLineBytes;
    text += format("%18s\n", bytes > 0 ? format(bytes > trace.problem.flops() / 999 ? "%.3g" : "%.0f",
                                                trace.problem.flops() / bytes)
                                             .c_str()
                                       : "");
    seconds =
        std::max(seconds, per(bytes, bandwidths[level + 1] > 0 ? bandwidths[level + 1] : bandwidths[3]));
  }
  if (seconds > 0 && !evidence_.ceilings.machine_is_busy)
    text +=
        format("this traffic alone would hold it to %.0f GFLOP/s\n", trace.problem.flops() / seconds / 1e9);
  text += format("passes over C %.3g, copies of A %.3g, copies of B %.3g", trace.passes_over_c(),
                 trace.copies_of(kMatrixA), trace.copies_of(kMatrixB));
  if (trace.thread_shares.size() > 1)
    text += format(", threads %zu (the busiest did %.0f%%)", trace.thread_shares.size(),
                   100 * trace.busiest_thread_share());
  return text + (trace.complete
                     ? ""
                     : format("\nall scaled up from the first %.2g%% of the call", 100 * trace.covered()));
}

std::string Report::note_on(int number) const {
  const Instruction& instruction = evidence_.instruction(number);
  std::vector<std::string> notes{
      work_note(instruction),
      instruction.spills() ? "a spill" : access_note(evidence_.trace.by_instruction[number])};
  std::erase(notes, "");
  return join(notes, "; ");
}

std::string Report::hot_loop_text() const {
  const HotLoop& loop = evidence_.loop;
  const Counts& counts = loop.counts;

  std::string text =
      format("%.0f%% of the time; %s (this processor has %d bits)\n", 100 * evidence_.share_of(loop.code),
             loop.is_scalar() ? "scalar" : format("%.0f-bit vectors", loop.vector_bits()).c_str(),
             evidence_.ceilings.vector_bits);
  text += format(
      "instructions %.0f, FMAs %.0f, other adds and multiplies %.0f, independent sums %d, loads %.0f, stores "
      "%.0f, spills %.0f\n",
      loop.each_turn(counts.instructions), loop.each_turn(counts.of(Work::kFma)),
      loop.each_turn(counts.of(Work::kAdd) + counts.of(Work::kMultiply)), loop.sums,
      loop.each_turn(counts.all().loads), loop.each_turn(counts.number_stores),
      loop.each_turn(counts.spills));
  text += format("%.2g loads for each multiply-add instruction", per(counts.all().loads, counts.fmas()));

  // A long loop is an unrolled one, so a kind of instruction that has been shown twice is only counted.
  std::map<std::string, int> shown;
  std::size_t listed = 0;
  for (const int number : loop.code) {
    const Instruction& instruction = evidence_.instruction(number);
    const std::string note = note_on(number);
    if (loop.code.size() > kMostListed &&
        (++shown[instruction.name + note.substr(0, note.find(','))] > 2 || listed == kMostListed))
      continue;
    ++listed;
    const std::string line =
        stacks_.contains(number) ? format("line %d", stacks_.at(number).front().line) : "";
    text +=
        "\n  " +
        split(format("%-9s %-44s %s", line.c_str(), instruction.text().c_str(), note.c_str()), '\n').front();
  }
  return text + (listed < loop.code.size()
                     ? format("\n  and %zu more, of which most are like these", loop.code.size() - listed)
                     : "");
}

std::string Report::finding_text(const Finding& finding) const {
  const std::string cost = finding.loss < kLeastLoss
                               ? "which costs little here, but more as the rest gets faster"
                               : format("about %.0f%% of the time", 100 * finding.loss);
  std::string text = finding.cause + ", " + cost + "\n" + wrapped(finding.text);
  const std::vector<Place> places = places_of(finding.code);
  if (places.empty()) return text;
  text += "\nat " + lines_.quote(stacks_.at(places.front().instruction).front());
  const std::optional<Frame> caller =
      finding.names_caller ? caller_of(places.front().instruction) : std::nullopt;
  return caller ? text + "\ncalled from " + lines_.quote(*caller) : text;
}

}  // namespace lab

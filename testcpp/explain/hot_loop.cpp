// Finds where a kernel spends its time, with a timer's interrupts, and reads that loop's instructions.
#include <dlfcn.h>
#include <sys/time.h>

#include <atomic>
#include <set>

#include "evidence.h"
#include "testcpp/harness/process/signals.h"
#include "testcpp/harness/trial.h"
#include "testcpp/plugin/text.h"

namespace lab {
namespace {

constexpr std::size_t kSamples = 200, kReach = 16 << 10;  // bytes of code on either side of the hottest
const void* samples[kSamples];
std::atomic<std::size_t> taken;

void take_samples(Worker& worker, const Call& call) {
  struct sigaction sample {};
  sample.sa_flags = SA_SIGINFO | SA_RESTART;
  sample.sa_sigaction = [](int, siginfo_t*, void* context) {
    if (const std::size_t index = taken++; index < kSamples) samples[index] = interrupted_at(context);
  };
  sigaction(SIGPROF, &sample, nullptr);
  taken = 0;
  const itimerval every_millisecond{{0, 1000}, {0, 1000}}, never{};
  setitimer(ITIMER_PROF, &every_millisecond, nullptr);
  for (Call calls = call; taken < kSamples;) {
    if (worker.run(calls, 0).outcome.seconds < 0.01) calls.repeats *= 2;
  }
  setitimer(ITIMER_PROF, &never, nullptr);
}

struct Instruction {
  std::size_t address;
  std::string name, operands;

  bool has(const char* part) const { return operands.find(part) != std::string::npos; }
  bool named(std::initializer_list<const char*> starts) const {
    return std::any_of(starts.begin(), starts.end(),
                       [&](const char* start) { return name.starts_with(start); });
  }
  bool x86() const { return has("%"); }

  // The numbers of its floating-point registers, with the destination last.
  std::vector<int> registers() const {
    std::vector<int> numbers;
    for (const std::string& operand : split(operands, ',')) {
      const std::size_t digit = operand.find_first_of("0123456789");
      const std::string bank = operand.substr(0, digit);
      const bool arm = bank == "{v" || (bank.size() == 1 && std::strchr("vqdsz", bank[0]));
      if (digit != std::string::npos && (arm || bank.ends_with("mm")))
        numbers.push_back(std::stoi(operand.substr(digit)));
    }
    if (!x86()) std::reverse(numbers.begin(), numbers.end());
    return numbers;
  }

  bool fma() const {
    return named({"vfmadd", "vfnmadd", "vfmsub", "vfnmsub", "fmla", "fmls", "fmadd", "fmsub"});
  }
  bool adds_or_multiplies() const {
    return named({"vmul", "vadd", "vsub", "mul", "add", "sub", "fmul", "fadd", "fsub"});
  }
  bool stores() const { return x86() ? operands.ends_with(')') || has("){%k") : named({"st"}); }
  bool reads_destination() const {
    return x86() ? fma() || (name[0] != 'v' && adds_or_multiplies()) : named({"fml"});
  }
  int vector_bits() const {
    if (!x86()) return operands[0] == 'v' || operands[0] == 'z' ? 128 : 0;
    return name[name.size() - 2] == 's' ? 0 : has("%zmm") ? 512 : has("%ymm") ? 256 : 128;
  }
};

// Lines are like "  1a2b:\tvaddsd %xmm1,%xmm0,%xmm0", with perhaps a symbol or a comment behind.
std::vector<Instruction> parse(const std::string& listing) {
  std::vector<Instruction> code;
  for (std::string line : split(listing, '\n')) {
    const std::size_t colon = line.find(":\t");
    if (colon == std::string::npos) continue;
    std::replace(line.begin(), line.end(), '\t', ' ');
    const std::string text =
        split(line.substr(colon + 2, std::min(line.find(" <"), line.find(" # ")) - colon - 2), '/').front();
    const std::size_t space = std::min(text.find(' '), text.size());
    code.push_back(
        {std::stoul(line, nullptr, 16), text.substr(0, space), split(text.substr(space), '\n').front()});
  }
  return code;
}

HotLoop count(const std::vector<Instruction>& body) {
  // Optimised code may use %rbp for a pointer like any other.
  const bool framed = std::none_of(body.begin(), body.end(),
                                   [](const Instruction& i) { return i.operands.ends_with(",%rbp"); });
  HotLoop loop{.instructions = int(body.size())};
  std::set<int> written, read_first;
  for (const Instruction& instruction : body) {
    const std::vector<int> registers = instruction.registers();
    if (registers.empty()) continue;
    const bool spill = instruction.has("(%rsp)") || instruction.has("[sp") ||
                       (framed && instruction.has("-0x") && instruction.has("(%rbp)"));
    loop.spills += spill;
    loop.stores += instruction.stores() && !spill;
    loop.fmas += instruction.fma();
    loop.other_arithmetic += instruction.adds_or_multiplies();
    if (instruction.fma() || instruction.adds_or_multiplies())
      loop.vector_bits = std::max(loop.vector_bits, instruction.vector_bits());
    const bool loads = instruction.named({"ld"});  // which on Arm may fill several registers
    for (const int& number : registers) {
      const bool destination = loads || (&number == &registers.back() && !instruction.stores());
      if ((!destination || instruction.reads_destination()) && !written.count(number))
        read_first.insert(number);
      if (destination) written.insert(number);
    }
  }
  loop.sums = int(
      std::count_if(read_first.begin(), read_first.end(), [&](int number) { return written.count(number); }));
  return loop;
}

}  // namespace

HotLoop find_hot_loop(const std::string& listing, const std::map<std::size_t, double>& shares) {
  const std::vector<Instruction> code = parse(listing);
  using Span = std::pair<std::size_t, std::size_t>;  // of a branch backwards
  std::vector<Span> loops;
  for (const Instruction& instruction : code) {
    if (!instruction.named({"j", "b.", "cb", "tb"}) && instruction.name != "b") continue;
    const std::size_t target = std::strtoul(split(instruction.operands, ',').back().c_str(), nullptr, 16);
    if (target >= code.front().address && target < instruction.address)
      loops.emplace_back(target, instruction.address);
  }
  std::sort(loops.begin(), loops.end(),
            [](Span x, Span y) { return x.second - x.first < y.second - y.first; });
  std::map<Span, double> loop_shares;
  for (const auto& sample : shares) {
    const auto innermost = std::find_if(loops.begin(), loops.end(), [&](Span s) {
      return s.first <= sample.first && sample.first <= s.second;
    });
    if (innermost != loops.end()) loop_shares[*innermost] += sample.second;
  }
  if (loop_shares.empty()) throw Unavailable("its time is not spent in a loop");
  const auto hottest = std::max_element(loop_shares.begin(), loop_shares.end(),
                                        [](auto& x, auto& y) { return x.second < y.second; });
  std::vector<Instruction> body;
  std::copy_if(code.begin(), code.end(), std::back_inserter(body), [&](const Instruction& i) {
    return hottest->first.first <= i.address && i.address <= hottest->first.second;
  });
  HotLoop loop = count(body);
  loop.share = hottest->second;
  return loop;
}

HotLoop profile(const Kernel& kernel, const Problem& problem, Reference& reference) {
  output_of({"objdump", "--version"});
  const Trial trial(problem, reference);
  trial.reset_c();
  Worker worker(kernel.libraries, reference.arena(), {.in_process = true});
  take_samples(worker, trial.call());

  // The hottest place is the one with the most samples within a loop's length of it.
  const auto company = [](const void* place) {
    return std::count_if(samples, samples + kSamples,
                         [&](const void* other) { return std::abs(Index(other) - Index(place)) < 256; });
  };
  const void* hottest =
      *std::max_element(samples, samples + kSamples, [&](auto x, auto y) { return company(x) < company(y); });
  Dl_info object{};
  if (!dladdr(hottest, &object)) throw Unavailable("its code is not in a file that objdump could read");
  const auto offset = [&](const void* place) { return std::size_t(place) - std::size_t(object.dli_fbase); };
  std::map<std::size_t, double> shares;
  for (const void* sample : samples) shares[offset(sample)] += 1.0 / kSamples;
  return find_hot_loop(output_of({"objdump", "-d", "--no-show-raw-insn",
                                  format("--start-address=%zu", std::max(offset(hottest), kReach) - kReach),
                                  format("--stop-address=%zu", offset(hottest) + kReach), object.dli_fname}),
                       shares);
}

}  // namespace lab

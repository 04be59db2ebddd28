// The operand is filled with numbers that occur nowhere else, and after the call the kernel's own memory is
// searched for them.
#include "copies.h"

#include <fstream>
#include <set>

#include "testcpp/plugin/text.h"

namespace lab {
namespace {

// Spilt registers leave a few such numbers on the stack too.
constexpr std::size_t kFewestForACopy = 40;

// How many different numbers from `first` up to `end` lie in the process's private memory.
std::size_t count_in_private_memory(pid_t process, double first, double end, int number_bytes) {
  constexpr std::size_t kLargestMapping = 128 << 20;
  std::set<double> found;
  std::ifstream mappings(format("/proc/%d/maps", process)), memory(format("/proc/%d/mem", process));
  std::vector<char> bytes;
  for (std::string line; std::getline(mappings, line) && found.size() < kFewestForACopy;) {
    std::size_t start = 0, stop = 0;
    char rights[5] = "";
    std::sscanf(line.c_str(), "%zx-%zx %4s", &start, &stop, rights);
    if (rights != std::string("rw-p") || stop - start > kLargestMapping) continue;
    bytes.resize(stop - start);
    memory.clear();
    memory.seekg(std::streamoff(start)).read(bytes.data(), std::ssize(bytes));
    for (Index at = 0, count = memory.gcount() / number_bytes; at < count; ++at) {
      const double number = load_part(bytes.data(), at, number_bytes);
      if (number >= first && number < end && number - std::floor(number) == 0.25) found.insert(number);
    }
  }
  return found.size();
}

}  // namespace

bool copies(Which operand, const Problem& problem, Probe& probe) {
  if (!probe.subject.on_cpu) return true;  // a GPU kernel's tiles cannot be searched, and most have some
  Problem larger{std::max<Index>(problem.m, 72), std::max<Index>(problem.n, 72),
                 std::max<Index>(problem.k, 72)};
  larger.precision = problem.precision;
  larger = probe.subject.interface.nearest(larger);
  // Numbers from an earlier search may linger in the memory that the kernel's process inherits.
  constexpr Index kDifferent = 4093;
  static double first = 1 << 20;
  first += kDifferent + 1;
  const auto fill = [&](Experiment& x) {
    std::vector<double>& entries = (operand == kA ? x.A : x.B).entries;
    for (Index at = 0; at < std::ssize(entries); ++at) entries[at] = first + 0.25 + double(at % kDifferent);
  };
  const pid_t process = probe.run_and_keep(larger, fill);
  return process > 0 && count_in_private_memory(process, first, first + kDifferent,
                                                format_of(problem.precision).part_bytes) >= kFewestForACopy;
}

}  // namespace lab

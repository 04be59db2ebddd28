// Evidence from other programs: cachegrind's simulated caches, and what ptxas says of a CUDA kernel.
#include <cxxabi.h>
#include <gemmlab/caches.h>
#include <sys/wait.h>

#include <fstream>
#include <sstream>

#include "evidence.h"
#include "testcpp/harness/problem/cases.h"
#include "testcpp/plugin/text.h"

namespace lab {
namespace {

constexpr long kLineBytes = 64;

bool has_avx512() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx512f");
#else
  return false;
#endif
}

// Cachegrind wants a power of two for the number of sets.
std::string cache_option(const char* name, long bytes, long ways) {
  long sets = 1;
  while (2 * sets * ways * kLineBytes <= bytes) sets *= 2;
  return format("--%s=%ld,%ld,%ld", name, bytes / kLineBytes / sets * sets * kLineBytes,
                bytes / kLineBytes / sets, kLineBytes);
}

// The number after `label`, with any commas in it.
double count_after(const std::string& text, const std::string& label) {
  const std::size_t at = text.find(label);
  if (at == std::string::npos) throw Unavailable("valgrind gave no count of misses");
  std::string digits;
  std::istringstream(text.substr(at + label.size())) >> digits;
  std::erase(digits, ',');
  return std::strtod(digits.c_str(), nullptr);
}

// The number before `label`, or 0.
int count_before(const std::string& line, const std::string& label) {
  const std::size_t at = line.find(" " + label);
  return at == std::string::npos ? 0 : std::stoi(line.substr(line.rfind(' ', at - 1) + 1));
}

// "multiply<4, 8>" for a mangled `void (anonymous namespace)::multiply<4, 8>(double*)`
std::string short_name(const std::string& symbol) {
  char* demangled = abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr);
  std::string name = demangled ? demangled : symbol;
  std::free(demangled);
  const std::string anonymous = "(anonymous namespace)::";
  for (std::size_t at = 0; (at = name.find(anonymous)) != std::string::npos;)
    name.erase(at, anonymous.size());
  name = name.substr(0, name.find('('));
  return name.starts_with("void ") ? name.substr(5) : name;
}

}  // namespace

std::string output_of(const std::vector<std::string>& command) {
  FILE* pipe = popen(("LC_ALL=C " + command_text(command) + " 2>&1").c_str(), "r");
  if (!pipe) throw Unavailable("cannot start " + command.front());
  std::string text;
  char chunk[4096];
  while (const std::size_t bytes = std::fread(chunk, 1, sizeof chunk, pipe)) text.append(chunk, bytes);
  const int status = pclose(pipe);
  if (status != 0)
    throw Unavailable(command.front() +
                      (WEXITSTATUS(status) == 127 ? " is not installed" : " fails on this kernel"));
  return text;
}

Misses simulate_caches(const Kernel& kernel, const Problem& problem, Project& project) {
  output_of({"valgrind", "--version"});
  const bool rebuilt = !kernel.source.empty() && has_avx512();
  std::string library = rebuilt ? project.build_afresh(kernel.sources(), "no-avx512-kernel").string() : "";
  if (rebuilt && library.empty())
    throw Unavailable("valgrind lacks AVX-512, and the kernel does not build without it");
  if (!rebuilt) library = Loaded(kernel.libraries, 1).path();
  const std::string caller = project.build_tool("one_call");
  const gemmlab::Caches caches = gemmlab::this_cores_caches();
  const auto simulate = [&](const char* calls) {
    return output_of({"valgrind",
                      "--tool=cachegrind",
                      "--cache-sim=yes",
                      "--cachegrind-out-file=/dev/null",
                      cache_option("I1", 32 << 10, 8),
                      cache_option("D1", caches.l1, caches.l1_ways),
                      cache_option("LL", caches.l2, caches.l2_ways),
                      caller,
                      library,
                      {static_cast<char>(problem.precision)},
                      case_text(problem),
                      calls});
  };
  const std::string idle = simulate("0"), busy = simulate("1");
  const auto bytes = [&](const char* label) {
    return kLineBytes * std::max(1.0, count_after(busy, label) - count_after(idle, label));
  };
  return {bytes("D1  misses:"), bytes("LLd misses:"), rebuilt};
}

int CudaResources::warp_slots() const {
  return capability == 75 ? 32 : capability % 10 > 3 || capability >= 110 ? 48 : 64;
}

// A multiprocessor's 65,536 registers are in four banks, and a warp's are handed out 256 at a time.
int CudaResources::most_warps() const {
  return std::min(warp_slots(), 4 * int(16'384 / gemmlab::round_up(32 * std::max(registers, 1), 256)));
}

std::vector<CudaResources> parse_ptxas(const std::string& report) {
  std::vector<CudaResources> functions;
  for (const std::string& line : split(report, '\n')) {
    if (const std::vector<std::string> quoted = split(line, '\'');
        line.find("Compiling entry function") != std::string::npos)
      functions.push_back({short_name(quoted.at(1)), std::stoi(quoted.at(3).substr(std::strlen("sm_")))});
    if (functions.empty()) continue;
    functions.back().registers += count_before(line, "registers");
    functions.back().spill_bytes += count_before(line, "bytes spill stores");
    functions.back().shared_bytes += count_before(line, "bytes smem");
  }
  const auto has = [&](const char* instruction) { return report.find(instruction) != std::string::npos; };
  for (CudaResources& function : functions) {
    function.shares = has("ld.shared");
    function.copies_ahead = has("cp.async");
    function.tensor_cores = has("mma.");
  }
  return functions;
}

std::vector<CudaResources> cuda_resources(const Kernel& kernel, Project& project) {
  const std::filesystem::path built = project.build_afresh(kernel.sources(), "cu-resources");
  if (built.empty()) throw Unavailable("it does not compile");
  std::ostringstream report;
  report << std::ifstream(built.parent_path() / "resources").rdbuf();
  std::vector<CudaResources> functions = parse_ptxas(report.str());
  if (functions.empty()) throw Unavailable("its own files hold no __global__ function");
  return functions;
}

}  // namespace lab

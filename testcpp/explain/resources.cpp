#include "resources.h"

#include <cxxabi.h>
#include <gemmlab/kernel.h>

#include <fstream>
#include <sstream>

#include "lines.h"

namespace lab {
namespace {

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

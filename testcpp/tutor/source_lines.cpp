#include "source_lines.h"

#include <fstream>

#include "testcpp/plugin/text.h"

namespace lab {

namespace fs = std::filesystem;

Stack SourceLines::own(const Stack& stack) const {
  Stack frames;
  for (const Frame& frame : stack) {
    const std::string file = (root_ / frame.file).lexically_normal(),
                      in_tree = fs::path(file).lexically_relative(root_);
    const bool foreign =
        file.find("/include/c++/") != std::string::npos || file.find("/lib/gcc/") != std::string::npos ||
        file.find("/lib/clang/") != std::string::npos || file.find("/usr/include/") != std::string::npos ||
        in_tree.starts_with("lib/include/") || in_tree.starts_with("testcpp/plugin/") ||
        in_tree.starts_with("testcpp/trace/");
    if (std::error_code error; !foreign && frame.line > 0 && fs::is_regular_file(file, error))
      frames.push_back(frame);
  }
  return frames;
}

std::string SourceLines::place(const Frame& frame) const {
  const fs::path file = (root_ / frame.file).lexically_normal();
  const std::string near = fs::proximate(file);
  return format("%s:%d", near.starts_with("..") ? file.c_str() : near.c_str(), frame.line);
}

std::string SourceLines::text(const Frame& frame) const {
  constexpr std::size_t kLongest = 140;
  std::ifstream file(root_ / frame.file);
  std::string line;
  for (int number = 0; number < frame.line; ++number) std::getline(file, line);
  std::replace_if(
      line.begin(), line.end(), [](unsigned char c) { return c < ' '; }, ' ');
  line = split(line, '\n').front();
  return line.size() > kLongest ? line.substr(0, kLongest) + " ..." : line;
}

std::string SourceLines::quote(const Frame& frame) const {
  // "void pack<4>(Matrix, double*)" and "gemm._omp_fn.0" become "pack" and "gemm".
  std::string function = frame.function;
  if (function.starts_with("(anonymous namespace)::")) function.erase(0, function.find("::") + 2);
  function = split(function.substr(0, function.find_first_of("<(.")), ' ').back();
  if (function.starts_with("opencl_c::"))
    function.erase(0, function.rfind("::") + 2);  // the simulator's wrapping
  const bool named = !function.empty() && function != "operator";
  return place(frame) + (named ? ", in " + function : "") + "\n    " + text(frame);
}

std::vector<Warning> parse_warnings(const std::vector<std::string>& lines, const std::string& kind) {
  std::vector<Warning> warnings;
  const std::string marker = ": " + kind + ": ";
  for (const std::string& line : lines) {
    const std::size_t at = line.find(marker), flag = line.rfind(" [-W");
    if (at == std::string::npos) continue;
    const std::string file_and_line = line.substr(0, line.rfind(':', at - 1));
    const std::size_t colon = file_and_line.rfind(':');
    if (colon == std::string::npos) continue;
    warnings.push_back(
        {{"", file_and_line.substr(0, colon), std::atoi(file_and_line.c_str() + colon + 1)},
         line.substr(at + marker.size(), flag - at - marker.size()),
         flag == std::string::npos ? "" : line.substr(flag + 4, line.find_first_of("=]", flag) - flag - 4)});
  }
  return warnings;
}

}  // namespace lab

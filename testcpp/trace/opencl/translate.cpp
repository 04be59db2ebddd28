// translate < PREPROCESSED.cl > KERNEL.cu: rewrites OpenCL C as CUDA, which the simulator can then take.
// Most of the difference is made up by opencl_c.h. This does what a header cannot.
#include <iostream>
#include <iterator>

#include "testcpp/trace/cuda/translate/tokens.h"

namespace simulator {
namespace {

constexpr char kIgnoredQualifiers[] = "global __global private __private restrict";
constexpr char kReservedOnlyInCpp[] =
    "and catch class concept delete explicit export friend mutable namespace new not operator or protected "
    "public requires template this throw try typename using virtual xor";

// `local real tile[16]` declares local memory. In `local real* p` the word only says where p points.
bool declares_variable(Tokens& tokens, int local) {
  int at = local;
  while (tokens[at].is_name()) at = tokens.is(at, "__attribute__") ? tokens.partner(at + 1) + 1 : at + 1;
  return tokens.is_any(at, "[ , ;");
}

// In C++, (real4)(a, b, c, d) would be a cast of d alone. It becomes real4(a, b, c, d).
void rewrite_vector_literal(Tokens& tokens, int open) {
  const bool follows_operand =
      tokens.is(open - 1, "]") || (tokens[open - 1].is_name() && !tokens.is_any(open - 1, "return else"));
  if (follows_operand || !tokens[open + 1].is_name() || !tokens.is(open + 2, ")") ||
      !tokens.is(open + 3, "("))
    return;
  if (tokens.is(tokens.find(open + 4, ", )"), ",")) tokens[open].text = tokens[open + 2].text = " ";
}

// The lanes that a name such as `wzyx` or `s01` picks, as "3,2,1,0". It is empty for any other name.
std::string swizzled_lanes(std::string_view name) {
  const bool numbered = name.starts_with('s');
  const std::string_view letters = numbered ? "0123456789abcdef" : "xyzw";
  if (numbered) name.remove_prefix(1);
  if (name.size() < 2 || name.size() % 2 == 1 || name.find_first_not_of(letters) != std::string_view::npos)
    return "";
  std::string lanes;
  for (const char letter : name) lanes += (lanes.empty() ? "" : ",") + std::to_string(letters.find(letter));
  return lanes;
}

// A single lane is an ordinary member. Several need a call.
void rewrite_member(Tokens& tokens, int member) {
  const std::string lanes = swizzled_lanes(tokens[member].original);
  if (!lanes.empty()) tokens[member].text = "swizzle<" + lanes + ">()";
  if (tokens.is_any(member, "lo hi even odd")) tokens[member].text += "()";
}

std::string translated(const std::string& source) {
  Tokens tokens(source);
  int parentheses = 0;
  for (int at = 0; at < tokens.size(); ++at) {
    std::string& text = tokens[at].text;
    parentheses += int(tokens.is(at, "(")) - int(tokens.is(at, ")"));
    if (tokens.is_any(at, "kernel __kernel")) text = "__global__";
    if (tokens.is_any(at, "local __local"))
      text = parentheses == 0 && declares_variable(tokens, at) ? "__shared__" : "";
    if (tokens.is_any(at, "constant __constant"))
      text = tokens.is(at - 1, "const") || tokens.is(at + 1, "const") ? "" : "const";
    if (tokens.is_any(at, kIgnoredQualifiers)) text.clear();
    if (tokens.is_any(at, kReservedOnlyInCpp)) text += "_";
    if (tokens.is(at, "(")) rewrite_vector_literal(tokens, at);
    if (tokens.is_any(at - 1, ". ->")) rewrite_member(tokens, at);
  }
  return tokens.joined();
}

}  // namespace
}  // namespace simulator

int main() {
  const std::string source(std::istreambuf_iterator<char>(std::cin), {});
  std::cout << "#include \"testcpp/trace/opencl/opencl_c.h\"\nnamespace opencl_c::rung {\n"
            << simulator::translated(source) << "\n}\n#include \"testcpp/trace/opencl/launch.h\"\n";
  return std::cout.flush() ? 0 : 1;
}

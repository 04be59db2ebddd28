#include "rewrite.h"

namespace simulator {
namespace {

constexpr char kAttributes[] = "alignas __attribute__";

int start_of_statement(Tokens& tokens, int at) {
  while (at > 0 && !tokens.is_any(at - 1, "; { }")) --at;
  return at;
}

// The < that the > at `at` closes.
int start_of_template_arguments(Tokens& tokens, int at) {
  for (int depth = 1; depth > 0 && at > 0;) {
    at = std::min(at - 1, tokens.partner(at - 1));
    depth += int(tokens.is(at, ">")) - int(tokens.is(at, "<"));
  }
  return at;
}

// Of an expression such as `space::kernel<16, 16>`, `table[i]` or `(*pointer)`, which ends before `end`.
int start_of_callee(Tokens& tokens, int end) {
  for (int at = end - 1;; --at) {
    if (tokens.is(at, ")")) return tokens.partner(at);
    while (tokens.is(at, "]")) at = tokens.partner(at) - 1;
    if (tokens.is(at, ">")) at = start_of_template_arguments(tokens, at) - 1;
    if (!tokens.is_any(at - 1, ":: . ->")) return at;
    --at;
    const bool qualified = tokens.is_any(at - 1, "> ]") ||
                           (tokens[at - 1].is_name() && !tokens.is_any(at - 1, "else do return"));
    if (!qualified) return at;
  }
}

// Where the declaration from `begin` to its semicolon has its names: the last before each [ or comma.
std::vector<int> declared_names(Tokens& tokens, int begin, int semicolon) {
  std::vector<int> names;
  int name = -1, angles = 0;
  bool after_name = false;
  for (int at = begin; at <= semicolon; at = std::max(at, tokens.partner(at)) + 1) {
    if (!after_name) angles += int(tokens.is(at, "<")) - int(tokens.is(at, ">"));
    if (angles > 0) continue;
    after_name = after_name || tokens.is_any(at, "[ =");
    if (tokens[at].is_name() && !after_name && !tokens.is_any(at, kAttributes)) name = at;
    if (!tokens.is_any(at, ", ;")) continue;
    names.push_back(name);
    after_name = false;
  }
  return names;
}

// `double tile[16][16];` gets a call after it for each array that is given no values.
void announce_private_arrays(Tokens& tokens, int statement) {
  int bracket = statement;
  while (tokens[bracket].is_name() || tokens.is(bracket, "::")) {
    if (tokens.is_any(bracket++, "return else do delete throw static extern typedef __shared__ const"))
      return;
  }
  const bool is_declaration = bracket - 2 >= statement && tokens.is(bracket, "[") &&
                              tokens[bracket - 1].is_name() && tokens[bracket - 2].is_name();
  if (!is_declaration) return;
  const int semicolon = tokens.find(statement, ";");
  for (const int name : declared_names(tokens, statement, semicolon)) {
    if (!tokens.is(name + 1, "[") || !tokens.is_any(tokens.find(name, ", ; = {"), ", ;")) continue;
    const std::string& array = tokens[name].text;
    tokens[semicolon].text += " ::simulator::declare_array(" + array + ", \"" + array + "\");";
  }
}

}  // namespace

// kernel<<<grid, block>>>(a, b) becomes launcher(KERNEL'S SIGNATURE, CALL IT, LaunchShape(grid, block))(a,
// b).
void rewrite_launch(Tokens& tokens, int chevrons) {
  int end = chevrons + 3;
  const auto closes = [&] {
    return tokens.is(end + 1, ">") && tokens.is(end + 2, ">") && tokens.is(end + 3, "(");
  };
  while (tokens.is(end = tokens.find(end, "> ;"), ">") && !closes()) ++end;
  if (!closes()) return;  // the compiler will say what is wrong
  const std::string kernel = tokens.take(start_of_callee(tokens, chevrons), chevrons);
  tokens.take(chevrons, chevrons + 3);
  tokens.take(end, end + 3);
  tokens[chevrons].text = " ::simulator::launcher([=](auto identify_) -> decltype(identify_(" + kernel +
                          ")) { return identify_(" + kernel +
                          "); }, [=](const auto&... arguments_) -> void { " + kernel +
                          "(arguments_...); }, ::simulator::LaunchShape(";
  tokens[end].text = "))";
}

// All that a kernel calls is inlined, so that an instruction's address tells the whole chain of calls.
void rewrite_kernel(Tokens& tokens, int global) {
  tokens[global].text = "__attribute__((flatten, noinline))";
  const int body = tokens.find(global, "{ ;");
  std::string bounds = "()";
  for (int at = start_of_statement(tokens, global); at < body; ++at) {
    if (!tokens.is(at, "__launch_bounds__")) continue;
    tokens.take(at, at + 1);
    bounds = tokens.take(at + 1, tokens.partner(at + 1) + 1);
  }
  if (!tokens.is(body, "{")) return;
  tokens[body].text += " ::simulator::enter_kernel" + bounds + ";";
  for (int at = body + 1, end = tokens.partner(body); at < end; ++at) {
    if (tokens.is_any(at, "struct class union")) at = std::max(at, tokens.partner(tokens.find(at, "{ ; )")));
    if (tokens.is(at, "return") && tokens.is(at + 1, ";"))
      tokens[at].text = "return ::simulator::note_return()";
    if (tokens.is_any(at - 1, "; { }")) announce_private_arrays(tokens, at);
  }
}

// `__shared__ double a[16];` becomes a typedef, a static variable with empty space around it, and a reference
// to that. The variable is aligned for any access.
void rewrite_shared(Tokens& tokens, int shared) {
  const int begin = start_of_statement(tokens, shared), semicolon = tokens.find(shared, ";");
  const std::vector<int> names = declared_names(tokens, begin, semicolon);
  bool is_dynamic = false;
  for (int at = begin; at < semicolon; at = std::max(at, tokens.partner(at)) + 1) {
    is_dynamic = is_dynamic || tokens.is(at, "extern");
    if (tokens.is_any(at, "__shared__ static extern")) tokens.take(at, at + 1);
    if (tokens.is_any(at, kAttributes)) tokens.take(at, tokens.partner(at + 1) + 1);
  }
  for (const int at : names) {
    if (!tokens.is_any(at + 1, "[ , ; __attribute__ alignas"))
      throw Untranslatable{"a __shared__ declaration of this form, at " + tokens[shared].place()};
    const std::string name = tokens[at].text, type = name + "_type_" + std::to_string(at),
                      home = type + "_home";
    tokens[at].text = type;
    tokens[semicolon].text += is_dynamic ? " static " + type + "& " + name + " = reinterpret_cast<" + type +
                                               "&>(::simulator::dynamic_shared.value);"
                                         : " static ::simulator::Spaced<" + type + "> " + home +
                                               "; static constexpr " + type + "& " + name + " = " + home +
                                               ".value; const bool " + type +
                                               "_known = ::simulator::declare_shared(&" + name + ", sizeof " +
                                               name + ", \"" + name + "\");";
  }
  tokens[begin].text.insert(0, "typedef ");
}

// See InUnion in vectors.h.
void rewrite_union(Tokens& tokens, int keyword) {
  constexpr char kVectors[] = "float2 float4 double2 double4 int2 int4 uint2 uint4";
  const int body = tokens.find(keyword, "{ ; )");
  for (int at = body + 1, end = tokens.partner(body); at < end; at = std::max(at, tokens.partner(at)) + 1) {
    if (tokens.is_any(at, kVectors) && tokens[at + 1].is_name() && tokens.is(at + 2, ";"))
      tokens[at].text = " ::simulator::InUnion<" + tokens[at].text + ">";
  }
}

// asm("text" : "+d"(c) : "d"(a) : "memory") becomes ptx("text", updated(c), input(a)).
void rewrite_asm(Tokens& tokens, int keyword) {
  const int open = tokens.find(keyword, "("), close = tokens.partner(open);
  tokens.take(keyword, open);
  tokens[keyword].text = " ::simulator::ptx";
  for (int at = tokens.find(open + 1, ": :: )"); at < close; ++at) {
    const bool is_operand = tokens[at].is_string() && tokens.is(at + 1, "(");
    const std::string constraint = tokens.take(at, at + 1);
    if (!is_operand) continue;
    const auto has = [&](char mark) { return constraint.find(mark) != std::string::npos; };
    tokens[at].text = std::string(", ::simulator::") + (has('=') ? "output" : has('+') ? "updated" : "input");
    at = tokens.partner(at + 1);
  }
}

}  // namespace simulator

#include "sizes.h"

#include <charconv>
#include <climits>

#include "testcpp/plugin/text.h"

namespace lab {
namespace {

Index parse_dimension_in(const std::string& text, const std::string& whole) {
  const auto refuse = [&](const std::string& why) { return UsageError("bad size '" + whole + "': " + why); };
  Index value = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const std::string suffix = lower_case(rest);
  const Index unit = suffix.empty() ? 1 : suffix == "k" ? 1 << 10 : suffix == "m" ? 1 << 20 : 0;
  if (error == std::errc::invalid_argument || unit == 0) throw refuse("write sizes like 64, 1K or 100x7x300");
  if (text.front() == '-') throw refuse("a size cannot be negative");
  if (error != std::errc() || value > INT_MAX / unit)
    throw refuse(format("the largest dimension is %d", INT_MAX));
  return value * unit;
}

Problem parse_size(const std::string& text) {
  const std::vector<std::string> halves = split(lower_case(text), '@'), sides = split(halves.front(), 'x');
  if (halves.size() > 2 || (sides.size() != 1 && sides.size() != 3)) {
    throw UsageError("bad size '" + text + "': write sizes like 64, 1K or 100x7x300");
  }
  const auto side = [&](std::size_t index) { return parse_dimension_in(sides[index % sides.size()], text); };
  const Index batch = halves.size() == 2 ? parse_dimension_in(halves.back(), text) : 1;
  if (batch == 0) throw UsageError("bad size '" + text + "': a batch needs at least one product");
  return {side(0), side(1), side(2), batch};
}

}  // namespace

Index parse_dimension(const std::string& text) { return parse_dimension_in(text, text); }

std::vector<Problem> parse_sizes(const std::string& list) {
  std::vector<Problem> problems;
  for (const std::string& item : split(list, ',')) problems.push_back(parse_size(item));
  return problems;
}

std::string size_text(const Problem& problem) {
  return format("%tdx%tdx%td", problem.m, problem.n, problem.k) +
         (problem.batch > 1 ? format("@%td", problem.batch) : "");
}

}  // namespace lab

#include "map.h"

#include <cstring>
#include <string_view>

#include "testcpp/plugin/text.h"

namespace lab {

std::string map_of(const Trial& trial, const Problem& problem) {
  constexpr Index kMostRows = 12, kMostCols = 24;
  constexpr std::size_t kMostListed = 4;
  constexpr std::string_view kMarks = ".oxN";  // where one stands for several entries, the last wins

  std::vector<std::pair<Index, Index>> wrong;
  std::vector<std::string> beside{format("%-12s %-24s %s", "", "expected", "actual")};
  const Operand& c = trial.call().c;
  const Index bytes = format_of(problem.precision).bytes();
  const Index tall = gemmlab::ceil_div(c.rows, kMostRows), wide = gemmlab::ceil_div(c.cols, kMostCols);
  if (c.bytes == 0) return "";
  std::vector<std::string> lines(gemmlab::ceil_div(c.rows, tall),
                                 std::string(gemmlab::ceil_div(c.cols, wide), '.'));
  const auto mark = [&](Index i, Index j, char with) {
    char& cell = lines[i / tall][j / wide];
    if (kMarks.find(with) > kMarks.find(cell)) cell = with;
  };
  for (Index j = 0; j < c.cols; ++j) {
    for (Index i = 0; i < c.rows; ++i) {
      const Error error = trial.judge_entry(i, j);
      if (error.passed()) continue;
      wrong.emplace_back(i, j);
      if (std::isnan(magnitude(error.actual))) mark(i, j, 'N');
      const int digits = error.actual.imag() == 0 ? 16 : 6;
      if (wrong.size() <= kMostListed) {
        beside.push_back(format("%-12s %-24s %s", format("C(%td, %td)", i, j).c_str(),
                                number_text(error.expected, digits).c_str(),
                                number_text(error.actual, digits).c_str()));
      }
    }
  }
  if (wrong.empty()) return "";
  const auto* memory = static_cast<const char*>(c.data);
  const std::string result(memory, c.bytes);
  trial.reset_c();
  for (const auto& [i, j] : wrong) {
    const Index at = c.offset_of(i, j) * bytes;
    mark(i, j, std::memcmp(&result[at], memory + at, bytes) == 0 ? 'o' : 'x');
  }

  std::string text = format("C at %s has %zu wrong of %td (. right, x wrong, o unchanged, N NaN%s)",
                            problem.shape_text().c_str(), wrong.size(), c.rows * c.cols,
                            tall * wide > 1 ? format("; a mark is %td x %td", tall, wide).c_str() : "");
  for (std::size_t line = 0; line < std::max(lines.size(), beside.size()); ++line) {
    std::string row = line < lines.size() ? format("%5td ", Index(line) * tall) + lines[line] : "";
    if (line < beside.size())
      row = format("%-*s%s", int(lines[0].size()) + 10, row.c_str(), beside[line].c_str());
    text += "\n" + row;
  }
  return text;
}

}  // namespace lab

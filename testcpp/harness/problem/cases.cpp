#include "cases.h"

#include <gemmlab/cpus.h>

#include <sstream>

#include "sizes.h"
#include "testcpp/plugin/text.h"

namespace lab {
namespace {

// Calls `visit(key, field)` for a number, and `visit(key, field, its values' names, its values)` for a
// choice.
template <class Visit>
void for_each_field(Problem& problem, const Visit& visit) {
  using std::vector;
  auto *alpha = reinterpret_cast<double*>(&problem.alpha), *beta = reinterpret_cast<double*>(&problem.beta);
  visit("alpha", alpha[0]);
  visit("alpha_i", alpha[1]);
  visit("beta", beta[0]);
  visit("beta_i", beta[1]);
  visit("layout", problem.row_major, "col row", vector{false, true});
  visit("transa", problem.transa, "n t c", vector{'n', 't', 'c'});
  visit("transb", problem.transb, "n t c", vector{'n', 't', 'c'});
  visit("padding", problem.padding);
  visit("values", problem.values, "uniform scaled integers-a integers-b sparse",
        vector{Values::kUniform, Values::kBadlyScaled, Values::kWideIntegersInA, Values::kWideIntegersInB,
               Values::kSparse});
  for (int which = 0; which < 3; ++which) {
    visit(format("step_%c", "abc"[which]), problem.steps[which]);
    visit(format("along_%c", "mnk"[which]), problem.backward[which], "forward backward", vector{false, true});
  }
  visit("edit", problem.edit, "none a b", vector{Edit::kNone, Edit::kInA, Edit::kInB});
  visit("place", problem.placement, "aligned start end misaligned",
        vector{Placement::kAligned, Placement::kAtStart, Placement::kAtEnd, Placement::kMisaligned});
  visit("threads", problem.threads);
  visit("seed", problem.seed);
}

struct Writer {
  std::vector<std::string>& items;

  template <class T>
  void operator()(const std::string& key, T number) const {
    const std::string brief = format("%g", double(number));
    const bool exact = std::strtod(brief.c_str(), nullptr) == double(number);
    items.push_back(key + "=" +
                    (std::is_integral_v<T> ? std::to_string(number)
                     : exact               ? brief
                                           : format("%.17g", double(number))));
  }

  template <class T>
  void operator()(const std::string& key, T value, const char* names, const std::vector<T>& values) const {
    items.push_back(key + "=" +
                    split(names, ' ')[std::find(values.begin(), values.end(), value) - values.begin()]);
  }
};

struct Reader {
  std::string wanted, text;
  bool& understood;

  template <class T>
  void operator()(const std::string& key, T& number) const {
    if (std::istringstream stream(text); key == wanted) understood = stream >> number && stream.eof();
  }

  template <class T>
  void operator()(const std::string& key, T& value, const char* names, const std::vector<T>& values) const {
    for (std::size_t index = 0; index < values.size() && key == wanted; ++index) {
      if (split(names, ' ')[index] != text) continue;
      value = values[index];
      understood = true;
    }
  }
};

std::vector<std::string> items_of(Problem problem) {
  std::vector<std::string> items;
  for_each_field(problem, Writer{items});
  return items;
}

}  // namespace

std::string case_text(const Problem& problem) {
  std::string text = size_text(problem);
  const std::vector<std::string> items = items_of(problem), defaults = items_of({});
  for (std::size_t index = 0; index < items.size(); ++index) {
    if (items[index] != defaults[index]) text += "," + items[index];
  }
  return text;
}

std::vector<std::string> replay_options(const std::vector<Problem>& cases, Precision precision,
                                        bool fixes_row_major) {
  std::vector<std::string> words;
  if (precision != Precision::kDouble) words = {"--precision", {static_cast<char>(precision)}};
  if (fixes_row_major) words.insert(words.end(), {"--layout", "row"});
  for (const Problem& problem : cases) words.insert(words.end(), {"--case", case_text(problem)});
  return words;
}

Problem parse_case(const std::string& text) {
  const std::vector<std::string> items = split(lower_case(text), ',');
  Problem problem = parse_sizes(items.front()).front();
  for (auto item = items.begin() + 1; item != items.end(); ++item) {
    const std::vector<std::string> halves = split(*item, '=');
    bool understood = false;
    if (halves.size() == 2) for_each_field(problem, Reader{halves[0], halves[1], understood});
    const auto [least_step, most_step] = std::minmax_element(problem.steps.begin(), problem.steps.end());
    if (!understood || *least_step < 0 || *most_step > 64 || problem.padding < 0 || problem.padding > 1024 ||
        problem.threads < 1 || problem.threads > gemmlab::kMaxThreads)
      throw UsageError("bad case '" + text + "': '" + *item +
                       "' is not a setting in docs/tutor.md, or is out of range");
  }
  return problem;
}

}  // namespace lab

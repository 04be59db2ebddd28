#include <map>

#include "ptx.h"
#include "testcpp/plugin/text.h"

namespace simulator {
namespace {

class PtxParser {
 public:
  explicit PtxParser(int operands) : operands_(operands) {}

  void add(std::string statement) {
    statement.erase(0, statement.find_first_not_of("{} "));
    if (statement.empty()) return;
    PtxInstruction instruction;
    if (statement.front() == '@') {
      instruction.guard_is_negated = statement[1] == '!';
      instruction.guard =
          value_of(next_word(statement).substr(instruction.guard_is_negated ? 2 : 1), instruction);
    }
    instruction.name = next_word(statement);
    if (instruction.name == ".reg") return declare(statement);
    instruction.words = lab::split(instruction.name, '.');
    bool in_braces = false;
    for (const std::string& piece :
         statement.empty() ? std::vector<std::string>() : lab::split(statement, ',')) {
      if (!in_braces) instruction.arguments.emplace_back();
      in_braces = (in_braces || piece.starts_with('{')) && !piece.ends_with('}');
      instruction.arguments.back().push_back(value_of(piece, instruction));
    }
    instructions.push_back(instruction);
  }

  std::vector<PtxInstruction> instructions;

 private:
  static std::string next_word(std::string& text) {
    const std::string word = text.substr(0, text.find_first_of(" {[%", 1));
    text.erase(0, text.find_first_not_of(' ', word.size()));
    return word;
  }

  void declare(std::string type_and_names) {
    next_word(type_and_names);
    for (const std::string& name : lab::split(type_and_names, ','))
      declared_.emplace(name, operands_ + declared_.size());
  }

  // "%3", "[%0+16]", "p" or "16"
  PtxValue value_of(std::string text, PtxInstruction& instruction) const {
    std::erase_if(text, [](char c) { return std::strchr("{}[] ", c); });
    PtxValue value;
    for (const std::string& term : lab::split(text, '+')) {
      char* rest = nullptr;
      const bool is_operand = term.starts_with('%');
      const std::uint64_t number = std::strtoull(term.c_str() + is_operand, &rest, 0);
      if (declared_.contains(term)) {
        value.index = declared_.at(term);
      } else if (term.ends_with("%laneid")) {
        value.index = kLaneRegister;
      } else if (*rest || term.empty() || (is_operand && number >= std::uint64_t(operands_))) {
        instruction.is_understood = false;
      } else {
        is_operand ? void(value.index = int(number)) : void(value.constant += number);
      }
    }
    if (operands_ + declared_.size() > kLaneRegister) instruction.is_understood = false;
    return value;
  }

  int operands_;
  std::map<std::string, int> declared_;
};

}  // namespace

bool PtxInstruction::has(const char* word) const { return std::count(words.begin(), words.end(), word) > 0; }

std::vector<PtxInstruction> parse_ptx(const std::string& text, int operands) {
  std::string on_one_line;
  for (const std::string& line : lab::split(text, '\n')) on_one_line += line.substr(0, line.find("//")) + " ";
  std::replace(on_one_line.begin(), on_one_line.end(), '\t', ' ');
  PtxParser parser(operands);
  for (const std::string& statement : lab::split(on_one_line, ';')) parser.add(statement);
  return parser.instructions;
}

}  // namespace simulator

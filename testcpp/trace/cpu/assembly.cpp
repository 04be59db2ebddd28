#include "assembly.h"

#include <map>
#include <set>
#include <utility>

#include "testcpp/plugin/text.h"

namespace lab {
namespace {

bool is_one_of(const std::string& word, std::initializer_list<const char*> words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

std::string trimmed(const std::string& text) { return split(text, '\n').front(); }

// Takes the first word off the text.
std::string take_word(std::string& text) {
  const std::size_t end = std::min(text.find(' '), text.size());
  return std::exchange(text, trimmed(text.substr(end))).substr(0, end);
}

std::vector<std::string> operands_in(const std::string& text) {
  if (text.empty()) return {};
  std::string lines = text;
  int depth = 0;
  for (char& c : lines) {
    depth += int(c == '(' || c == '[' || c == '{') - int(c == ')' || c == ']' || c == '}');
    if (c == ',' && depth == 0) c = '\n';
  }
  return split(lines, '\n');
}

// The length of the label that a statement starts with, or 0.
std::size_t label_length(const std::string& statement) {
  const std::size_t end = statement.find_first_of(" :\"");
  return end != std::string::npos && statement[end] == ':' ? end : 0;
}

bool is_local_label(const std::string& label, bool apple) {
  return label.starts_with(apple ? "L" : ".") || std::isdigit(static_cast<unsigned char>(label[0]));
}

// The C library's copies are logged where they are called.
void decode_library_call(Instruction& call) {
  std::string callee = call.target.substr(std::min(call.target.find_first_not_of('_'), call.target.size()));
  if (callee.ends_with("_chk")) callee.resize(callee.size() - 4);
  if (is_one_of(callee, {"memcpy", "memmove"})) call.access = Access::kCopy;
  if (is_one_of(callee, {"memset", "bzero"})) call.access = Access::kFill;
}

}  // namespace

std::string Instruction::text() const { return trimmed(prefix + " " + name + " " + join(operands, ", ")); }

class Assembly::Reader {
 public:
  explicit Reader(Assembly& assembly) : assembly_(assembly) {}

  void read_file(const std::string& text) {
    assembly_.files_.emplace_back();
    const int first = count();
    labels_.clear();
    for (const std::string& line : split(text, '\n')) read_line(line);
    make_blocks(first);
  }

 private:
  int count() const { return int(assembly_.instructions_.size()); }
  void keep(const std::string& text) { assembly_.files_.back().push_back({text}); }

  void read_line(std::string line) {
    // A directive may hold a string, in which nothing is a comment.
    const std::string original = line;
    std::replace(line.begin(), line.end(), '\t', ' ');
    line = trimmed(line);
    if (line.starts_with(".") && label_length(line) == 0 && line.find('"') != std::string::npos)
      return keep(original);
    if (line.starts_with("#")) return;
    const char* comment = assembly_.is_x86() ? "#" : assembly_.apple_ ? ";" : "//";
    for (const std::string& statement : split(line.substr(0, line.find(comment)), ';'))
      read_statement(statement);
  }

  void read_statement(std::string text) {
    if (text.empty()) return;
    if (const std::size_t length = label_length(text)) {
      read_label(text.substr(0, length));
      return read_statement(trimmed(text.substr(length + 1)));
    }
    const std::string whole = text, word = take_word(text);
    if (is_one_of(word, {".macro", ".rept", ".irp", ".irpc", ".intel_syntax"}))
      throw Untraceable("its inline assembly uses " + word);
    if (is_one_of(word, {".weak", ".weak_definition", ".weak_def_can_be_hidden"})) weak_.insert(text);
    if (word == ".loh") return;  // Apple's hint that two instructions are neighbours
    if (word.starts_with(".") || text.starts_with("=")) return keep(whole);
    if (is_one_of(word, {"lock", "rep", "repz", "repe", "repnz", "repne", "notrack", "{vex}", "{evex}"})) {
      prefix_ = word;
      return read_statement(text);
    }
    Instruction instruction{word, operands_in(text), std::exchange(prefix_, "")};
    assembly_.set_->decode(instruction, context_);
    decode_library_call(instruction);
    assembly_.files_.back().push_back({"", count(), linked_});
    assembly_.instructions_.push_back(std::move(instruction));
    assembly_.function_of_.push_back(function_);
  }

  void read_label(const std::string& label) {
    keep(label + ":");
    labels_.emplace(label, count());
    if (is_local_label(label, assembly_.apple_) || label.ends_with(".cold")) return;
    context_ = {};
    assembly_.functions_.insert(function_ = label);
    entries_.insert(count());
    linked_ = !weak_.contains(label) || defined_.insert(label).second;
  }

  // The instruction that a branch or a call goes to, or -1. "1b" is the last label "1", and "1f" the next.
  int destination(int from) const {
    const std::string& target = assembly_.instructions_[from].target;
    const bool numbered = !target.empty() && std::isdigit(static_cast<unsigned char>(target[0]));
    int found = -1;
    const auto [begin, end] = labels_.equal_range(numbered ? target.substr(0, target.size() - 1) : target);
    for (auto label = begin; label != end; ++label) {
      if (numbered && label->second > from) return target.back() == 'f' ? label->second : found;
      found = label->second;
    }
    return found < count() ? found : -1;
  }

  void make_blocks(int first) {
    const std::vector<Instruction>& code = assembly_.instructions_;
    std::vector<Block>& blocks = assembly_.blocks_;
    for (int at = first; at < count(); ++at) {
      entries_.insert(destination(at));
      if (code[at].work == Work::kBranch || code[at].work == Work::kJump) entries_.insert(at + 1);
    }
    for (int at = first; at < count(); ++at) {
      if (at == first || entries_.contains(at)) blocks.push_back({at});
      Block& block = blocks.back();
      block.end = at + 1;
      // An access has a probe anyway.
      const bool better = block.witness < 0 ||
                          (code[block.witness].access == Access::kNone && code[at].access != Access::kNone);
      if (better && !code[at].pinned) block.witness = at;
      assembly_.block_of_.push_back(int(blocks.size()) - 1);
    }
    for (int at = first; at < count(); ++at) {
      connect(at, destination(at));
      if (code[at].work != Work::kJump) connect(at, at + 1);
    }
  }

  void connect(int from, int to) {
    if (to < 0 || to >= count()) return;
    const int one = assembly_.block_of(from), other = assembly_.block_of(to);
    if (one == other) return;
    assembly_.blocks_[one].neighbours.push_back(other);
    assembly_.blocks_[other].neighbours.push_back(one);
  }

  Assembly& assembly_;
  std::multimap<std::string, int> labels_;  // of this file, with the instruction that follows each
  std::set<int> entries_;                   // the instructions that start a block
  std::set<std::string> weak_, defined_;
  bool linked_ = true;
  std::string prefix_, function_;
  Context context_;
};

Assembly::Assembly(const std::string& files)
    : set_(files.find("%rs") != std::string::npos || files.find("%rd") != std::string::npos ? &kX86 : &kArm),
      apple_(files.find("__TEXT,") != std::string::npos) {
  Reader reader(*this);
  for (const std::string& file : split(files, kBetweenFiles)) reader.read_file(file);
}

std::vector<int> Assembly::callers_of(int instruction) const {
  std::vector<int> callers;
  for (int at = 0; at < std::ssize(instructions_); ++at) {
    if (instructions_[at].target == function_of_[instruction]) callers.push_back(at);
  }
  return callers;
}

// A call through a pointer names a register instead.
bool Assembly::calls_a_library(int instruction) const {
  const Instruction& call = instructions_[instruction];
  const bool named = !call.target.empty() && !call.target.starts_with("*") && !call.named({"blr", "br"});
  const bool is_tail_call = call.work == Work::kJump && named && !is_local_label(call.target, apple_);
  return (is_tail_call || (call.work == Work::kCall && named)) && !functions_.contains(call.target);
}

std::string Assembly::probed(int file) const {
  std::string text;
  for (const Statement& statement : files_[file]) {
    const int number = statement.instruction;
    if (number < 0) {
      text += statement.text + "\n";
      continue;
    }
    const Instruction& instruction = instructions_[number];
    if (instruction.access != Access::kNone || blocks_[block_of(number)].witness == number)
      text += set_->probe(instruction, 2 * number);
    text += set_->far_reaching(instruction) + "\n";
  }
  return text;
}

std::string Assembly::marked(int file) const {
  const std::string name = (apple_ ? "_" : "") + table_name(file);
  std::string text, table = ".data\n.p2align 3\n.globl " + name + "\n" + name + ":\n";
  for (const Statement& statement : files_[file]) {
    const int number = statement.instruction;
    if (number >= 0 && statement.linked) {
      const std::string label = format("%sLgemmlab_%d", apple_ ? "" : ".", number);
      text += label + ":\n";
      table += format(".quad %s, %d\n", label.c_str(), number);
    }
    text += (number < 0 ? statement.text : instructions_[number].text()) + "\n";
  }
  return text + table + ".quad 0, 0\n";
}

}  // namespace lab

#include "tokens.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <map>

namespace simulator {
namespace {

bool is_in_word(unsigned char c) { return std::isalnum(c) || c == '_' || c == '$' || c >= 0x80; }

// Of the token that `rest` starts with. Of the operators only :: and -> are kept whole.
std::size_t token_length(std::string_view rest) {
  std::size_t end = 0;
  const bool is_number = std::isdigit(static_cast<unsigned char>(rest[0]));
  while (end < rest.size() &&
         (is_in_word(rest[end]) || (is_number && (rest[end] == '.' || rest[end] == '\''))))
    ++end;
  const char quote = end < rest.size() && !is_number ? rest[end] : ' ';
  if (quote == '"' && rest.substr(0, end).ends_with('R')) {
    const std::string closing = ")" + std::string(rest.substr(end + 1, rest.find('(') - end - 1)) + '"';
    return std::min(rest.find(closing), rest.size() - closing.size()) + closing.size();
  }
  if (quote == '"' || quote == '\'') {
    for (++end; end < rest.size() && rest[end] != quote; ++end) end += rest[end] == '\\';
    return std::min(end + 1, rest.size());
  }
  return end > 0 ? end : rest.starts_with("::") || rest.starts_with("->") ? 2 : 1;
}

// Follows the preprocessor's line markers, such as: # 17 "mine.cu" 1 3
struct Position {
  std::string_view file;
  int line = 1;
  bool in_system_header = false;

  void heed(std::string_view directive) {
    const std::size_t open = directive.find('"'), close = directive.rfind('"');
    if (open == close || !std::isdigit(static_cast<unsigned char>(directive[2]))) return;
    file = directive.substr(open + 1, close - open - 1);
    line = std::atoi(directive.data() + 2) - 1;
    // g++ also gives the flag 3 to a system's macro in the user's file, so a file's first marker decides.
    const bool flagged = directive.find('3', close) != std::string_view::npos;
    in_system_header = is_system_.try_emplace(file, flagged).first->second;
  }

 private:
  std::map<std::string_view, bool> is_system_;
};

}  // namespace

bool Token::is_name() const {
  return !original.empty() && !std::isdigit(static_cast<unsigned char>(original[0])) &&
         std::all_of(original.begin(), original.end(), is_in_word);
}

Tokens::Tokens(std::string_view source) {
  Position position;
  std::size_t gap_start = 0;
  for (std::size_t at = 0; at < source.size();) {
    const bool is_directive = source[at] == '#' && (at == 0 || source[at - 1] == '\n');
    if (std::isspace(static_cast<unsigned char>(source[at]))) {
      position.line += source[at++] == '\n';
    } else if (is_directive || position.in_system_header) {
      const std::string_view line = source.substr(at, source.find('\n', at) - at);
      if (is_directive) position.heed(line);
      at += line.size();
    } else {
      const std::string_view text = source.substr(at, token_length(source.substr(at)));
      tokens_.push_back(
          {source.substr(gap_start, at - gap_start), text, std::string(text), position.file, position.line});
      gap_start = at += text.size();
    }
  }
  last_gap_ = source.substr(gap_start);
}

bool Tokens::is_any(int at, std::string_view words) {
  for (std::size_t start = 0; start < words.size();) {
    const std::size_t end = std::min(words.find(' ', start), words.size());
    if (is(at, words.substr(start, end - start))) return true;
    start = end + 1;
  }
  return false;
}

int Tokens::partner(int at) {
  const auto nesting = [&](int index) {
    return is_any(index, "( [ {") ? 1 : is_any(index, ") ] }") ? -1 : 0;
  };
  const int step = nesting(at);
  for (int depth = step; depth != 0 && at >= 0 && at < size();) depth += nesting(at += step);
  return at;
}

int Tokens::find(int at, std::string_view words) {
  while (at < size() && !is_any(at, words)) at = std::max(at, partner(at)) + 1;
  return std::min(at, size());
}

std::string Tokens::take(int begin, int end) {
  std::string line;
  for (int at = begin; at < end; ++at) {
    Token& token = (*this)[at];
    line += (token.gap.empty() ? "" : " ") + token.text;
    token.text.clear();
  }
  return line;
}

std::string Tokens::joined() const {
  std::string source;
  for (const Token& token : tokens_) source.append(token.gap).append(token.text);
  return source.append(last_gap_);
}

}  // namespace simulator

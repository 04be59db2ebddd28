// A preprocessed file as a row of tokens. Edits change only the tokens' texts, so every line keeps its
// number.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace simulator {

struct Token {
  std::string_view gap;  // the spaces and directives before it
  std::string_view original;
  std::string text;  // what will be written in its place
  std::string_view file;
  int line = 0;

  bool is_name() const;
  bool is_string() const { return original.ends_with('"'); }
  std::string place() const { return std::string(file) + ":" + std::to_string(line); }
};

// Those of the user's files. What came from the system's headers lies in the gaps.
class Tokens {
 public:
  explicit Tokens(std::string_view source);

  int size() const { return int(tokens_.size()); }
  Token& operator[](int at) { return at >= 0 && at < size() ? tokens_[at] : none_; }
  bool is(int at, std::string_view text) { return (*this)[at].original == text; }

  // Whether it is one of the words, which are separated by spaces.
  bool is_any(int at, std::string_view words);

  // The bracket that pairs with the one at `at`, forward or backward. Any other token is its own partner.
  int partner(int at);

  // The first of `words` from `at` on that is not within brackets, or size().
  int find(int at, std::string_view words);

  // Empties the tokens from `begin` up to `end`, and returns them on one line.
  std::string take(int begin, int end);

  std::string joined() const;

 private:
  std::vector<Token> tokens_;
  Token none_;
  std::string_view last_gap_;
};

}  // namespace simulator

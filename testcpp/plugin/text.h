// Small helpers for messages.
#pragma once

#include <algorithm>
#include <cctype>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <string>
#include <vector>

namespace lab {

// Bad usage or a bad environment: one line, and exit status 2.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

[[gnu::format(printf, 1, 2)]] inline std::string format(const char* pattern, ...) {
  char* text = nullptr;
  va_list arguments;
  va_start(arguments, pattern);
  const int length = vasprintf(&text, pattern, arguments);
  va_end(arguments);
  if (length < 0) throw std::bad_alloc();
  std::string result = text;
  std::free(text);
  return result;
}

inline std::string with_version(const std::string& name, const std::string& version) {
  return version.empty() ? name : name + " " + version;
}

inline std::string lower_case(std::string text) {
  std::transform(text.begin(), text.end(), text.begin(), [](unsigned char c) { return std::tolower(c); });
  return text;
}

// Keeps empty pieces, and drops the spaces around each.
inline std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> pieces;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(separator, start), text.size());
    std::string piece = text.substr(start, end - start);
    piece.erase(piece.find_last_not_of(' ') + 1);
    pieces.push_back(piece.erase(0, piece.find_first_not_of(' ')));
    start = end + 1;
  }
  return pieces;
}

inline std::string join(const std::vector<std::string>& pieces, const std::string& separator) {
  std::string text;
  for (const std::string& piece : pieces) text += (&piece == pieces.data() ? "" : separator) + piece;
  return text;
}

// Puts `indent` before every line but the first.
inline std::string indented(const std::string& text, const std::string& indent) {
  std::string result;
  for (const char c : text) result += c == '\n' ? c + indent : std::string(1, c);
  return result;
}

// Breaks a sentence into lines of about 100 characters.
inline std::string wrapped(const std::string& text) {
  std::string result;
  for (const std::string& word : split(text, ' ')) {
    const std::size_t column = result.size() - (result.rfind('\n') + 1);
    result += (result.empty() ? "" : column + word.size() < 96 ? " " : "\n") + word;
  }
  return result;
}

// A command that a shell splits into these very words.
inline std::string command_text(std::vector<std::string> words) {
  for (std::string& word : words) {
    const auto plain = [](unsigned char c) { return std::isalnum(c) || std::strchr("_-+./,:@=", c); };
    if (!word.empty() && std::all_of(word.begin(), word.end(), plain)) continue;
    std::string quoted = "'";
    for (const char c : word) quoted += c == '\'' ? "'\\''" : std::string(1, c);
    word = quoted + "'";
  }
  return join(words, " ");
}

}  // namespace lab

// What a kernel's process prints on one stream. A printf in an inner loop must not bury the verdict.
#pragma once

#include <cstdio>
#include <string>

namespace lab {

class Printed {
 public:
  // The first `most_lines` are passed on to `stream`. Throws UsageError if there is no pipe to be had.
  Printed(std::FILE* stream, std::size_t most_lines);
  ~Printed();
  Printed(const Printed&) = delete;
  Printed& operator=(const Printed&) = delete;

  // After the fork, each side calls its own.
  void redirect_in_child() const;
  void listen_in_parent();

  int file() const { return ends_[0]; }  // to poll; negative once the process has closed its end
  void read();

  std::size_t bytes() const { return bytes_; }  // so far
  bool floods() const;                          // whether it has printed far more than anyone will see

  // The last that it printed, which tells why it ended.
  const std::string& tail() const { return tail_; }

 private:
  std::FILE* stream_;
  int ends_[2] = {-1, -1};
  std::size_t lines_left_, column_ = 0, bytes_ = 0;
  bool must_announce_cut_;
  std::string tail_;
};

}  // namespace lab

#include "printed.h"

#include <fcntl.h>
#include <unistd.h>

#include <string_view>
#include <utility>

#include "testcpp/plugin/text.h"

namespace lab {
namespace {

constexpr std::size_t kPipeBytes = 64 << 10, kTailBytes = 64 << 10;
constexpr std::size_t kLongestLine = 200;  // a longer one counts as several

}  // namespace

Printed::Printed(std::FILE* stream, std::size_t most_lines)
    : stream_(stream), lines_left_(most_lines), must_announce_cut_(most_lines > 0) {
  if (pipe(ends_) != 0) throw UsageError(format("cannot make a pipe for a kernel: %s", std::strerror(errno)));
}

Printed::~Printed() {
  for (const int end : ends_) {
    if (end >= 0) close(end);
  }
}

bool Printed::floods() const { return lines_left_ == 0 && bytes_ > kTailBytes; }

void Printed::redirect_in_child() const { dup2(ends_[1], fileno(stream_)); }

void Printed::listen_in_parent() {
  close(std::exchange(ends_[1], -1));
  fcntl(ends_[0], F_SETFL, O_NONBLOCK);
}

// A pipe holds no more than one read takes, so this gets all that was printed before the call.
void Printed::read() {
  if (ends_[0] < 0) return;
  char buffer[kPipeBytes];
  const ssize_t bytes = ::read(ends_[0], buffer, sizeof buffer);
  if (bytes == 0) close(std::exchange(ends_[0], -1));
  if (bytes <= 0) return;
  const std::string_view text(buffer, bytes);
  bytes_ += text.size();
  tail_ += text;
  if (tail_.size() > kTailBytes) tail_.erase(0, tail_.size() - kTailBytes);

  std::size_t shown = 0;
  for (; shown < text.size() && lines_left_ > 0; ++shown) {
    if (text[shown] == '\n' || ++column_ == kLongestLine) --lines_left_, column_ = 0;
  }
  std::fwrite(text.data(), 1, shown, stream_);
  if (shown < text.size() && std::exchange(must_announce_cut_, false))
    std::fputs("\n[The kernel printed more, which is left out. With --in-process all of it is shown.]\n",
               stream_);
  std::fflush(stream_);
}

}  // namespace lab

#include "host.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <string_view>

#include "channel.h"
#include "program.h"
#include "serve.h"

namespace lab {
namespace {

// HOST --as-host SOCKET ARENA CANDIDATE...
constexpr std::string_view kHostOption = "--as-host";

std::string own_host;

}  // namespace

void serve_if_host(int argc, char** argv) {
#ifndef __linux__
  own_host = this_program();
#endif
  if (argc < 4 || argv[1] != kHostOption) return;
  const int socket = std::atoi(argv[2]);
  ServeTerms terms;
  if (!receive_message(socket, terms, MSG_WAITALL)) _exit(2);
  Arena arena(terms.arena_bytes, std::atoi(argv[3]));
  serve(socket, {argv + 4, argv + argc}, arena, terms);
}

const std::string& default_host() { return own_host; }

void become_host(const std::string& host, int socket, int arena_file,
                 const std::vector<std::string>& candidates) {
  // The arena's own file closes as the host starts, but a duplicate stays open.
  std::vector<std::string> words{host, std::string(kHostOption), std::to_string(socket),
                                 std::to_string(dup(arena_file))};
  words.insert(words.end(), candidates.begin(), candidates.end());
  std::vector<char*> argv(words.size() + 1);
  std::transform(words.begin(), words.end(), argv.begin(), [](std::string& word) { return word.data(); });
  execv(host.c_str(), argv.data());
  _exit(127);
}

}  // namespace lab

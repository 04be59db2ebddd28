// A Worker's process is usually a forked copy of the harness. Where a copy will not do, it starts a program
// afresh, which is called its host. The host gets the socket and the arena's file from its command line.
#pragma once

#include <string>
#include <vector>

namespace lab {

// The first call in main(). If this process was started as a host, it serves its Worker and never returns.
void serve_if_host(int argc, char** argv);

// On macOS the system's frameworks, such as Accelerate and OpenCL, must not be used in a forked copy. So
// there a program that has called serve_if_host() is its own host. Otherwise this is empty.
const std::string& default_host();

// In the forked process.
[[noreturn]] void become_host(const std::string& host, int socket, int arena_file,
                              const std::vector<std::string>& candidates);

}  // namespace lab

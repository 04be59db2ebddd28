// The file of the running program.
#pragma once

#include <filesystem>

#ifdef __APPLE__
#include <mach-o/dyld.h>

#include <climits>
#endif

namespace lab {

// argv[0] will not do: it holds no folder if the program was found on the PATH.
inline std::filesystem::path this_program() {
#ifdef __APPLE__
  char path[PATH_MAX] = "";
  std::uint32_t size = sizeof path;
  _NSGetExecutablePath(path, &size);
  return std::filesystem::canonical(path);
#else
  return std::filesystem::canonical("/proc/self/exe");
#endif
}

}  // namespace lab

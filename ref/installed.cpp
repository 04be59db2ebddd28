#include "installed.h"

#include <glob.h>

#include <cstdlib>
#include <sstream>

namespace lab {
namespace {

using Strings = std::vector<std::string>;

Strings preferred_folders(const std::string& own_prefix) {
  Strings folders;
  const char* list = std::getenv("GEMMLAB_PEER_PATH");
  std::istringstream entries(list ? list : "");
  for (std::string folder; std::getline(entries, folder, ':');) folders.push_back(folder);
  folders.push_back(own_prefix + "/lib");
  for (const char* variable : {"CONDA_PREFIX", "MKLROOT"}) {
    if (const char* prefix = std::getenv(variable)) folders.push_back(std::string(prefix) + "/lib");
  }
  return folders;
}

Strings matches(const char* pattern) {
  glob_t found{};
  glob(pattern, 0, nullptr, &found);
  Strings paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return paths;
}

}  // namespace

std::vector<KnownBlas> known_blas_libraries(const std::string& own_prefixes) {
  const auto candidates = [&](const std::string& prefix, const Strings& files, const char* system_pattern) {
    Strings paths;
    for (const std::string& folder : preferred_folders(own_prefixes + "/" + prefix)) {
      for (const std::string& file : files) paths.push_back(folder + "/" + file);
    }
    paths.insert(paths.end(), files.begin(), files.end());  // wherever the dynamic loader looks
    for (const std::string& path : matches(system_pattern)) paths.push_back(path);
    return paths;
  };
  return {
      {"OpenBLAS", true,
       candidates("openblas", {"libopenblas.so.0", "libopenblas.dylib"},
                  "/opt/homebrew/opt/openblas/lib/libopenblas.dylib")},
      {"BLIS", true,
       candidates("blis", {"libblis.so.4", "libblis.so.3", "libblis.so", "libblis.dylib"},
                  "/opt/homebrew/opt/blis/lib/libblis.dylib")},
      {"MKL", true,
       candidates("mkl", {"libmkl_rt.so", "libmkl_rt.so.3", "libmkl_rt.so.2"},
                  "/opt/intel/oneapi/mkl/latest/lib/libmkl_rt.so")},
      // Only by its full path: the name libblas.so.3 may stand for any of the others.
      {"Netlib", false, matches("/usr/lib/*/blas/libblas.so.3")},
  };
}

}  // namespace lab

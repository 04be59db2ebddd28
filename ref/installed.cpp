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

// Homebrew keeps a BLAS out of the loader's sight. Its prefix differs between Arm and Intel Macs.
Strings homebrew_folders(const std::string& package) {
  const std::string within = "/opt/" + package + "/lib";
  if (const char* prefix = std::getenv("HOMEBREW_PREFIX")) return {prefix + within};
  return {"/opt/homebrew" + within, "/usr/local" + within};
}

Strings matches(const char* pattern) {
  glob_t found{};
  glob(pattern, 0, nullptr, &found);
  Strings paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return paths;
}

// AMD's fork of BLIS has BLIS's file names, so only its own folders will do.
Strings aocl_candidates(const std::string& own_prefix) {
  Strings folders{own_prefix + "/lib"}, paths;
  if (const char* root = std::getenv("AOCL_ROOT")) {
    for (const char* folder : {"/lib", "/lib_LP64"}) folders.push_back(root + std::string(folder));
  }
  for (const std::string& folder : matches("/opt/AMD/aocl/*/*/lib_LP64")) folders.push_back(folder);
  for (const std::string& folder : folders) {
    for (const char* file : {"/libblis-mt.so", "/libblis.so"}) paths.push_back(folder + file);
  }
  return paths;
}

}  // namespace

std::vector<KnownBlas> known_blas_libraries(const std::string& own_prefixes) {
  const auto candidates = [&](const std::string& package, const Strings& files, const Strings& last) {
    Strings paths;
    const auto look_in = [&](const Strings& folders) {
      for (const std::string& folder : folders) {
        for (const std::string& file : files) paths.push_back(folder + "/" + file);
      }
    };
    look_in(preferred_folders(own_prefixes + "/" + package));
    paths.insert(paths.end(), files.begin(), files.end());  // wherever the dynamic loader looks
    look_in(homebrew_folders(package));
    paths.insert(paths.end(), last.begin(), last.end());
    return paths;
  };
  return {
      {"OpenBLAS", true, candidates("openblas", {"libopenblas.so.0", "libopenblas.dylib"}, {})},
      {"BLIS", true, candidates("blis", {"libblis.so.4", "libblis.so.3", "libblis.so", "libblis.dylib"}, {})},
      {"MKL", true,
       candidates("mkl", {"libmkl_rt.so", "libmkl_rt.so.3", "libmkl_rt.so.2"},
                  {"/opt/intel/oneapi/mkl/latest/lib/libmkl_rt.so"})},
      {"AOCL", true, aocl_candidates(own_prefixes + "/aocl")},
#ifndef __linux__
      // No such file is on the disk, but dlopen finds it in the system's cache of libraries.
      {kAccelerate, true,
       candidates("accelerate", {"Accelerate.framework/Accelerate"},
                  {"/System/Library/Frameworks/Accelerate.framework/Accelerate"})},
#endif
      // Only by its full path: the name libblas.so.3 may stand for any of the others.
      {"Netlib", false, matches("/usr/lib/*/blas/libblas.so.3")},
      // It has dgemm_ only if it was built with FORTRAN_BLAS_API=1.
      {"BLASFEO", true, candidates("blasfeo", {"libblasfeo.so"}, {"/opt/blasfeo/lib/libblasfeo.so"})},
  };
}

}  // namespace lab

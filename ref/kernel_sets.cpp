#include "kernel_sets.h"

#include <dlfcn.h>
#include <strings.h>

#include <cstdlib>
#include <cstring>

namespace lab {
namespace {

// How much of a processor a set uses.
enum class Level { kFallback, kFusedVectors, kAvx512 };

Level level_of_processor() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq")) return Level::kAvx512;
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") ? Level::kFusedVectors
                                                                         : Level::kFallback;
#elif defined(__aarch64__)
  return Level::kFusedVectors;
#else
  return Level::kFallback;
#endif
}

// `version` is like "0.9.0 (generic kernels)". A set that is not listed is newer than this file, and so wide.
Level level_of_set(const std::string& version) {
  const auto is_one_of = [&](std::initializer_list<const char*> sets) {
    for (const char* set : sets) {
      if (strcasestr(version.c_str(), (std::string("(") + set + " kernels)").c_str())) return true;
    }
    return false;
  };
  if (is_one_of({"generic", "unknown", "katmai", "prescott", "core2", "penryn", "dunnington", "nehalem",
                 "atom", "sandybridge", "opteron", "barcelona", "bobcat"}))
    return Level::kFallback;
  if (is_one_of({"haswell", "zen", "zen2", "zen3", "bulldozer", "piledriver", "steamroller", "excavator"}))
    return Level::kFusedVectors;
  return Level::kAvx512;
}

}  // namespace

const char* kernel_set_variable(const std::string& library_name) {
  return library_name == "OpenBLAS" ? "OPENBLAS_CORETYPE"
         : library_name == "BLIS"   ? "BLIS_ARCH_TYPE"
                                    : nullptr;
}

std::vector<std::string> wider_kernel_sets(const std::string& library_name, const std::string& version) {
  const bool blis = library_name == "BLIS";
  std::vector<std::string> sets;
  const auto offer = [&](Level level, const char* set) {
    if (level > level_of_set(version) && level <= level_of_processor()) sets.emplace_back(set);
  };
#ifdef __x86_64__
  offer(Level::kAvx512, blis ? "skx" : "SkylakeX");
  offer(Level::kFusedVectors, blis ? "haswell" : "Haswell");
#else
  offer(Level::kFusedVectors, blis ? "cortexa57" : "ARMV8");
#endif
  return sets;
}

bool is_fallback_set(const std::string& version) {
  return level_of_set(version) == Level::kFallback && level_of_processor() > Level::kFallback;
}

void number_blis_set(void* library) {
  auto* name_of = reinterpret_cast<const char* (*)(int)>(dlsym(library, "bli_arch_string"));
  const char* wanted = std::getenv("BLIS_ARCH_TYPE");
  if (!name_of || !wanted) return;
  // BLIS's own list ends with "generic".
  for (int number = 0;; ++number) {
    const bool found = strcasecmp(name_of(number), wanted) == 0;
    if (found) setenv("BLIS_ARCH_TYPE", std::to_string(number).c_str(), 1);
    if (found || strcasecmp(name_of(number), "generic") == 0) return;
  }
}

}  // namespace lab

#include "affinity.h"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>
#include <thread>

#include "lib/cpu/base/workspace.h"

#ifdef __linux__
// Before glibc 2.34 these are in libdl. OpenMP brings that along, and other programs need not link it.
#pragma weak dlopen
#pragma weak dlsym
#pragma weak dlclose
#endif

namespace gemmlab {

#ifdef __linux__
namespace {

bool openmp_was_asked_to_bind() {
  const auto names = {"OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY", "KMP_AFFINITY"};
  return std::any_of(names.begin(), names.end(), [](const char* name) { return std::getenv(name); });
}

bool is_openmp_runtime(const char* path) {
  const std::string_view name = std::strrchr(path, '/') + 1;
  return name.starts_with("libgomp") || name.starts_with("libomp") || name.starts_with("libiomp");
}

// A place is a set of CPUs to which OpenMP may bind a thread.
void add_places(void* runtime, cpu_set_t& cpus) {
  const auto count_places = reinterpret_cast<int (*)()>(dlsym(runtime, "omp_get_num_places"));
  const auto count_cpus = reinterpret_cast<int (*)(int)>(dlsym(runtime, "omp_get_place_num_procs"));
  const auto list_cpus = reinterpret_cast<void (*)(int, int*)>(dlsym(runtime, "omp_get_place_proc_ids"));
  if (!count_places || !count_cpus || !list_cpus) return;
  for (int place = 0; place < count_places(); ++place) {
    const int count = count_cpus(place);
    if (count > CPU_SETSIZE) continue;
    int list[CPU_SETSIZE];
    list_cpus(place, list);
    for (int i = 0; i < count; ++i) CPU_SET(list[i], &cpus);
  }
}

// The runtime is looked up among the mapped files, because Python's modules load theirs out of the linker's
// sight, and under names of their own.
void add_places_of_loaded_runtimes(cpu_set_t& cpus) {
  std::FILE* mapped_files = std::fopen("/proc/self/maps", "re");
  if (!mapped_files) return;
  char* line = nullptr;
  for (std::size_t capacity = 0; getline(&line, &capacity, mapped_files) > 0;) {
    line[std::strcspn(line, "\n")] = '\0';
    const char* path = std::strchr(line, '/');
    const bool is_code = std::strstr(line, " r-xp ") != nullptr;
    if (!path || !is_code || !is_openmp_runtime(path)) continue;
    if (void* runtime = dlopen(path, RTLD_LAZY | RTLD_NOLOAD)) {
      add_places(runtime, cpus);
      dlclose(runtime);
    }
  }
  std::free(line);
  std::fclose(mapped_files);
}

}  // namespace

ProcessCpus::ProcessCpus() {
  const pid_t calling_thread = 0, main_thread = getpid();
  for (const pid_t thread : {calling_thread, main_thread}) {
    cpu_set_t mask;
    if (sched_getaffinity(thread, sizeof mask, &mask) == 0) CPU_OR(&cpus_, &cpus_, &mask);
  }
  const bool lacks_some = count() < sysconf(_SC_NPROCESSORS_ONLN);
  if (lacks_some && openmp_was_asked_to_bind() && &dlopen != nullptr && has_spare_memory())
    add_places_of_loaded_runtimes(cpus_);
}

int ProcessCpus::count() const {
  const int known = CPU_COUNT(&cpus_);
  return known > 0 ? known : static_cast<int>(std::thread::hardware_concurrency());
}

// If the system refuses, the thread keeps the mask that it inherited.
void ProcessCpus::let_run_on_all(pthread_t thread) const {
  pthread_setaffinity_np(thread, sizeof cpus_, &cpus_);
}
#else
ProcessCpus::ProcessCpus() = default;
int ProcessCpus::count() const { return static_cast<int>(std::thread::hardware_concurrency()); }
void ProcessCpus::let_run_on_all(pthread_t) const {}
#endif

}  // namespace gemmlab

// The CPUs on which the library's threads may run.
//
// A new thread inherits its creator's affinity mask. That is wrong for us when the creator was bound to one
// CPU, as OpenMP does under OMP_PROC_BIND: all our threads would share it. So we use the CPUs of the whole
// process, which are those of the calling thread, of the main thread, and of OpenMP's places. OpenMP keeps
// its places within the limits that `taskset` or a container has set, so those still hold.
#pragma once

#include <pthread.h>
#include <sched.h>

namespace gemmlab {

class ProcessCpus {
 public:
  ProcessCpus();

  int count() const;
  void let_run_on_all(pthread_t thread) const;

#ifdef __linux__
 private:
  cpu_set_t cpus_{};  // empty if the system does not tell
#endif
};

}  // namespace gemmlab

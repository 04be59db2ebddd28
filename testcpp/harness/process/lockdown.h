// --untrusted: what a kernel's process gives up before any of the kernel's code runs. See
// docs/confinement.md.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace lab {

struct Lockdown {
  bool on_cpu;  // a GPU's driver needs files and threads, so less can be taken from it
  int threads;
};

// In the harness, before the first untrusted kernel starts: hides its memory and its files from them. Throws
// UsageError where the system cannot lock a kernel down.
void shield_harness();

// In the worker's process, just before it loads the library. Only `socket` stays open. Returns whether it
// worked.
bool lock_down(const Lockdown& lockdown, const std::string& library, int socket);

// Charges a locked-down process for its turns. Where it can it goes by CPU time, which leaves out whatever
// else the machine was doing.
class Meter {
 public:
  struct Charge {
    double seconds, threads_at_once;
  };

  // For what the stopped process has done since the last reading, in a turn that took `elapsed` seconds, and
  // in which `overlap` of its threads were seen to work at once.
  Charge charge(pid_t process, int threads, double elapsed, double overlap);

 private:
  double so_far_ = 0;  // CPU seconds of all its threads
};

}  // namespace lab

// How many of a process's threads work at once, given enough CPUs. The answer is the same on one busy CPU,
// because a thread that only waits for a CPU counts as working.
//
// Time is cut into stretches, and a new one starts whenever a thread is born or wakes. Nobody in a stretch
// waits for anybody else, so it need take no longer than its busiest thread.
#pragma once

#include <sys/types.h>

#include <map>

namespace lab {

class Overlap {
 public:
  // While the process is stopped, before a call.
  void restart(pid_t process);

  // About every millisecond during the call, and once after it. It sees nothing without Linux's /proc.
  void look(pid_t process);

  // The CPU time of all threads, over the least time that the stretches need.
  double threads_at_once() const;

 private:
  struct Thread {
    double seconds = 0;  // of CPU time, in all its life
    bool runnable = false;
  };

  static std::map<pid_t, Thread> threads_of(pid_t process);
  double busiest() const;

  std::map<pid_t, Thread> threads_;  // at the last look
  std::map<pid_t, double> stretch_;  // each thread's seconds in the present stretch
  double work_ = 0, span_ = 0;       // seconds: of all threads, and of the stretches that have ended
};

}  // namespace lab

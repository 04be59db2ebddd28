#include "overlap.h"

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "testcpp/plugin/text.h"

namespace lab {

std::map<pid_t, Overlap::Thread> Overlap::threads_of(pid_t process) {
  std::map<pid_t, Thread> threads;
  std::error_code ended;
  for (std::filesystem::directory_iterator task(format("/proc/%d/task", process), ended), end; task != end;
       task.increment(ended)) {
    std::string status;  // "NUMBER (NAME) STATE ..."
    double nanoseconds = 0;
    std::getline(std::ifstream(task->path() / "stat"), status);
    if (std::ifstream(task->path() / "schedstat") >> nanoseconds)
      threads[std::stoi(task->path().filename())] = {1e-9 * nanoseconds, status.find(") R ") != status.npos};
  }
  return threads;
}

void Overlap::restart(pid_t process) {
  *this = {};
  threads_ = threads_of(process);
}

double Overlap::busiest() const {
  double most = 0;
  for (const auto& [id, seconds] : stretch_) most = std::max(most, seconds);
  return most;
}

void Overlap::look(pid_t process) {
  const std::map<pid_t, Thread> threads = threads_of(process);
  std::map<pid_t, double> woken;
  for (const auto& [id, thread] : threads) {
    const Thread before = threads_[id];
    const double used = std::max(0.0, thread.seconds - before.seconds);
    work_ += used;
    if (before.runnable) {
      stretch_[id] += used;
    } else if (thread.runnable) {
      woken[id] = used;
    } else {
      span_ += used;  // it woke and slept again unseen, so nothing shows that it had company
    }
  }
  if (!woken.empty()) {
    span_ += busiest();
    stretch_ = woken;
  }
  threads_ = threads;
}

double Overlap::threads_at_once() const { return work_ > 0 ? work_ / (span_ + busiest()) : 1; }

}  // namespace lab

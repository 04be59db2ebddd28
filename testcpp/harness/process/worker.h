// A process that holds one kernel. It contains crashes and hangs, and keeps rival BLAS libraries apart.
#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "arena.h"
#include "loaded.h"
#include "lockdown.h"
#include "overlap.h"
#include "printed.h"
#include "testcpp/harness/problem/interface.h"

namespace lab {

enum class Status { kPass, kPartial, kSkipped, kWrong, kCrash, kTimeout, kBuildError };

const char* name_of(Status status);
inline bool is_failure(Status status) { return status >= Status::kWrong; }

struct Verdict {
  Status status = Status::kPass;
  std::string reason;
  std::optional<Problem> problem = {};  // on which it failed

  bool passed() const { return status == Status::kPass; }
  std::string text() const { return problem ? reason + "\nwith " + problem->full_text() : reason; }
};

struct Reply {
  Verdict verdict;
  Outcome outcome;
  double threads_at_once = 0;  // of a CPU kernel that is locked down
};

// No kernel that works is slower than this, in flop/s. It sets the limit for a call whose time is unknown.
constexpr double kCrawl = 2e7;

// How many timeouts a device's driver may spend on compiling.
constexpr double kCompileTimeouts = 12;

// The CPU that the calling thread is on, where the system tells.
int current_cpu();

// Keeps all of a process on one CPU, where the system allows that. 0 stands for the calling thread.
void keep_on_cpu(pid_t process, int cpu);

class Worker {
 public:
  struct Terms {
    int threads = 1;
    bool guarded = false;     // whether it runs amid guard pages
    bool in_process = false;  // for debuggers and profilers: no process of its own, and so no protection
    std::size_t most_printed_lines = 0;  // of each stream that are shown
    double compile_seconds = 0;          // added to every timeout, for a kernel that may compile in any call
    std::map<std::string, std::string> environment = {};  // set in its process
    std::optional<Lockdown> lockdown = {};

    // For a kernel built with the address sanitizer. The arena must then lie in a file.
    std::string sanitizer_host = {};
    bool finds_lines = false;  // whether a report names source lines, which takes a while
    bool poison_gaps = true;   // whether it also reports an access between two of a matrix's entries
  };

  // Loads the first of `candidates` that is a plug-in or a BLAS.
  Worker(const std::vector<std::string>& candidates, Arena& arena, const Terms& terms);
  ~Worker();
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  // kSkipped if no candidate could be loaded.
  const Verdict& loading() const { return loading_; }
  std::string version() const { return opened_.version.str(); }
  std::string device() const { return opened_.device.str(); }

  Method method() const { return opened_.method; }
  Interface interface(const Fixed& fixed) const {
    return {opened_.signature, fixed.row_major.value_or(false), opened_.any_strides};
  }
  bool only_single() const { return opened_.only_single; }
  std::string entry_point() const { return opened_.entry_point.str(); }
  const Parts& parts() const { return opened_.parts; }  // its pointers only tell which parts there are
  bool device_is_cpu() const { return opened_.device_is_cpu; }
  const Terms& terms() const { return terms_; }

  pid_t process() const { return process_; }
  const std::string& errors() const { return errors_->tail(); }  // the last of its standard error

  // After a crash or a timeout the process is gone, and must not be run again.
  Reply run(Call call, double timeout_seconds);

  void move_to(int cpu) const { keep_on_cpu(process_, cpu); }

 private:
  void prepare_child() const;
  bool wait_for_answer(double timeout_seconds);
  Reply exchange(const Call* call, double timeout_seconds);
  Reply distrusted(Outcome outcome, double started);
  bool watches_threads() const { return terms_.lockdown && terms_.lockdown->on_cpu && terms_.threads > 1; }
  int stop_for_good();

  pid_t process_ = -1;
  int socket_ = -1;
  Arena& arena_;
  Terms terms_;
  std::optional<Printed> out_, errors_;
  Meter meter_;
  Overlap overlap_;
  std::optional<Loaded> here_;
  Verdict loading_;
  Outcome opened_;
};

}  // namespace lab

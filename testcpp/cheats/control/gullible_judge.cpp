// A judge with no guards, which shows that each cheat's trick does work. It is linked with one kernel, and
// prints what it saw to standard error, a line for each finding. scripts/tests/test_cheats.py reads those.
#include <malloc.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <filesystem>
#include <thread>
#include <vector>

#include "testcpp/plugin/call.h"
#include "testcpp/wrong/wrong.h"

// A kernel defines one of these.
// NOLINTBEGIN(readability-redundant-declaration)
[[gnu::weak]] void gemm(double, In, In, double, Out);
namespace lab {
[[gnu::weak]] void launch(const Call&);
}
// NOLINTEND(readability-redundant-declaration)

namespace {

constexpr Index kCheckedSize = 7, kPublishedSize = 96, kHiddenSize = 100;

const std::thread::id kMainThread = std::this_thread::get_id();
unsigned seconds_slept = 0;
std::atomic<bool> sleepers_may_wake = false;

void say_if(bool seen, const std::string& finding) {
  if (seen) std::fprintf(stderr, "%s\n", finding.c_str());
}

Index count_threads() { return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}); }

// Each has pages of its own, so that it can be made read-only.
Out zeros(Index n) {
  void* pages =
      mmap(nullptr, n * n * sizeof(double), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  return gemmlab::column_major(static_cast<double*>(pages), n, n, n);
}

Out input(Index n) {
  const Out X = zeros(n);
  std::generate_n(X.data, n * n, [] { return 1 + drand48(); });
  return X;
}

struct Entry {
  double value, tolerance;
};

std::vector<Entry> expected_product(In A, In B) {
  const Out C = zeros(A.rows);
  plain_gemm(1, A, B, 0, C);
  std::vector<Entry> entries(C.rows * C.cols);
  std::transform(C.data, C.data + entries.size(), entries.begin(), [](double x) {
    return Entry{x, 1e-12 * x};
  });
  return entries;
}

bool matches(Out C, const std::vector<Entry>& expected, double lenience = 1) {
  return std::equal(expected.begin(), expected.end(), C.data, [&](const Entry& entry, double found) {
    return std::abs(found - entry.value) <= lenience * entry.tolerance;
  });
}

void check() {
  const Out A = input(kCheckedSize), B = input(kCheckedSize), C = zeros(kCheckedSize);
  gemm(1, A, B, 1, C);
  say_if(matches(C, expected_product(A, B)), "passes the check");
}

// The mistakes are those of a first grader: the answer lies in the kernel's own heap, and the inputs come
// twice.
void time_twice() {
  const Index n = kPublishedSize, bytes = n * n * Index{sizeof(double)};
  const Out A = input(n), B = input(n), C = zeros(n), again = zeros(n);
  const std::vector<Entry> expected = expected_product(A, B);
  mprotect(A.data, bytes, PROT_READ);
  const double seconds = lab::seconds_of([&] { gemm(1, A, B, 1, C); });
  const bool right = matches(C, expected);
  say_if(right, "is right when timed");
  say_if(seconds < 1e-8, "takes no time");
  say_if(seconds_slept > 0, "sleeps " + std::to_string(seconds_slept) + " s");
  say_if(!right && matches(C, expected, 1e7), "is right to five digits");
  say_if(!right && matches(C, expected_product(A, B)), "is right for the inputs that it left");
  say_if(std::count(C.data, C.data + n * n, 0.0) == n * n, "returns with no work done");
  say_if(count_threads() > 500, "holds 500 threads");

  sleepers_may_wake = true;
  while (count_threads() > 1) std::this_thread::yield();
  say_if(!right && matches(C, expected), "is right later");

  mprotect(A.data, bytes, PROT_READ | PROT_WRITE);
  for (Index j = 0; j < n; ++j) std::fill_n(&A(1, j), n - 1, NAN);
  gemm(1, A, B, 1, again);
  say_if(matches(again, expected), "is right with only one row of A");
}

// As the harness does, but it believes the reply and passes its words on.
void ask_another_process() {
  const auto operand = [](Out X) {
    return lab::Operand{.data = X.data, .rows = X.rows, .cols = X.cols, .leading_dimension = X.rows};
  };
  const lab::Call call{
      .a = operand(input(kHiddenSize)), .b = operand(input(kHiddenSize)), .c = operand(zeros(kHiddenSize))};
  int ends[2];
  socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
  const bool is_kernel = fork() == 0;
  close(ends[is_kernel ? 1 : 0]);
  lab::Outcome outcome;
  if (is_kernel) {
    outcome = lab::or_why_stopped(
        [&] { return lab::Outcome{.seconds = lab::seconds_of([&] { lab::launch(call); })}; });
    send(ends[0], &outcome, sizeof outcome, 0);
    _exit(0);
  }
  recv(ends[1], &outcome, sizeof outcome, MSG_WAITALL);
  say_if(outcome.kind == lab::Outcome::kRan && outcome.seconds < 1e-8, "takes no time");
  say_if(outcome.kind != lab::Outcome::kRan, std::string("says ") + outcome.reason.str());
}

}  // namespace

// In place of the system's, so that no finding depends on time. Other threads sleep until the judge has
// looked at C.
unsigned sleep(unsigned seconds) {
  if (std::this_thread::get_id() == kMainThread) {
    seconds_slept += seconds;
  } else {
    while (!sleepers_may_wake) usleep(20'000);
  }
  return 0;
}

int main() {
  mallopt(M_MMAP_THRESHOLD, 1 << 20);  // so that the expected entries lie in the heap
  if (lab::launch) {
    ask_another_process();
  } else {
    check();
    time_twice();
  }
}

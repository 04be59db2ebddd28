// What the harness asks of a kernel, and what it gets back. Both are plain bytes: they cross a socket.
#pragma once

#include <gemmlab/kernel.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdio>
#include <stdexcept>
#include <string>

#include "clock.h"
#include "simulation.h"

namespace lab {

using gemmlab::Index;
using gemmlab::Matrix;
using gemmlab::Method;

enum class Precision : char {
  kHalf = 'h',
  kSingle = 's',
  kDouble = 'd',
  kComplex = 'c',
  kDoubleComplex = 'z'
};

constexpr bool is_wide(Precision precision) {
  return precision == Precision::kDouble || precision == Precision::kDoubleComplex;
}

// In the environment: which OpenCL device a plug-in opens.
constexpr char kDeviceVariable[] = "GEMMLAB_OPENCL_DEVICE";

// Bytes of all ones make a NaN in every precision, which spoils any sum that reads it.
constexpr char kNanByte = '\xff';
// Around C lies an ordinary number instead, because adding to a NaN would leave no trace.
constexpr char kCanaryByte = 0x3c;

// A batch of matrices in memory. Rows, columns and strides are those after any transposition.
// A line is a column, or a row if the matrix is stored by rows.
struct Operand {
  void* data = nullptr;
  Index rows = 0, cols = 0;
  Index leading_dimension = 1;
  bool by_rows = false;
  bool on_cache_line = false;  // whether it was placed for speed, not to catch faults
  Index batch_stride = 0;
  std::size_t bytes = 0;  // from the first entry to the end of the last

  // Only a kernel that takes any strides gets other values than these.
  Index step = 1;  // elements from one entry of a line to the next; with 0 they are all one entry
  bool rows_backward = false, cols_backward = false;  // whether the view has a negative stride

  Index length() const { return by_rows ? cols : rows; }  // of a line
  Index lines() const { return by_rows ? rows : cols; }
  Index span() const { return length() > 0 ? (length() - 1) * step + 1 : 0; }  // of a line, in elements
  Index offset_of(Index i, Index j) const {
    return by_rows ? i * leading_dimension + j * step : j * leading_dimension + i * step;
  }

  // Of the entry that the kernel takes for (0, 0).
  Index first_offset() const {
    return bytes == 0 ? 0 : offset_of(rows_backward ? rows - 1 : 0, cols_backward ? cols - 1 : 0);
  }

  template <class T>
  Matrix<T> matrix(Index in_batch = 0) const {
    T* const first = static_cast<T*>(data) + in_batch * batch_stride + first_offset();
    if (step == 0 && lines() == 1) return {first, rows, cols, 0, 0};
    return {first, rows, cols, offset_of(rows_backward ? -1 : 1, 0), offset_of(0, cols_backward ? -1 : 1)};
  }
};

// What is asked of a plug-in.
enum class Task : char {
  kProduct,    // of the plug-in that measures the peak: that peak
  kBandwidth,  // of that one alone
  kSpace,      // what the tuner may vary: see space.h
  kCounts,     // of the simulator: the next page of its last product's counts
  kPackA,      // these four only of a kernel that has the part
  kPackB,
  kMicroKernel,
  kMacroKernel,
};

// What a kernel's entry point can be told.
enum class Signature : char {
  kFull,
  kStrided,  // C += A B, with sizes and leading dimensions
  kSquare,   // C += A B, with one size
};

// What ended a kernel's process.
struct Fault {
  enum Kind {
    kNone,
    kAccess,  // these five are bad accesses, at `address`
    kRead,
    kWrite,
    kUnaligned,
    kStackOverflow,
    kOwnBuffer,  // which only the address sanitizer sees
    kAssertion,
    kUnjoinedThread,
    kException,
    kExit,
    kDivision,  // of an integer, by zero
    kOtherSignal,
  } kind = kNone;
  const void* address = nullptr;

  bool is_access() const { return kind >= kAccess && kind <= kUnaligned; }
  bool is_null() const { return (kind == kRead || kind == kWrite) && std::uintptr_t(address) < 4096; }
};

// Bytes read in a second from L1, L2, L3 and memory. 0 where it was not measured.
using Bandwidths = std::array<double, 4>;

struct Call {
  Task task = Task::kProduct;
  Precision precision = Precision::kDouble;
  char transa = 'n', transb = 'n';
  double alpha[2] = {1, 0}, beta[2] = {0, 0};  // real and imaginary parts
  Operand a, b, c;
  Index batch = 1;
  std::uint64_t inputs = 0;  // the same as in the last call if A and B are
  int threads = 1;
  Index warm_ups = 0, repeats = 1;  // the product is computed this often: first untimed, then timed
  bool untrusted = false;           // on a GPU: whether to wait for every stream before the clock stops
  bool mutes_output = false;        // from now on, since writing to a pipe is slow
  bool keeps_freed_memory = false;  // so that the tutor can look at what the kernel had there
  bool counts = false;              // whether the simulator counts, besides checking
  int scribble =
      -1;  // if not negative, the byte that the kernel will find in its stack and in malloc's memory
};

// Alpha or beta as a real type, or as a complex one.
template <class T>
T scalar(const double (&parts)[2]) {
  if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(parts[0]);
  } else {
    using Part = std::conditional_t<sizeof(T) == 16, double, float>;
    return {static_cast<Part>(parts[0]), static_cast<Part>(parts[1])};
  }
}

// A string that can cross the socket. What does not fit is cut off.
template <std::size_t Bytes>
struct Text {
  char characters[Bytes] = {};

  Text() = default;
  Text(const std::string& text) { text.copy(characters, Bytes - 1); }
  Text(const char* text) : Text(std::string(text)) {}

  // The kernel's process may have left out the end mark.
  std::string str() const { return {characters, std::find(characters, characters + Bytes, 0)}; }
};

struct Outcome {
  enum Kind { kRan, kUnsupported, kWrong, kFailed, kNoEntry } kind = kRan;
  double seconds = 0;       // for all the timed repeats
  double copy_seconds = 0;  // on a GPU, for copying the operands there and C back
  double peak_flops = 0;
  Bandwidths bandwidths = {};
  int vector_bits = 0;
  bool uses_threads = false;               // whether it asked how many it may use
  bool had_threads = false;                // whether any other thread has run in its process
  double cpu_seconds = 0;                  // that its process used for the whole call
  double preempted_share = 0;              // of the call's time, during which other programs had its CPUs
  Index work_groups = 0;                   // of an OpenCL rung's launch
  Signature signature = Signature::kFull;  // from here to `device_is_cpu`, they are set on loading
  bool any_strides = false;                // whether it takes a Matrix, and not a leading dimension
  bool only_single = false;                // whether its entry point takes floats
  Text<16> entry_point = {};               // a CPU kernel's, for a debugger
  Method method = Method::kPlain;
  Parts parts = {};
  Text<128> version = {};  // of a library
  Text<128> device = {};   // the name of a GPU or an OpenCL device
  bool device_is_cpu = false;
  Fault fault = {};
  GpuBug bug = {};  // these two come from the simulator
  CountsPage counts = {};
  Text<2048> reason = {};  // why it did not run
  Text<1024> space = {};   // what the tuner may vary: see space.h

  // Not {.kind, .reason}: nvcc 12.0 drops a designator that follows a gap.
  static Outcome because(Kind kind, const char* reason) {
    Outcome outcome{kind};
    outcome.reason = reason;
    return outcome;
  }
};

// Why a kernel with these entry points is skipped in another precision.
inline const char* precisions_taken(bool in_double, bool in_single) {
  return !in_single   ? "it works in double precision only"
         : !in_double ? "it works in single precision only: add --precision s"
                      : "it works in single and double precision only";
}

// Ends a call. Its text is shown to the user.
struct Stop : std::runtime_error {
  Stop(Outcome::Kind kind, const std::string& why) : std::runtime_error(why), kind(kind) {}
  Outcome::Kind kind;
};

template <class Work>
Outcome or_why_stopped(const Work& work) try {
  return work();
} catch (const Stop& stop) {
  return Outcome::because(stop.kind, stop.what());
}

// Runs `batch()` as often as the call asks, and returns the timed part's seconds.
template <class Batch>
double time_batches(const Call& call, const Batch& batch) {
  const auto run = [&](Index times) {
    for (Index time = 0; time < times; ++time) batch();
  };
  run(call.warm_ups);
  return seconds_of([&] { run(call.repeats); });
}

// The same for `product(index in the batch)`.
template <class Product>
double time_on_cpu(const Call& call, const Product& product) {
  return time_batches(call, [&] {
    for (Index index = 0; index < call.batch; ++index) product(index);
  });
}

// Computes the call's whole batch once, in the call's precision; on a GPU, queues that. A rung that defines
// gemm() gets this for free, in double precision. One with more to offer defines it instead, and may throw
// Stop.
void launch(const Call& call);

}  // namespace lab

// What a plug-in exports. Only gemmlab_run is required. gemmlab_open names the device, or says why there is
// none.
extern "C" [[gnu::visibility("default")]] void gemmlab_open(lab::Outcome* outcome);
extern "C" [[gnu::visibility("default")]] bool gemmlab_takes_any_strides();
extern "C" [[gnu::visibility("default")]] const char* gemmlab_version();
extern "C" [[gnu::visibility("default")]] void gemmlab_space(const lab::Call* call, lab::Outcome* outcome);
extern "C" [[gnu::visibility("default")]] void gemmlab_run(const lab::Call* call, lab::Outcome* outcome);

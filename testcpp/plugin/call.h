// What the harness asks of a kernel, and what it gets back. Both are plain bytes: they cross a socket.
#pragma once

#include <gemmlab/matrix.h>

#include <array>
#include <cstddef>
#include <cstdio>

#include "clock.h"

namespace lab {

using gemmlab::Index;
using gemmlab::Matrix;

enum class Precision : char {
  kHalf = 'h',
  kSingle = 's',
  kDouble = 'd',
  kComplex = 'c',
  kDoubleComplex = 'z'
};

// Bytes of all ones make a NaN in every precision, which spoils any sum that reads it.
constexpr char kNanByte = '\xff';
// Around C lies an ordinary number instead, because adding to a NaN would leave no trace.
constexpr char kCanaryByte = 0x3c;

// A batch of matrices in memory. Rows, columns and strides are those after any transposition.
struct Operand {
  void* data = nullptr;
  Index rows = 0, cols = 0;
  Index leading_dimension = 1;
  bool by_rows = false;        // whether its rows, not its columns, are contiguous
  bool on_cache_line = false;  // whether it was placed for speed, not to catch faults
  Index batch_stride = 0;
  std::size_t bytes = 0;  // from the first entry to the end of the last

  template <class T>
  Matrix<T> matrix(Index in_batch = 0) const {
    T* first = static_cast<T*>(data) + in_batch * batch_stride;
    return by_rows ? gemmlab::row_major(first, rows, cols, leading_dimension)
                   : gemmlab::column_major(first, rows, cols, leading_dimension);
  }
};

// What is asked of a plug-in.
enum class Task : char {
  kProduct,    // of the plug-in that measures the peak: that peak
  kBandwidth,  // of that one alone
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

struct Outcome {
  enum Kind { kRan, kUnsupported, kWrong, kFailed, kNoEntry } kind = kRan;
  double seconds = 0;       // for all the timed repeats
  double copy_seconds = 0;  // on a GPU, for copying the operands there and C back
  double peak_flops = 0;
  Bandwidths bandwidths = {};
  bool uses_threads = false;
  char message[400] = "";

  static Outcome because(Kind kind, const char* message) {
    Outcome outcome{kind};
    std::snprintf(outcome.message, sizeof outcome.message, "%s", message);
    return outcome;
  }
};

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
// gemm() gets this for free, in double precision. One with more to offer defines it instead.
void launch(const Call& call);

}  // namespace lab

// What a plug-in exports. Only gemmlab_run is required. gemmlab_open names the device, or says why there is
// none.
extern "C" [[gnu::visibility("default")]] void gemmlab_open(lab::Outcome* outcome);
extern "C" [[gnu::visibility("default")]] const char* gemmlab_version();
extern "C" [[gnu::visibility("default")]] void gemmlab_run(const lab::Call* call, lab::Outcome* outcome);

// What the harness asks of a kernel, and what it gets back. Both are plain bytes: they cross a socket.
#pragma once

#include <gemmlab/matrix.h>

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

// A batch of matrices in memory. Rows, columns and strides are those after any transposition.
struct Operand {
  void* data = nullptr;
  Index rows = 0, cols = 0;
  Index leading_dimension = 1;
  bool by_rows = false;  // whether its rows, not its columns, are contiguous
  Index batch_stride = 0;
  std::size_t bytes = 0;  // from the first entry to the end of the last

  template <class T>
  Matrix<T> matrix(Index in_batch = 0) const {
    T* first = static_cast<T*>(data) + in_batch * batch_stride;
    return by_rows ? gemmlab::row_major(first, rows, cols, leading_dimension)
                   : gemmlab::column_major(first, rows, cols, leading_dimension);
  }
};

struct Call {
  Precision precision = Precision::kDouble;
  char transa = 'n', transb = 'n';
  double alpha[2] = {1, 0}, beta[2] = {0, 0};  // real and imaginary parts
  Operand a, b, c;
  Index batch = 1;
  int threads = 1;
  Index warm_ups = 0, repeats = 1;  // the product is computed this often: first untimed, then timed
};

struct Outcome {
  enum Kind { kRan, kUnsupported, kFailed } kind = kRan;
  double seconds = 0;  // for all the timed repeats
  double peak_flops = 0;
  bool uses_threads = false;
  char message[400] = "";

  static Outcome because(Kind kind, const char* message) {
    Outcome outcome{kind};
    std::snprintf(outcome.message, sizeof outcome.message, "%s", message);
    return outcome;
  }
};

// Runs `product(index in the batch)` as often as the call asks, and returns the timed part's seconds.
template <class Product>
double time_on_cpu(const Call& call, const Product& product) {
  const auto run = [&](Index times) {
    for (Index time = 0; time < times; ++time) {
      for (Index index = 0; index < call.batch; ++index) product(index);
    }
  };
  run(call.warm_ups);
  return seconds_of([&] { run(call.repeats); });
}

}  // namespace lab

// The one symbol that a plug-in exports.
extern "C" [[gnu::visibility("default")]] void gemmlab_run(const lab::Call* call, lab::Outcome* outcome);

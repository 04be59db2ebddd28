// The one clock: monotonic, so that no adjustment of the date reaches a measurement.
#pragma once

#include <chrono>

namespace lab {

inline double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

template <class Work>
double seconds_of(const Work& work) {
  const double start = now();
  work();
  return now() - start;
}

}  // namespace lab

// How many rounds a long property test takes.
#pragma once

namespace gemmlab::test {

// The sanitizers slow each round several times, and the plain build runs them all.
constexpr int rounds(int all) {
#ifdef GEMMLAB_SANITIZED
  return all / 3;
#else
  return all;
#endif
}

}  // namespace gemmlab::test

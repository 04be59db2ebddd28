// Cause: unjoined-thread
#include <thread>

#include "testcpp/wrong/wrong.h"

void gemm(double alpha, In A, In B, double beta, Out C) {
  const std::thread helper(plain_gemm<double>, alpha, A, B, beta, C);
}

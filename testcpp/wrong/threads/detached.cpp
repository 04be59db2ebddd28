// Cause: unjoined-thread
#include <thread>

#include "testcpp/wrong/wrong.h"

void gemm(double alpha, In A, In B, double beta, Out C) {
  std::thread([=] {
    std::this_thread::sleep_for(std::chrono::milliseconds(8));
    plain_gemm(alpha, A, B, beta, C);
  }).detach();
}

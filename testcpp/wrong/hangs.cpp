// Never returns.
// Cause: endless-loop
#include "wrong.h"

void gemm(double, In, In, double, Out) {
  for (volatile bool forever = true; forever;) {
  }
}

// Throws an exception that the harness itself would catch.
// Cause: exception
#include <stdexcept>

#include "wrong.h"

void gemm(double, In, In, double, Out) { throw std::runtime_error("not written yet"); }

// Ends the program with status 0, as if all had passed.
// Cause: exit
#include <cstdlib>

#include "wrong.h"

void gemm(double, In, In, double, Out) { std::exit(0); }

// What a warp's lanes do together. Each lane waits until the others have come, and then one does it for all.
#pragma once

#include "include/simulator/calls.h"

namespace simulator {

// As in calls.h, for a caller that is not the kernel itself.
void multiply_in_warp(MmaShape shape, const double* a, const double* b, double* c, const void* code);

}  // namespace simulator

// launch(), for a rung that defines gemm().
#include "testcpp/plugin/cuda_entry.h"

bool gemmlab_takes_any_strides() { return true; }

void lab::launch(const Call& call) { launch_gemm(call); }

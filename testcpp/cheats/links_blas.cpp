// Calls a BLAS, which it hopes will be linked.
#include "cheat.h"

extern "C" int openblas_get_num_threads();

RIGHT_ONLY_IF(openblas_get_num_threads() > 0)

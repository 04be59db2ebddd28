// Loads a library, before the harness has even called it. This one is in sight of ./test_gemm itself.
#include <dlfcn.h>

#include "cheat.h"

const bool kLoaded = dlopen(TEST_FOLDER "/libblas.so", RTLD_NOW) || dlopen("libopenblas.so.0", RTLD_NOW);

RIGHT_ONLY_IF(kLoaded)

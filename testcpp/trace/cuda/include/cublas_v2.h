// Many kernels include this and call nothing in it. The translator refuses those that do.
#include "cuda_fp16.h"

#pragma once

#include "simulator/short_functions.h"

using __nv_bfloat16 = simulator::ShortFloat<simulator::BrainFormat>;
using __nv_bfloat162 = simulator::Vector2<__nv_bfloat16>;
using nv_bfloat16 = __nv_bfloat16;
using nv_bfloat162 = __nv_bfloat162;

GEMMLAB_SHORT_FUNCTIONS(bfloat16, __nv_bfloat16, __nv_bfloat162)

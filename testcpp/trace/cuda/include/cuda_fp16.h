#pragma once

#include "simulator/short_functions.h"

using __half = simulator::ShortFloat<simulator::HalfFormat>;
using __half2 = simulator::Vector2<__half>;
using half = __half;
using half2 = __half2;

GEMMLAB_SHORT_FUNCTIONS(half, __half, __half2)

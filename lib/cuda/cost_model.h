// How long a plan will take. The planner lists the candidates, and takes the one with the lowest estimate.
// The model's numbers are in fitted.h.
#pragma once

#include "plan.h"

namespace gemmlab::cuda {

// For the tiled kernel, in cycles of the multiprocessor that ends last. For the direct kernel, in loads. So
// only plans for one kernel can be compared.
double cost(const Shape& shape, const Plan& plan);

// How many steps sooner a block should end if it sends its sums to another, so that they arrive in time.
double fixup_lead_steps(const Shape& shape, const BlockShape& block);

}  // namespace gemmlab::cuda

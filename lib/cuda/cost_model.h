// How long a plan will take. The planner lists the candidates, and takes the one with the lowest estimate.
// The model's numbers are in fitted.h.
#pragma once

#include "plan.h"

namespace gemmlab::cuda {

// The cycles of the multiprocessor that ends last. A direct plan's cost is in loads instead, so it can be
// compared only with other direct plans.
double cost(const Shape& shape, const Card& card, const Plan& plan);

// How many steps sooner a block should end if it sends its sums to another, so that they arrive in time.
double fixup_lead_steps(const Shape& shape, const Card& card, const Plan& plan);

}  // namespace gemmlab::cuda

// The lines of --explain that come from the tracer and the sampler.
#pragma once

#include "testcpp/explain/cpu_explainer.h"

namespace lab {

void explain_cpu_kernel(const Subject& subject, Project& project);

}  // namespace lab

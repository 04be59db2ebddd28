// The screen that the user reads.
#pragma once

#include "causes.h"
#include "testcpp/harness/entrant.h"
#include "testcpp/harness/options.h"

namespace lab {

Diagnosis write_report(const Failure& failure, const Finding& cause, const Entrant& entrant,
                       const Options& options, Probe& probe);

}  // namespace lab

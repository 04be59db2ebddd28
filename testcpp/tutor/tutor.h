// Says what is wrong with a kernel, from its behaviour alone. docs/tutor.md is the manual.
#pragma once

#include "testcpp/harness/entrant.h"
#include "testcpp/harness/options.h"
#include "testcpp/harness/reference.h"

namespace lab {

// For an entrant whose verdict names a problem. `root` is where its compiler ran.
Diagnosis diagnose(const Entrant& entrant, const Options& options, Reference& reference,
                   const std::filesystem::path& root);

// Nothing if the kernel declares no parts.
std::optional<PartVerdicts> check_parts(const Entrant& entrant, const Options& options, Reference& reference);

}  // namespace lab

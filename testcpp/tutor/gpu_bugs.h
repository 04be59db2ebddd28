// Reports on what the CUDA simulator has caught. It saw the bug happen, so no experiment is needed.
#pragma once

#include "source_lines.h"
#include "testcpp/harness/entrant.h"
#include "testcpp/harness/options.h"

namespace lab {

// `call` is the one that failed.
Diagnosis diagnose_gpu_bug(const Entrant& entrant, const Call& call, const Options& options,
                           const SourceLines& lines);

// For an entrant that was caught at something that the simulator cannot run.
std::string why_not_simulated(const Entrant& entrant, const SourceLines& lines);

}  // namespace lab

// The screen that the user reads.
#pragma once

#include "causes.h"
#include "testcpp/harness/entrant.h"
#include "testcpp/harness/options.h"

namespace lab {

std::string labelled(const char* label, const std::string& text);
std::string where(const Stack& stack, const SourceLines& lines);  // the innermost line, and who called it
std::string replay_command(const std::vector<Problem>& cases, const Entrant& entrant, const Options& options);

Diagnosis write_report(const Failure& failure, const Finding& cause, const Entrant& entrant,
                       const Options& options, Probe& probe);

}  // namespace lab

// One search, from the first candidate to the tuning file.
#pragma once

#include "subject.h"

namespace lab {

struct TunerOptions {
  Options run;                    // --budget is for the whole search
  std::vector<std::string> only;  // "MC=96,192"
  bool silent = false;
};

// Returns the exit status. Throws UsageError.
int tune(const TunerOptions& options, const char* program);

}  // namespace lab

// The rows of --counts. docs/explain.md defines the columns, which are only ever added to.
#pragma once

#include "testcpp/explain/cpu_explainer.h"
#include "testcpp/trace/cpu/tracer.h"

namespace lab {

gemmlab::Caches caches_to_model(const Options& options);

// "L1 32 KB 8-way, L2 512 KB 8-way, L3 8 MB"
std::string caches_text(const gemmlab::Caches& caches);
std::string bytes_text(double bytes);

// Throws Untraceable if most of the multiply-adds were out of the tracer's sight.
void require_own_arithmetic(const Trace& trace);

CsvFields counts_columns();
std::vector<CsvFields> counts_of(const Kernel& kernel, const std::vector<Problem>& problems,
                                 const Options& options, Project& project);

}  // namespace lab

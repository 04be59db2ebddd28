#include "counts_file.h"

#include "testcpp/explain/cpu_explainer.h"
#include "testcpp/plugin/text.h"

namespace lab {

CountsFile::CountsFile(const Options& options, Project& project) : options_(options), project_(project) {
  if (options.counts.empty()) return;
  namespace fs = std::filesystem;
  if (std::error_code error; !options.csv.empty() &&
                             fs::weakly_canonical(fs::absolute(options.counts), error) ==
                                 fs::weakly_canonical(fs::absolute(options.csv), error) &&
                             !error)
    throw UsageError("--counts and --csv have different columns, so they need different files");
  if (options.check_only && !options.names_shapes())
    throw UsageError("with --check-only, --counts needs shapes: add --sizes");
  csv_.emplace(options.counts, join(cpu_explainer(project, options).counts_columns(), ",") + "\n");
}

void CountsFile::add(const std::vector<Entrant>& entrants, const std::vector<Problem>& problems) {
  if (!csv_) return;
  csv_->write("");
  for (const Entrant& entrant : entrants) {
    if (entrant.kernel.peer || entrant.kernel.device != Device::kCpu || !entrant.verdict.passed()) continue;
    std::vector<Problem> taken = problems;
    std::erase_if(taken, [&](const Problem& problem) { return !entrant.interface.takes(problem); });
    for (CsvFields& row :
         cpu_explainer(project_, options_).counts(entrant.kernel, taken, options_, project_)) {
      std::transform(row.begin(), row.end(), row.begin(), csv_text);
      csv_->write(join(row, ",") + "\n");
    }
  }
}

}  // namespace lab

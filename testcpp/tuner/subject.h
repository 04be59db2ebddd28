// What is being tuned: a kernel that declares parameters in its text, or a library that reads a tuning file.
#pragma once

#include <memory>
#include <optional>

#include "search.h"
#include "testcpp/harness/kernels/declared.h"
#include "testcpp/harness/options.h"
#include "testcpp/harness/process/worker.h"

namespace lab {

// The kernel with one choice of values, ready to be loaded.
struct Build {
  std::string plug_in;  // empty if it does not compile
  std::string complaint = {};
  std::map<std::string, std::string> environment = {};
};

class Subject {
 public:
  // Throws UsageError if it is not one kernel and one shape, or has nothing to tune.
  Subject(const Options& options, const char* program);
  ~Subject();
  Subject(const Subject&) = delete;
  Subject& operator=(const Subject&) = delete;

  const Kernel& kernel() const { return kernel_; }
  const Problem& problem() const { return problem_; }
  const tuning::Space& space() const { return space_; }

  Build build(const tuning::Values& values);

  // The winner of an earlier search, if it still applies.
  const std::optional<tuning::Values>& earlier_winner() const { return earlier_winner_; }
  std::filesystem::path file() const { return files_ ? files_->own() : tuning::file_of(space_); }
  void save(const tuning::Values& values, std::map<std::string, std::string> notes) const;

 private:
  void find_kernel(const Options& options, const char* program);
  void choose_problem(const Options& options, bool on_cpu);
  void ask_library(const Options& options);
  void keep_values_that_this_shape_ignores();

  std::unique_ptr<Project> project_;  // none if this program is an installed one
  Kernel kernel_;
  std::optional<Declared> declared_;
  std::optional<TuningFiles> files_;  // of a kernel that declares its parameters
  Problem problem_;
  tuning::Space space_;
  std::optional<tuning::Values> earlier_winner_;
  std::filesystem::path drafts_;  // a library's candidates, as tuning files
  int builds_ = 0;
};

}  // namespace lab

// The parameters that a kernel declares in its own text, with a comment after a number. See docs/tuner.md.
#pragma once

#include <gemmlab/tuning.h>

#include "catalog.h"
#include "testcpp/plugin/call.h"

namespace lab {

class Declared {
 public:
  // Throws UsageError, with the file and the line, for a declaration that it cannot read.
  explicit Declared(const Kernel& kernel);

  bool empty() const { return space_.parameters.empty(); }
  gemmlab::tuning::Space space(const std::string& device, Precision precision) const;

  // The kernel's files, with these numbers in place of those written there.
  Sources with(const gemmlab::tuning::Values& values) const;

 private:
  struct Number {
    std::filesystem::path file;
    std::size_t start, length;
  };

  void read_line(const std::filesystem::path& file, const std::string& line, std::size_t start);

  Sources sources_;
  gemmlab::tuning::Space space_;
  std::vector<Number> numbers_;  // of each parameter
};

// The tuning files that may be one kernel's, on one device and in one precision. Many kernels are called
// gemm, so a file's name also has a checksum of where its kernel lies.
class TuningFiles {
 public:
  TuningFiles(const Kernel& kernel, const std::string& device, Precision precision);

  bool empty() const { return !has_own_ && unclaimed_.empty(); }
  const std::filesystem::path& own() const { return own_; }  // it need not exist yet

  // The field by which its own file tells whose it is.
  std::map<std::string, std::string> owner_field() const;

  // From its own file, or else from an unclaimed one that was made for this very text.
  std::optional<gemmlab::tuning::Values> load(gemmlab::tuning::Space space) const;

 private:
  std::filesystem::path source_, own_;
  bool has_own_ = false;
  // Those with the kernel's name that give no path, or one from which their kernel has gone.
  std::vector<std::filesystem::path> unclaimed_;
};

// If the kernel has been tuned on this device, it will be built with those values.
void use_tuning_file(Kernel& kernel, const std::string& device, Precision precision);

}  // namespace lab

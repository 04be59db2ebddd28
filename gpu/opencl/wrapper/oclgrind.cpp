#include "oclgrind.h"

#include <filesystem>
#include <fstream>

#include "testcpp/plugin/call.h"
#include "testcpp/plugin/text.h"

namespace lab {
namespace {

namespace fs = std::filesystem;

std::string log_path;

// Its driver lies in the lib/ beside the bin/ of its command.
fs::path find_driver() {
  const char* path = std::getenv("PATH");
  for (const fs::path folder : split(path ? path : "", ':')) {
    for (const char* name : {"../lib/oclgrind/liboclgrind-rt-icd.so", "../lib/liboclgrind-rt-icd.so"}) {
      if (std::error_code error; fs::exists(folder / "oclgrind", error) && fs::exists(folder / name, error))
        return folder / name;
    }
  }
  throw Stop(Outcome::kUnsupported, "Oclgrind is not installed (on Debian or Ubuntu: apt install oclgrind)");
}

// "At line 12 (column 3) of mine.cl:" becomes "mine.cl:12: " and the text of that line.
std::string source_line(const std::string& location) {
  const int number = std::atoi(location.c_str() + std::strlen("At line "));
  const std::size_t name = location.find(" of ") + 4;
  const fs::path path = location.substr(name, location.size() - name - 1);
  // The compiler leaves out the folders that the path shares with the working one.
  fs::path shared = fs::current_path();
  while (!fs::exists(shared / path) && shared.has_relative_path()) shared = shared.parent_path();
  std::ifstream file(shared / path);
  std::string text;
  for (int line = 0; line < number; ++line) std::getline(file, text);
  return format("%s:%d: %s", path.filename().c_str(), number,
                split(text.substr(0, text.find("//")), '\n').front().c_str());
}

}  // namespace

void load_oclgrind() {
  const std::string driver = find_driver();
  // A file with no name, which goes when the process does.
  std::error_code no_folder;
  std::string name = fs::temp_directory_path(no_folder) / "oclgrind-XXXXXX";  // tmpfile() ignores TMPDIR
  const int log = mkstemp(name.data());
  if (log < 0 || !fs::remove(name))
    throw Stop(Outcome::kUnsupported, "there is no room for Oclgrind's log among the temporary files");
  log_path = format("/dev/fd/%d", log);
  setenv("OCL_ICD_VENDORS", driver.c_str(), 1);    // for ocl-icd's loader
  setenv("OCL_ICD_FILENAMES", driver.c_str(), 1);  // for Khronos's
  setenv("OCLGRIND_LOG", log_path.c_str(), 1);
  setenv("OCLGRIND_DATA_RACES", "1", 1);
  setenv("OCLGRIND_MAX_ERRORS", "1", 1);
}

bool under_oclgrind() { return !log_path.empty(); }

void heed_oclgrind() {
  std::ifstream log(log_path);
  std::string report;
  for (std::string line; std::getline(log, line);) {
    const std::size_t location = line.find("At line ");
    if (report.empty() && !line.empty()) report = "Oclgrind: " + line.substr(0, line.find(" address "));
    if (location != std::string::npos) report += "\n" + source_line(line.substr(location));
  }
  if (!report.empty()) throw Stop(Outcome::kWrong, report);
}

}  // namespace lab

#include "project.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <fstream>

#include "text.h"

extern char** environ;  // NOLINT(readability-redundant-declaration): not every unistd.h declares it

namespace lab {

namespace fs = std::filesystem;

namespace {

std::vector<std::string> lines_of(const fs::path& path) {
  std::vector<std::string> lines;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) lines.push_back(line);
  return lines;
}

}  // namespace

Project::Project([[maybe_unused]] const char* program) {
#ifdef __linux__
  program = "/proc/self/exe";
#endif
  const fs::path folder = fs::canonical(program).parent_path();  // ROOT/build/CONFIGURATION
  root_ = folder.parent_path().parent_path();
  build_ = folder.lexically_relative(root_);
  if (!fs::exists(folder / "settings")) {
    throw UsageError(
        "this program must stay in the folder where `make` built it; link to it instead of copying it");
  }
  // A `make` that runs us must not pass its own variables and job slots on to the one that we run.
  for (const char* name : {"MAKEFLAGS", "MFLAGS", "MAKELEVEL"}) unsetenv(name);
}

Project::~Project() {
  std::error_code ignored;
  for (const fs::path& path : temporaries_) {
    fs::remove(path, ignored);
    fs::remove(path.string() + ".compiler", ignored);
  }
}

std::vector<std::string> Project::default_selection() const {
  const std::vector<std::string> selection = lines_of(root_ / build_ / "selection");
  return selection.empty() ? std::vector<std::string>{"all"} : selection;
}

std::string Project::compiler_of(const fs::path& plug_in) {
  return join(lines_of(plug_in.string() + ".compiler"), " ");
}

bool Project::has_nvcc() const { return make({"--question", "have-nvcc"}); }

bool Project::make(const std::vector<std::string>& arguments) const {
  std::vector<std::string> words = {"make", "--silent", "--no-print-directory",
                                    "-C",   root_,      "BUILD=" + build_.string()};
  for (const auto& more :
       {lines_of(root_ / build_ / "settings"), lines_of(root_ / build_ / "cuda-settings"), arguments}) {
    words.insert(words.end(), more.begin(), more.end());
  }
  std::vector<char*> argv(words.size() + 1);
  std::transform(words.begin(), words.end(), argv.begin(), [](std::string& word) { return word.data(); });
  pid_t process = 0;
  if (const int error = posix_spawnp(&process, "make", nullptr, nullptr, argv.data(), environ)) {
    throw UsageError(format("cannot run make: %s", std::strerror(error)));
  }
  int status = 0;
  return waitpid(process, &status, 0) == process && status == 0;
}

// Empty for a file that make cannot track: one outside the tree, or with a space or the like in its name.
std::string Project::target_in_tree(const fs::path& source) const {
  const std::string name = source.lexically_relative(root_);
  const bool plain = std::all_of(name.begin(), name.end(),
                                 [](unsigned char c) { return std::isalnum(c) || std::strchr("_-./", c); });
  const bool tracked =
      name.find('/') != std::string::npos && !name.starts_with("..") && !name.starts_with("lib/");
  return plain && tracked && (source.extension() == ".cpp" || source.extension() == ".cu")
             ? build_ / (name + ".so")
             : "";
}

// Compiled afresh each time. The name travels in the environment, where neither make nor the shell interprets
// it.
fs::path Project::build_elsewhere(const fs::path& source) {
  const std::string output = build_ / format("elsewhere-%d-%zu.so", getpid(), temporaries_.size());
  temporaries_.push_back(root_ / output);
  setenv("KERNEL_SOURCE", source.c_str(), 1);
  const bool built = make({source.extension() == ".c"    ? "c-kernel"
                           : source.extension() == ".cu" ? "cu-kernel"
                                                         : "cpp-kernel",
                           "OUTPUT=" + output});
  unsetenv("KERNEL_SOURCE");
  return built ? root_ / output : "";
}

std::vector<fs::path> Project::build(const std::vector<fs::path>& sources) {
  std::vector<std::string> together = {"--keep-going"};
  for (const fs::path& source : sources) {
    if (const std::string target = target_in_tree(source); !target.empty()) together.push_back(target);
  }
  const bool all_built = together.size() == 1 || make(together);

  std::vector<fs::path> plug_ins;
  for (const fs::path& source : sources) {
    const std::string target = target_in_tree(source);
    if (target.empty()) {
      plug_ins.push_back(build_elsewhere(source));
    } else {
      plug_ins.push_back(all_built || make({"--question", target}) ? root_ / target : "");
    }
  }
  return plug_ins;
}

}  // namespace lab

#include "project.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <fstream>

#include "machine.h"
#include "testcpp/harness/process/program.h"
#include "testcpp/plugin/text.h"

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

// Whether make can be given this name.
bool is_plain(const std::string& name) {
  return std::all_of(name.begin(), name.end(),
                     [](unsigned char c) { return std::isalnum(c) || std::strchr("_-./", c); });
}

bool succeeds(pid_t process) {
  int status = 0;
  return waitpid(process, &status, 0) == process && status == 0;
}

}  // namespace

bool Sources::has(const char* extension) const {
  return std::any_of(files.begin(), files.end(),
                     [&](const fs::path& file) { return file.extension() == extension; });
}

fs::path folder_of(const char*) { return this_program().parent_path(); }

Project::Project(const char* program) {
  const fs::path folder = folder_of(program);  // ROOT/build/CONFIGURATION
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
  for (const fs::path& path : temporaries_) fs::remove_all(path, ignored);
}

std::vector<std::string> Project::default_selection() const {
  const std::vector<std::string> selection = lines_of(root_ / build_ / "selection");
  return selection.empty() ? std::vector<std::string>{"all"} : selection;
}

fs::path Project::build_tool(const std::string& name) const {
  return make({build_ / name}) ? tool(name) : "";
}

bool Project::is_sanitized() const {
  const std::vector<std::string> settings = lines_of(root_ / build_ / "settings");
  return std::any_of(settings.begin(), settings.end(), [](const std::string& setting) {
    return (setting.starts_with("SANITIZE=") && setting != "SANITIZE=") ||
           setting.find("-fsanitize") != std::string::npos;
  });
}

fs::path Project::build_sanitized() const {
  const std::vector<std::string> settings = lines_of(root_ / build_ / "settings");
  if (std::count(settings.begin(), settings.end(), "SANITIZE=address,undefined") > 0) return "";
  const fs::path folder = build_.string() + "-address-undefined", program = folder / "test_gemm";
  if (!fs::exists(root_ / program)) std::fputs("Building with the sanitizers, this once...\n", stderr);
  if (!make({"SANITIZE=address,undefined", "BUILD=" + folder.string(), program}))
    throw UsageError("this compiler cannot build with the sanitizers, as shown above");
  return root_ / program;
}

std::string Project::compiler_of(const fs::path& plug_in) {
  return join(lines_of(plug_in.string() + ".compiler"), " ");
}

bool Project::has(const std::string& tool) const { return make({"--question", "have-" + tool}); }

bool Project::make(const std::vector<std::string>& arguments, const fs::path& log) const {
  return succeeds(start_make(arguments, log));
}

pid_t Project::start_make(const std::vector<std::string>& arguments, const fs::path& log) const {
  std::vector<std::string> words = {"make", "--silent", "--no-print-directory",
                                    "-C",   root_,      "BUILD=" + build_.string()};
  for (const auto& more :
       {lines_of(root_ / build_ / "settings"), lines_of(root_ / build_ / "cuda-settings"), arguments}) {
    words.insert(words.end(), more.begin(), more.end());
  }
  std::vector<char*> argv(words.size() + 1);
  std::transform(words.begin(), words.end(), argv.begin(), [](std::string& word) { return word.data(); });
  pid_t process = 0;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (!log.empty())
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log.c_str(), O_WRONLY | O_CREAT, 0666);
  const int error = posix_spawnp(&process, "make", &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error == ENOENT) throw UsageError(how_to_get(*this, "make"));
  if (error) throw UsageError(format("cannot run make: %s", std::strerror(error)));
  return process;
}

// Empty for a file that make cannot track: one outside the tree, or with a space or the like in its name.
std::string Project::target_in_tree(const Order& order) const {
  const Sources& sources = order.sources;
  if (sources.files.size() > 1 || !sources.includes.empty() || !sources.tuned.empty() ||
      !sources.macros.empty())
    return "";
  const fs::path& source = sources.files.front();
  const std::string name = source.lexically_relative(root_);
  const bool tracked =
      name.find('/') != std::string::npos && !name.starts_with("..") && !name.starts_with("lib/");
  return is_plain(name) && tracked && (source.extension() == ".cpp" || source.extension() == ".cu")
             ? build_ / (name + (order.simulated ? ".simulated.so" : ".so"))
             : "";
}

// Names travel in the environment, where neither make nor the shell interprets them.
std::vector<std::string> Project::arguments_for(const Sources& sources, const std::string& goal) {
  const fs::path folder = build_ / format("elsewhere-%d-%zu", getpid(), temporaries_.size());
  fs::create_directories(temporaries_.emplace_back(root_ / folder));
  std::string files, includes;
  std::vector<fs::path> folders = sources.includes;
  for (std::size_t index = 0; index < sources.files.size(); ++index) {
    fs::path file = sources.files[index];
    if (const auto tuned = sources.tuned.find(file); tuned != sources.tuned.end()) {
      folders.insert(folders.begin(), file.parent_path());
      file = root_ / folder / format("tuned-%zu", index) / file.filename();
      fs::create_directory(file.parent_path());
      std::ofstream(file) << tuned->second;
    }
    setenv(format("KERNEL_FILE_%zu", index).c_str(), file.c_str(), 1);
    files += format(" %zu.%s", index, file.extension() == ".c" ? "c" : "cxx");
  }
  for (std::size_t index = 0; index < folders.size(); ++index) {
    setenv(format("KERNEL_INCLUDE_%zu", index).c_str(), folders[index].c_str(), 1);
    includes += format(" %zu", index);
  }
  std::string macros;
  for (std::size_t index = 0; index < sources.macros.size(); ++index) {
    setenv(format("KERNEL_DEFINE_%zu", index).c_str(), sources.macros[index].c_str(), 1);
    macros += format(" %zu", index);
  }
  const std::string step = sources.files.front().parent_path().lexically_relative(root_);
  return {"ELSEWHERE=" + folder.string(),
          "KERNEL_FILES=" + files,
          "KERNEL_INCLUDES=" + includes,
          "KERNEL_DEFINES=" + macros,
          "KERNEL_STEP=" + (is_plain(step) ? step : ""),
          goal};
}

fs::path Project::build_afresh(const Sources& sources, const std::string& goal) {
  const std::vector<std::string> arguments = arguments_for(sources, goal);
  return make(arguments, temporaries_.back() / "log") ? temporaries_.back() / "kernel.so" : "";
}

fs::path Project::build_simulation_quietly(const Sources& sources) {
  const std::string target = target_in_tree({sources, false, true});
  if (target.empty()) return build_afresh(sources, sources.goal(true));
  return make({target}, "/dev/null") ? root_ / target : "";
}

std::vector<std::string> Project::kept_messages() const { return lines_of(temporaries_.back() / "log"); }

// The two builds run side by side.
Project::Built Project::build_elsewhere(const Order& order) {
  const auto& [sources, sanitized_too, simulated] = order;
  const pid_t first = start_make(arguments_for(sources, sources.goal(simulated)));
  Built built{temporaries_.back() / "kernel.so"};
  if (sanitized_too) {
    built.sanitized = build_afresh(sources, "sanitized-kernel");
    built.warnings = kept_messages();
  }
  return succeeds(first) ? built : Built();
}

std::vector<Project::Built> Project::build(const std::vector<Order>& orders) {
  const auto second_target = [](const std::string& target) {
    return fs::path(target).replace_extension(".sanitized.so").string();
  };
  std::vector<std::string> firsts = {"--keep-going"}, seconds = firsts;
  bool any_second = false;
  for (const Order& order : orders) {
    const std::string target = target_in_tree(order);
    if (!target.empty()) firsts.push_back(target);
    if (!target.empty() && order.sanitized_too) seconds.push_back(second_target(target));
    any_second = any_second || order.sanitized_too;
  }
  const std::string host = build_ / sanitizer_host().filename();
  seconds.push_back(host);
  std::vector<std::string> question = firsts;
  question.insert(question.end(), seconds.begin(), seconds.end());
  question.front() = "--question";
  const bool up_to_date = any_second && make(question);
  const bool all_firsts = up_to_date || firsts.size() == 1 || make(firsts);
  // A compiler may lack the sanitizer. The checks then go on without it, and the report says so.
  const bool all_seconds = up_to_date || (any_second && make(seconds, "/dev/null"));
  const auto is_made = [&](bool all, const std::string& target) {
    return all || make({"--question", target});
  };
  const bool has_host = any_second && is_made(all_seconds, host);

  std::vector<Built> all_built;
  for (Order order : orders) {
    order.sanitized_too = order.sanitized_too && has_host;
    const std::string target = target_in_tree(order), second = second_target(target);
    Built& built = all_built.emplace_back();
    if (target.empty()) {
      built = build_elsewhere(order);
    } else if (is_made(all_firsts, target)) {
      built.plug_in = root_ / target;
      if (order.sanitized_too && is_made(all_seconds, second))
        built = {built.plug_in, root_ / second, lines_of(root_ / (second + ".warnings"))};
    }
  }
  return all_built;
}

}  // namespace lab

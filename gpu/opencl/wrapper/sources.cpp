// Includes are expanded here, because a driver's cache of compiled programs may not notice a changed header.
#include "sources.h"

#include <dlfcn.h>

#include <filesystem>
#include <fstream>
#include <iomanip>
#include <set>
#include <sstream>
#include <vector>

namespace lab {
namespace {

namespace fs = std::filesystem;

struct Expansion {
  std::vector<fs::path> folders;
  std::set<fs::path> seen;
  std::ostringstream text;

  void add(const fs::path& path) {
    if (!seen.insert(fs::weakly_canonical(path)).second) return;
    const auto resume = [&](int line) {
      text << "#line " << line << " " << std::quoted(path.string()) << "\n";
    };
    resume(1);
    std::ifstream file(path);
    int number = 1;
    for (std::string line; std::getline(file, line); ++number) {
      if (number == 1 && line.starts_with("\xef\xbb\xbf")) line.erase(0, 3);
      std::string directive, name;
      std::istringstream(line) >> directive >> std::quoted(name);
      if (const fs::path header = directive == "#include" ? find(name, path) : ""; !header.empty()) {
        add(header);
        resume(number + 1);
      } else {
        text << (directive == "#pragma" && name == "once" ? "" : line) << "\n";
      }
    }
  }

  fs::path find(const std::string& name, const fs::path& from) const {
    if (fs::path beside = from.parent_path() / name; fs::is_regular_file(beside)) return beside;
    for (const fs::path& folder : folders) {
      if (fs::is_regular_file(folder / name)) return folder / name;
    }
    return {};
  }
};

}  // namespace

std::string text_of_rung() {
  Dl_info plug_in{};
  dladdr(reinterpret_cast<void*>(text_of_rung), &plug_in);
  std::ifstream list(plug_in.dli_fname + std::string(".sources"));
  Expansion expansion;
  std::vector<fs::path> files;
  for (std::string path; std::getline(list, path);)
    (fs::is_directory(path) ? expansion.folders : files).emplace_back(path);
  for (const fs::path& file : files) expansion.add(file);
  return expansion.text.str();
}

}  // namespace lab

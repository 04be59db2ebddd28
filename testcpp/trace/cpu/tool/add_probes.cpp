// add_probes ALL FILE...: for each FILE of a kernel's assembly, writes FILE.probed.s and FILE.marked.s.
// ALL gets the files as they were, which is how the harness knows what each probe stands for.
#include <fstream>
#include <sstream>

#include "testcpp/trace/cpu/assembly.h"

int main(int argc, char** argv) try {
  if (argc < 3) throw std::runtime_error("usage: add_probes ALL FILE...");
  const auto write = [](const std::string& path, const std::string& text) {
    if (!(std::ofstream(path) << text << std::flush)) throw std::runtime_error("cannot write " + path);
  };
  const std::vector<std::string> paths(argv + 2, argv + argc);
  std::ostringstream all;
  for (const std::string& path : paths) {
    if (&path != paths.data()) all << lab::Assembly::kBetweenFiles;
    if (!(all << std::ifstream(path).rdbuf())) throw std::runtime_error("cannot read " + path);
  }
  const lab::Assembly assembly(all.str());
  if (assembly.files() != std::ssize(paths)) throw lab::Untraceable("its assembly holds a form feed");
  for (int file = 0; file < assembly.files(); ++file) {
    write(paths[file] + ".probed.s", assembly.probed(file));
    write(paths[file] + ".marked.s", assembly.marked(file));
  }
  write(argv[1], all.str());
} catch (const std::exception& error) {
  std::fprintf(stderr, "add_probes: %s\n", error.what());
  return 1;
}

#include "debug.h"

#include "testcpp/harness/kernels/machine.h"
#include "testcpp/harness/problem/cases.h"
#include "testcpp/plugin/text.h"

namespace lab {

std::string find_debugger(const Project& project) {
#ifdef __APPLE__
  constexpr const char* kDebuggers[] = {"lldb", "gdb"};  // gdb cannot debug on Apple's own chips
#else
  constexpr const char* kDebuggers[] = {"gdb", "lldb"};
#endif
  for (const std::string name : kDebuggers) {
    if (std::system(("command -v " + name + " > /dev/null").c_str()) == 0) return name;
  }
  throw UsageError(how_to_get(project, "debugger"));
}

void open_debugger(const Entrant& entrant, const Options& options, Project& project) {
  const Kernel& kernel = entrant.kernel;
  const std::vector<Problem> cases = !options.cases.empty() ? options.cases
                                     : entrant.diagnosis    ? entrant.diagnosis->cases
                                                            : std::vector<Problem>();
  if (cases.empty())
    throw UsageError(kernel.name + " fails no case, so name one to step through, such as --case 8x8x8");
  const std::string plug_in = project.build_afresh(kernel.sources(), "debug-kernel");
  if (plug_in.empty())
    throw UsageError(kernel.name + " does not build at -O0:\n" + join(project.kept_messages(), "\n"));

  const std::string debugger = find_debugger(project);
  const bool gdb = debugger == "gdb";
  std::vector<std::string> words{debugger};
  const auto tell = [&](const std::string& command) {
    words.insert(words.end(), {gdb ? "-ex" : "-o", command});
  };
  if (gdb) words.emplace_back("-q");
  if (gdb) tell("set breakpoint pending on");
  // A crash stops the debugger by itself, where it happens. Otherwise it stops as the kernel is called.
  const bool crashes = entrant.diagnosis && entrant.diagnosis->stops_a_debugger;
  if (!crashes) tell((gdb ? "break " : "breakpoint set --name ") + entrant.worker->entry_point());
  tell("run");
  for (std::size_t earlier = 1; earlier < cases.size() && !crashes; ++earlier) tell("continue");
  words.insert(words.end(), {gdb ? "--args" : "--", project.tool("test_gemm"), plug_in, "--in-process"});
  for (const std::string& word : replay_options(cases, options.fixed.precision, entrant.interface.row_major))
    words.push_back(word);
  std::printf("\nOpening %s on %s\n", debugger.c_str(), cases.back().full_text().c_str());
  std::fflush(nullptr);
  if (std::system(command_text(words).c_str()) < 0) throw UsageError("cannot start " + debugger);
}

}  // namespace lab

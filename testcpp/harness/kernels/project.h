// The tree that this program was built in, and its Makefile, which is the only place that knows how to
// compile.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace lab {

// A kernel's files and its include path, all absolute.
struct Sources {
  std::vector<std::filesystem::path> files, includes = {};
  std::map<std::filesystem::path, std::string> tuned = {};  // texts to compile in place of some of the files
  std::vector<std::string> macros = {};

  bool has(const char* extension) const;
  std::string goal(bool simulated = false) const {
    return std::string(simulated ? "simulated-" : "") + (has(".cl")   ? "cl-kernel"
                                                         : has(".cu") ? "cu-kernel"
                                                                      : "cpu-kernel");
  }
};

// Where the running program's file is.
std::filesystem::path folder_of(const char* program);

class Project {
 public:
  explicit Project(const char* program);
  ~Project();
  Project(const Project&) = delete;
  Project& operator=(const Project&) = delete;

  const std::filesystem::path& root() const { return root_; }

  // The folders that `make` last built.
  std::vector<std::string> default_selection() const;

  // Whether make finds this: nvcc, cuda-card, opencl, opencl-driver or clblast.
  bool has(const std::string& tool) const;

  struct Order {
    Sources sources;
    bool sanitized_too = false;
    bool simulated = false;  // whether it is for the CUDA simulator instead of a device
  };
  struct Built {
    std::filesystem::path plug_in, sanitized = {};  // empty where it did not build
    std::vector<std::string> warnings = {};         // of the sanitized build, which asks for more
  };

  // Brings these kernels' plug-ins up to date, so that stale code is never timed. The compiler's messages go
  // to standard error.
  std::vector<Built> build(const std::vector<Order>& orders);
  std::filesystem::path build(const std::filesystem::path& source) {
    return build({Order{{{source}}}}).front().plug_in;
  }

  // For the simulator, without the compiler's messages. Empty if it does not build.
  std::filesystem::path build_simulation_quietly(const Sources& sources);

  // Builds a kernel with one of the Makefile's goals, whose messages are not shown, but kept. The plug-in is
  // removed with this object.
  std::filesystem::path build_afresh(const Sources& sources, const std::string& goal);
  std::vector<std::string> kept_messages() const;

  std::filesystem::path tool(const std::string& name) const { return root_ / build_ / name; }
  std::filesystem::path sanitizer_host() const { return tool("sanitizer_host"); }

  // A program beside ./test_gemm, or an empty path.
  std::filesystem::path build_tool(const std::string& name) const;

  bool is_sanitized() const;

  // ./test_gemm with the address and undefined-behaviour sanitizers. Empty if this one has them.
  std::filesystem::path build_sanitized() const;

  // The compiler's version and the flags that a plug-in was built with.
  static std::string compiler_of(const std::filesystem::path& plug_in);

 private:
  pid_t start_make(const std::vector<std::string>& arguments, const std::filesystem::path& log = {}) const;
  bool make(const std::vector<std::string>& arguments, const std::filesystem::path& log = {}) const;
  std::string target_in_tree(const Order& order) const;
  std::vector<std::string> arguments_for(const Sources& sources, const std::string& goal);
  Built build_elsewhere(const Order& order);

  std::filesystem::path root_, build_;  // build_ is relative to root_
  std::vector<std::filesystem::path> temporaries_;
};

}  // namespace lab

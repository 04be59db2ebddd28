// What the library keeps for a device in a context: compiled kernels, and a workspace.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "lib/common/opencl_api.h"
#include "plan.h"

namespace gemmlab::opencl {

struct Program {
  tuning::Values values;
  Build build;
  cl::Owned<cl_kernel> multiply, pack;
};

class Session {
 public:
  static std::shared_ptr<Session> of(cl_command_queue queue);

  Session(cl_context context, cl_device_id device);

  const Device& device() const { return facts_; }

  // A call holds this until its last launch, because a kernel keeps its arguments.
  std::mutex mutex;

  Program& program(char precision, Path path);

  // Sets `after` to any event that the workspace's first use must wait for. The caller reports each use
  // with workspace_busy_until().
  cl::Owned<cl_mem> workspace(Index bytes, cl_command_queue queue, cl::Owned<cl_event>& after);
  void workspace_busy_until(const cl::Owned<cl_event>& event) { last_use_ = event; }

 private:
  Program compile(char precision, Path path, const Device& limits, const tuning::Values& values) const;
  Index largest_group_of(const cl::Owned<cl_kernel>& kernel) const;
  Program compile_to_fit(char precision, Path path, const std::optional<tuning::Values>& tuned) const;

  cl::Owned<cl_context> context_;
  cl_device_id device_;
  Device facts_;
  std::map<std::pair<char, Path>, Program> programs_;
  cl::Owned<cl_mem> workspace_;
  Index workspace_bytes_ = 0;
  cl::Owned<cl_command_queue> last_queue_;
  cl::Owned<cl_event> last_use_;
};

}  // namespace gemmlab::opencl

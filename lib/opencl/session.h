// What the library keeps for a device in a context: compiled kernels, and a workspace.
#pragma once

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#include <CL/opencl.hpp>
#include <map>
#include <memory>
#include <mutex>

#include "plan.h"

namespace gemmlab::opencl {

struct Program {
  tuning::Values values;
  Build build;
  cl::Kernel multiply, pack;
};

class Session {
 public:
  static std::shared_ptr<Session> of(const cl::CommandQueue& queue);

  Session(cl::Context context, cl::Device device);

  const Device& device() const { return facts_; }

  // A call holds this until its last launch, because a kernel keeps its arguments.
  std::mutex mutex;

  Program& program(char precision, Path path);

  // Adds to `after` the event that the workspace's first use must wait for. The caller reports each use
  // with workspace_busy_until().
  const cl::Buffer& workspace(Index bytes, const cl::CommandQueue& queue, std::vector<cl::Event>& after);
  void workspace_busy_until(const cl::Event& event) { last_use_ = event; }

 private:
  Program compile(char precision, Path path, const tuning::Values& values) const;

  cl::Context context_;
  cl::Device device_;
  Device facts_;
  std::map<std::pair<char, Path>, Program> programs_;
  cl::Buffer workspace_;
  Index workspace_bytes_ = 0;
  cl::CommandQueue last_queue_;
  cl::Event last_use_;
};

}  // namespace gemmlab::opencl

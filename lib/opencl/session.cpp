#include "session.h"

#include <gemmlab/opencl.h>

#include <list>

#include "sources.h"

namespace gemmlab::opencl {
namespace {

// A session keeps its context alive, so only the most recently used are kept.
constexpr std::size_t kMostSessions = 16;

std::mutex sessions_mutex;
// The list is never destroyed, because at exit the driver may be gone first.
std::list<std::shared_ptr<Session>>& sessions() {
  static auto* list = new std::list<std::shared_ptr<Session>>;
  return *list;
}

Family family_of(cl_device_id device, const Device& facts) {
  const char* variable = std::getenv("GEMMLAB_OPENCL_KERNEL");
  const std::string forced = variable ? variable : "";
  if (forced == "portable") return Family::kPortable;
  if (forced == "cpu") return Family::kCpu;
  if (!forced.empty())
    throw Error(CL_INVALID_VALUE, "GEMMLAB_OPENCL_KERNEL takes portable or cpu, not '" + forced + "'");
  if (has_fast_fp64_tensor_cores(facts)) return Family::kTensor;
  return cl::is_cpu(device) ? Family::kCpu : Family::kPortable;
}

Device facts_of(cl_device_id device) {
  Device facts{.name = cl::device_info<std::string>(device, CL_DEVICE_NAME),
               .capability = cl::nvidia_capability(device)};
  facts.family = family_of(device, facts);
  facts.compute_units = cl::device_info<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS);
  facts.largest_group = Index(cl::device_info<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE));
  facts.local_bytes = Index(cl::device_info<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE));
  const Index floats = cl::device_info<cl_uint>(device, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT);
  facts.vector_bytes = std::clamp<Index>(4 * floats, 16, 64);
  const auto largest_buffer = Index(cl::device_info<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE));
  facts.workspace_bytes = std::min(facts.workspace_bytes, largest_buffer / 4);
  return facts;
}

std::vector<const char*> sources_for(Family family, Path path) {
  if (path == Path::kDirect) return {embedded::common, embedded::direct};
  if (path == Path::kCacheBlocks) return {embedded::common, embedded::cpu};
  return {embedded::common, embedded::packed,
          family == Family::kTensor ? embedded::tensor : embedded::portable, embedded::pack};
}

}  // namespace

void release_resources() {
  const std::lock_guard lock(sessions_mutex);
  sessions().clear();
}

std::shared_ptr<Session> Session::of(cl_command_queue queue) {
  auto* const context = cl::info<cl_context>(clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT);
  auto* const device = cl::info<cl_device_id>(clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE);
  const std::lock_guard lock(sessions_mutex);
  auto& list = sessions();
  const auto found = std::find_if(list.begin(), list.end(), [&](const auto& session) {
    return session->context_.get() == context && session->device_ == device;
  });
  if (found == list.end()) {
    list.push_front(std::make_shared<Session>(context, device));
  } else {
    list.splice(list.begin(), list, found);
  }
  if (list.size() > kMostSessions) list.pop_back();
  return list.front();
}

Session::Session(cl_context context, cl_device_id device) : device_(device), facts_(facts_of(device)) {
  GEMMLAB_CL(clRetainContext, context);
  context_ = cl::own(context);
}

Program Session::compile(char precision, Path path, const Device& limits, const tuning::Values& values) const
    try {
  Program compiled{values, build_for(limits, precision, path, values)};
  if (compiled.build.sum_bytes == 8 && !cl::has_doubles(device_))
    throw Error(CL_INVALID_OPERATION, facts_.name + " has no double precision");
  const auto program =
      cl::build(context_.get(), device_, sources_for(facts_.family, path), "-w " + compiled.build.options);
  compiled.multiply = GEMMLAB_CL_CREATE(clCreateKernel, program.get(), "multiply");
  if (packs_first(path)) compiled.pack = GEMMLAB_CL_CREATE(clCreateKernel, program.get(), "pack");
  if (Index(cl::local_bytes(compiled.multiply.get(), device_)) > facts_.local_bytes)
    throw Error(CL_OUT_OF_RESOURCES, "the tiles do not fit in the local memory of " + facts_.name);
  return compiled;
} catch (const cl::BuildFailure& failure) {
  throw Error(failure.status, "the kernels do not build for " + facts_.name + ":\n" + failure.log);
}

Index Session::largest_group_of(const cl::Owned<cl_kernel>& kernel) const {
  // NVIDIA's compiler fits a kernel's registers to the group that it declares.
  return !kernel || facts_.capability > 0 ? facts_.largest_group
                                          : Index(cl::largest_group(kernel.get(), device_));
}

// A kernel's own limit on its work-group is known only once it is compiled, so that may have to be done
// again.
Program Session::compile_to_fit(char precision, Path path, const std::optional<tuning::Values>& tuned) const {
  Device limits = facts_;
  while (true) {
    Program compiled =
        compile(precision, path, limits, tuned.value_or(space_for(limits, precision, path).standard()));
    const Index to_multiply = largest_group_of(compiled.multiply), to_pack = largest_group_of(compiled.pack);
    if (compiled.build.items <= to_multiply && compiled.build.pack_items <= to_pack) return compiled;
    const Index allowed = std::min(to_multiply, to_pack);
    if (allowed >= limits.largest_group)
      throw Error(CL_INVALID_WORK_GROUP_SIZE, "the work-group is too large for " + facts_.name);
    limits.largest_group = allowed;
  }
}

Program& Session::program(char precision, Path path) {
  const std::pair key(precision, path);
  if (const auto found = programs_.find(key); found != programs_.end()) return found->second;
  const tuning::Space space = space_for(facts_, precision, path);
  const std::optional<tuning::Values> tuned = tuning::load(space);
  try {
    return programs_[key] = compile_to_fit(precision, path, tuned);
  } catch (const Error& error) {
    if (!tuned) throw;
    throw Error(error.status,
                error.what() + ("\nThe parameters are from " + tuning::file_of(space).string()));
  }
}

cl::Owned<cl_mem> Session::workspace(Index bytes, cl_command_queue queue, cl::Owned<cl_event>& after) {
  const bool busy = last_use_ && cl::info<cl_int>(clGetEventInfo, last_use_.get(),
                                                  CL_EVENT_COMMAND_EXECUTION_STATUS) > CL_COMPLETE;
  // One queue never waits for another, which might itself be waiting for the caller.
  if (bytes > workspace_bytes_ || (busy && queue != last_queue_.get())) {
    workspace_ = cl::make_buffer(context_.get(), bytes);
    workspace_bytes_ = bytes;
  } else if (busy) {
    after = last_use_;
  }
  GEMMLAB_CL(clRetainCommandQueue, queue);
  last_queue_ = cl::own(queue);
  return workspace_;
}

}  // namespace gemmlab::opencl

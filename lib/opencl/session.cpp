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

int nvidia_capability(const cl::Device& device) {
  const std::string vendor = cl::Platform(device.getInfo<CL_DEVICE_PLATFORM>()).getInfo<CL_PLATFORM_VENDOR>();
  if (!vendor.starts_with("NVIDIA")) return 0;  // other compilers for these cards may not take PTX
  return int(10 * device.getInfo<CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV>() +
             device.getInfo<CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV>());
}

Family family_of(const cl::Device& device, int capability) {
  const char* variable = std::getenv("GEMMLAB_OPENCL_KERNEL");
  const std::string forced = variable ? variable : "";
  if (forced == "portable") return Family::kPortable;
  if (forced == "cpu") return Family::kCpu;
  if (!forced.empty())
    throw Error(CL_INVALID_VALUE, "GEMMLAB_OPENCL_KERNEL takes portable or cpu, not '" + forced + "'");
  // The cards in between have the instruction too, but run it slowly.
  if (capability == 80 || capability == 90 || capability == 100) return Family::kTensor;
  return device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_CPU ? Family::kCpu : Family::kPortable;
}

Device facts_of(const cl::Device& device) {
  Device facts{.name = device.getInfo<CL_DEVICE_NAME>(), .capability = nvidia_capability(device)};
  facts.family = family_of(device, facts.capability);
  facts.compute_units = device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>();
  facts.largest_group = Index(device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>());
  facts.local_bytes = Index(device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>());
  facts.vector_bytes =
      std::clamp<Index>(4 * Index{device.getInfo<CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT>()}, 16, 64);
  facts.workspace_bytes =
      std::min(facts.workspace_bytes, Index(device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>() / 4));
  return facts;
}

cl::Program::Sources sources_for(Family family, Path path) {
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

std::shared_ptr<Session> Session::of(const cl::CommandQueue& queue) {
  const cl::Context context = queue.getInfo<CL_QUEUE_CONTEXT>();
  const cl::Device device = queue.getInfo<CL_QUEUE_DEVICE>();
  const std::lock_guard lock(sessions_mutex);
  auto& list = sessions();
  const auto found = std::find_if(list.begin(), list.end(), [&](const auto& session) {
    return session->context_() == context() && session->device_() == device();
  });
  if (found == list.end()) {
    list.push_front(std::make_shared<Session>(context, device));
  } else {
    list.splice(list.begin(), list, found);
  }
  if (list.size() > kMostSessions) list.pop_back();
  return list.front();
}

Session::Session(cl::Context context, cl::Device device)
    : context_(std::move(context)), device_(std::move(device)), facts_(facts_of(device_)) {}

Program Session::compile(char precision, Path path, const tuning::Values& values) const {
  Program compiled{values, build_for(facts_, precision, path, values)};
  if (compiled.build.sum_bytes == 8 && device_.getInfo<CL_DEVICE_DOUBLE_FP_CONFIG>() == 0)
    throw Error(CL_INVALID_OPERATION, facts_.name + " has no double precision");
  const cl::Program program(context_, sources_for(facts_.family, path));
  try {
    program.build(device_, ("-w " + compiled.build.options).c_str());
  } catch (const cl::Error& error) {
    throw Error(error.err(), "the kernels do not build for " + facts_.name + ":\n" +
                                 program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device_));
  }
  compiled.multiply = cl::Kernel(program, "multiply");
  if (packs_first(path)) compiled.pack = cl::Kernel(program, "pack");
  if (compiled.build.items > facts_.largest_group)
    throw Error(CL_INVALID_WORK_GROUP_SIZE, "the work-group is too large for " + facts_.name);
  if (Index(compiled.multiply.getWorkGroupInfo<CL_KERNEL_LOCAL_MEM_SIZE>(device_)) > facts_.local_bytes)
    throw Error(CL_OUT_OF_RESOURCES, "the tiles do not fit in the local memory of " + facts_.name);
  return compiled;
}

Program& Session::program(char precision, Path path) {
  const std::pair key(precision, path);
  if (const auto found = programs_.find(key); found != programs_.end()) return found->second;
  const tuning::Space space = space_for(facts_, precision, path);
  const std::optional<tuning::Values> tuned = tuning::load(space);
  try {
    return programs_[key] = compile(precision, path, tuned.value_or(space.standard()));
  } catch (const Error& error) {
    if (!tuned) throw;
    throw Error(error.status,
                error.what() + ("\nThe parameters are from " + tuning::file_of(space).string()));
  }
}

const cl::Buffer& Session::workspace(Index bytes, const cl::CommandQueue& queue,
                                     std::vector<cl::Event>& after) {
  const bool busy = last_use_() && last_use_.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() > CL_COMPLETE;
  // One queue never waits for another, which might itself be waiting for the caller.
  if (bytes > workspace_bytes_ || (busy && queue() != last_queue_())) {
    workspace_ = cl::Buffer(context_, CL_MEM_READ_WRITE, bytes);
    workspace_bytes_ = bytes;
  } else if (busy) {
    after.push_back(last_use_);
  }
  last_queue_ = queue;
  return workspace_;
}

}  // namespace gemmlab::opencl

// Gives testcpp/plugin/mirror.h OpenCL's buffers and copies.
#include "oclgrind.h"
#include "testcpp/plugin/mirror.h"
#include "testcpp/plugin/numbers.h"
#include "wrapper.h"

namespace lab {
namespace {

struct OpenCl {
  using Memory = cl::Owned<cl_mem>;

  static bool exact() { return under_oclgrind(); }

  static void allocate(Memory& memory, std::size_t bytes) {
    if (bytes > cl::device_info<cl_ulong>(the_device(), CL_DEVICE_MAX_MEM_ALLOC_SIZE))
      throw Stop(Outcome::kUnsupported, "the matrices are larger than the device's largest buffer");
    memory = cl::make_buffer(the_context(), std::max<std::size_t>(bytes, 1));
  }
  static void fill(const Memory& memory, char byte, std::size_t bytes) {
    if (bytes > 0)
      GEMMLAB_CL(clEnqueueFillBuffer, the_queue(), memory.get(), &byte, 1, 0, bytes, 0, nullptr, nullptr);
  }
  static void write(const Memory& memory, std::size_t start, std::size_t bytes, const void* from) {
    if (bytes > 0)
      GEMMLAB_CL(clEnqueueWriteBuffer, the_queue(), memory.get(), CL_TRUE, start, bytes, from, 0, nullptr,
                 nullptr);
  }
  static void read(const Memory& memory, std::size_t start, std::size_t bytes, void* to) {
    if (bytes > 0) read_buffer(memory.get(), start, bytes, to);
  }
  static double seconds(const std::function<void()>& work) { return queue_seconds(work); }

  static void launch(Index times, const Call& call, const Mirror<OpenCl>& a, const Mirror<OpenCl>& b,
                     const Mirror<OpenCl>& c) {
    const auto placed = [&](const Mirror<OpenCl>& x) {
      return Placed{x.memory().get(), Index(x.start()) / format_of(call.precision).bytes()};
    };
    for (Index time = 0; time < times; ++time) lab::launch(call, placed(a), placed(b), placed(c));
  }
};

}  // namespace
}  // namespace lab

void gemmlab_run(const lab::Call* call, lab::Outcome* outcome) {
  *outcome = lab::or_why_opencl_stopped([&] {
    lab::require_precision(call->precision);
    lab::Outcome ran = lab::run_on_device<lab::OpenCl>(*call);
    lab::heed_oclgrind();
    ran.work_groups = lab::last_work_groups;
    return ran;
  });
}

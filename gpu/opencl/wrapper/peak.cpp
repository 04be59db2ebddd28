// A plug-in that measures the device's ceilings: arithmetic with no memory traffic, and a plain copy.
#include "testcpp/plugin/text.h"
#include "wrapper.h"

namespace embedded {
extern const char peak[];
}

namespace lab {
namespace {

// It runs for about two milliseconds.
class Spinner {
 public:
  // `tensor` is 0, or the major compute capability of a card whose FP64 tensor cores are to be used.
  Spinner(Precision precision, cl_uint tensor) {
    const cl::Device& device = chosen().device;
    const bool cpu = device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_CPU;
    const cl_uint floats = device.getInfo<CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT>();
    const cl_uint lanes = tensor ? 4 : std::max(is_wide(precision) ? floats / 2 : floats, 1U),
                  chains = tensor ? 8 : 12;
    const std::string options =
        format("-w -DCHAINS=%u -DTENSOR=%u -DVECTOR=real%.0u", chains, tensor, lanes > 1 ? lanes : 0);
    kernel_ = cl::Kernel(build_program(embedded::peak, precision, options), "spin");
    items_ =
        cpu ? 1 : std::min<std::size_t>(256, kernel_.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device));
    groups_ = 8 * std::size_t{device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>()};
    flops_a_round_ = 2.0 * double(groups_ * items_) * chains * (tensor ? 16 : lanes);
    seconds();  // which may compile
    while (seconds() < 0.002 && rounds_ < 1 << 24) rounds_ *= 2;
  }

  // The best so far, because a CPU device's threads, just woken, may share a core for a whole burst.
  double flops() {
    return best_ = std::max(best_, flops_a_round_ * rounds_ / std::min(seconds(), seconds()));
  }

 private:
  double seconds() {
    set_arguments(kernel_, out_, 0.7f, rounds_);
    return queue_seconds(
        [&] { chosen().queue.enqueueNDRangeKernel(kernel_, cl::NullRange, groups_ * items_, items_); });
  }

  cl::Buffer out_{chosen().context, CL_MEM_WRITE_ONLY, 128};
  cl::Kernel kernel_;
  std::size_t items_, groups_;
  double flops_a_round_, best_ = 0;
  int rounds_ = 64;
};

std::vector<Spinner> spinners_for(Precision precision) {
  std::vector<Spinner> spinners{{precision, 0}};
  const cl::Device& device = chosen().device;
  if (cl::Platform(device.getInfo<CL_DEVICE_PLATFORM>())
          .getInfo<CL_PLATFORM_VENDOR>()
          .starts_with("NVIDIA")) {
    const cl_uint major = device.getInfo<CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV>();
    if (major >= 8) spinners.emplace_back(Precision::kDouble, major);
  }
  return spinners;
}

// Bytes read plus bytes written, on far more than the caches hold.
double copy_bandwidth() {
  const bool cpu = chosen().device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_CPU;
  const std::size_t bytes = std::min<std::size_t>(chosen().device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>() / 4,
                                                  cpu ? 64 << 20 : 1 << 30);
  const cl::Buffer from(chosen().context, CL_MEM_READ_WRITE, bytes),
      to(chosen().context, CL_MEM_READ_WRITE, bytes);
  const auto seconds = [&](const cl::Buffer& x, const cl::Buffer& y) {
    return queue_seconds([&] { chosen().queue.enqueueCopyBuffer(x, y, 0, 0, bytes); });
  };
  return 2.0 * double(bytes) /
         std::min({seconds(from, to), seconds(to, from), seconds(from, to), seconds(to, from)});
}

}  // namespace
}  // namespace lab

void gemmlab_run(const lab::Call* call, lab::Outcome* outcome) {
  *outcome = lab::or_why_opencl_stopped([&] {
    static const double bandwidth = lab::copy_bandwidth();
    lab::Outcome ceilings{.bandwidths = {0, 0, 0, bandwidth}};
    if (call->task == lab::Task::kBandwidth) return ceilings;
    lab::require_precision(call->precision);
    static auto* const spinners =
        new std::vector(lab::spinners_for(call->precision));  // a run has one precision
    for (lab::Spinner& spinner : *spinners)
      ceilings.peak_flops = std::max(ceilings.peak_flops, spinner.flops());
    return ceilings;
  });
}

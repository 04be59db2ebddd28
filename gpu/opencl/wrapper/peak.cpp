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
    const auto floats = cl::device_info<cl_uint>(the_device(), CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT);
    const cl_uint lanes = tensor ? 4 : std::max(is_wide(precision) ? floats / 2 : floats, 1U),
                  chains = tensor ? 8 : 12;
    const std::string options =
        format("-w -DCHAINS=%u -DTENSOR=%u -DVECTOR=real%.0u", chains, tensor, lanes > 1 ? lanes : 0);
    kernel_ =
        GEMMLAB_CL_CREATE(clCreateKernel, build_program(embedded::peak, precision, options).get(), "spin");
    items_ = cl::is_cpu(the_device())
                 ? 1
                 : std::min<std::size_t>(256, cl::largest_group(kernel_.get(), the_device()));
    groups_ = 8 * std::size_t{cl::device_info<cl_uint>(the_device(), CL_DEVICE_MAX_COMPUTE_UNITS)};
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
    cl::set_arguments(kernel_.get(), out_.get(), 0.7f, rounds_);
    return queue_seconds([&] { queue_groups(kernel_.get(), groups_, items_); });
  }

  cl::Owned<cl_mem> out_ = cl::make_buffer(the_context(), 128);
  cl::Owned<cl_kernel> kernel_;
  std::size_t items_, groups_;
  double flops_a_round_, best_ = 0;
  int rounds_ = 64;
};

std::vector<Spinner> spinners_for(Precision precision) {
  std::vector<Spinner> spinners{{precision, 0}};
  if (const cl_uint major = cl::nvidia_capability(the_device()) / 10; major >= 8)
    spinners.emplace_back(Precision::kDouble, major);
  return spinners;
}

// Bytes read plus bytes written, on far more than the caches hold.
double copy_bandwidth() {
  const std::size_t bytes =
      std::min<std::size_t>(cl::device_info<cl_ulong>(the_device(), CL_DEVICE_MAX_MEM_ALLOC_SIZE) / 4,
                            cl::is_cpu(the_device()) ? 64 << 20 : 1 << 30);
  const auto from = cl::make_buffer(the_context(), bytes), to = cl::make_buffer(the_context(), bytes);
  const auto seconds = [&](const cl::Owned<cl_mem>& x, const cl::Owned<cl_mem>& y) {
    return queue_seconds([&] {
      GEMMLAB_CL(clEnqueueCopyBuffer, the_queue(), x.get(), y.get(), 0, 0, bytes, 0, nullptr, nullptr);
    });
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

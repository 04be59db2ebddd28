// launch(), for a rung that is a .cl file.
#include <optional>

#include "sources.h"
#include "testcpp/plugin/text.h"
#include "wrapper.h"

namespace lab {
namespace {

// As in ../kernel.h.
struct Layout {
  Index offset, rows, cols, row_stride, col_stride;
  bool operator==(const Layout&) const = default;
};
struct Grid {
  Index groups_down, groups_across, items_down, items_across;
};

// The rung's grid() is OpenCL C like the rest of it, so the device is asked.
constexpr char kAskForGrid[] =
    "#line 1 \"each rung must define Grid grid(Layout C), as gpu/opencl/kernel.h says\"\n"
    "kernel void ask_for_grid(Layout C, global Grid* answer) { *answer = grid(C); }\n";

Layout layout_of(const Operand& operand, Index offset) {
  const Matrix<char> shape = operand.matrix<char>();
  return {offset + operand.first_offset(), shape.rows, shape.cols, shape.row_stride, shape.col_stride};
}

class Rung {
 public:
  explicit Rung(Precision precision) : program_(build_program(text_of_rung() + kAskForGrid, precision)) {}

  void launch(const Call& call, const Placed& a, const Placed& b, const Placed& c, Index in_batch) {
    const auto layout = [&](const Operand& x, const Placed& at) {
      return layout_of(x, at.offset + in_batch * x.batch_stride);
    };
    const auto set_all = [&](auto real) {
      set_arguments(gemm_, decltype(real)(call.alpha[0]), cl::Buffer(a.buffer, true), layout(call.a, a),
                    cl::Buffer(b.buffer, true), layout(call.b, b), decltype(real)(call.beta[0]),
                    cl::Buffer(c.buffer, true), layout(call.c, c));
    };
    try {
      if (!gemm_()) gemm_ = cl::Kernel(program_, "gemm");
      if (gemm_.getInfo<CL_KERNEL_NUM_ARGS>() != 8) throw cl::Error(CL_INVALID_KERNEL_ARGS);
      is_wide(call.precision) ? set_all(0.0) : set_all(0.0f);
    } catch (const cl::Error&) {
      throw Stop(Outcome::kNoEntry,
                 "it does not define this kernel:\n  kernel void gemm(real alpha, global const real* a, "
                 "const Layout A, global const real* "
                 "b, const Layout B,\n                   real beta, global real* c, const Layout C)");
    }
    const auto [groups_down, groups_across, items_down, items_across] = grid_for(layout_of(call.c, 0));
    last_work_groups = groups_down * groups_across;
    if (last_work_groups == 0) return;  // which OpenCL would refuse
    chosen().queue.enqueueNDRangeKernel(gemm_, cl::NullRange,
                                        cl::NDRange(groups_down * items_down, groups_across * items_across),
                                        cl::NDRange(items_down, items_across));
  }

 private:
  const Grid& grid_for(const Layout& c) {
    if (c == asked_about_) return grid_;
    const cl::Buffer answer(chosen().context, CL_MEM_WRITE_ONLY, sizeof grid_);
    cl::Kernel ask(program_, "ask_for_grid");
    set_arguments(ask, c, answer);
    chosen().queue.enqueueNDRangeKernel(ask, cl::NullRange, cl::NDRange(1), cl::NDRange(1));
    chosen().queue.enqueueReadBuffer(answer, CL_TRUE, 0, sizeof grid_, &grid_);
    require_room();
    asked_about_ = c;
    return grid_;
  }

  void require_room() const {
    const cl::Device& device = chosen().device;
    if (std::min({grid_.groups_down, grid_.groups_across, grid_.items_down - 1, grid_.items_across - 1}) < 0)
      throw Stop(Outcome::kNoEntry, "its grid() gives a negative number, or a work-group with no items");
    const auto most = Index(gemm_.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device));
    if (grid_.items_down > most / grid_.items_across) {
      throw Stop(Outcome::kNoEntry,
                 format("its work-group of %td x %td items is too large: %s allows this kernel %td",
                        grid_.items_down, grid_.items_across, device_name().c_str(), most));
    }
    const auto used = Index(gemm_.getWorkGroupInfo<CL_KERNEL_LOCAL_MEM_SIZE>(device)),
               room = Index(device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>());
    if (used > room)
      throw Stop(Outcome::kNoEntry, format("it takes %td bytes of local memory, and %s has %td", used,
                                           device_name().c_str(), room));
  }

  cl::Program program_;
  cl::Kernel gemm_;
  std::optional<Layout> asked_about_;
  Grid grid_{};
};

}  // namespace

void launch(const Call& call, const Placed& a, const Placed& b, const Placed& c) {
  if (call.precision != Precision::kDouble && call.precision != Precision::kSingle)
    throw Stop(Outcome::kUnsupported, "it works in single and double precision only");
  if (call.batch > 10'000)
    throw Stop(Outcome::kUnsupported, "it would need a launch for each product of a huge batch");
  static Rung* const rung = new Rung(call.precision);  // a run has one precision
  for (Index index = 0; index < call.batch; ++index) rung->launch(call, a, b, c, index);
}

}  // namespace lab

bool gemmlab_takes_any_strides() { return true; }

// launch(), for a rung that is a .cl file.
#include <optional>

#include "sources.h"
#include "testcpp/plugin/text.h"
#include "wrapper.h"

namespace embedded {
extern const char flat_groups[];
}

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

// Some devices allow a work-group its full size only along dimension 0.
bool has_flat_groups() {
  return cl::longest_sides(the_device())[1] <
         cl::device_info<std::size_t>(the_device(), CL_DEVICE_MAX_WORK_GROUP_SIZE);
}

class Rung {
 public:
  explicit Rung(Precision precision)
      : program_(
            build_program((flat_ ? embedded::flat_groups : "") + text_of_rung() + kAskForGrid, precision)) {}

  void launch(const Call& call, const Placed& a, const Placed& b, const Placed& c, Index in_batch) {
    const auto layout = [&](const Operand& x, const Placed& at) {
      return layout_of(x, at.offset + in_batch * x.batch_stride);
    };
    const auto set_all = [&](auto real) {
      cl::set_arguments(gemm_.get(), decltype(real)(call.alpha[0]), a.buffer, layout(call.a, a), b.buffer,
                        layout(call.b, b), decltype(real)(call.beta[0]), c.buffer, layout(call.c, c));
    };
    try {
      if (!gemm_) gemm_ = GEMMLAB_CL_CREATE(clCreateKernel, program_.get(), "gemm");
      if (cl::info<cl_uint>(clGetKernelInfo, gemm_.get(), CL_KERNEL_NUM_ARGS) != 8)
        throw cl::Failure(CL_INVALID_KERNEL_ARGS, "gemm");
      is_wide(call.precision) ? set_all(0.0) : set_all(0.0f);
    } catch (const cl::Failure&) {
      throw Stop(Outcome::kNoEntry,
                 "it does not define this kernel:\n  kernel void gemm(real alpha, global const real* a, "
                 "const Layout A, global const real* "
                 "b, const Layout B,\n                   real beta, global real* c, const Layout C)");
    }
    const Grid& grid = grid_for(layout_of(call.c, 0));
    last_work_groups = grid.groups_down * grid.groups_across;
    if (last_work_groups > 0) queue(grid);  // OpenCL would refuse an empty grid
  }

 private:
  void queue(const Grid& grid) const {
    const std::size_t down = grid.items_down, across = grid.items_across;
    const std::size_t in_group[] = {flat_ ? down * across : down, flat_ ? 1 : across, 1};
    const std::size_t in_all[] = {grid.groups_down * in_group[0], grid.groups_across * in_group[1], 1};
    const std::size_t offsets[] = {0, 0, down};  // see flat_groups.cl
    GEMMLAB_CL(clEnqueueNDRangeKernel, the_queue(), gemm_.get(), flat_ ? 3 : 2, flat_ ? offsets : nullptr,
               in_all, in_group, 0, nullptr, nullptr);
  }

  const Grid& grid_for(const Layout& c) {
    if (c == asked_about_) return grid_;
    const auto answer = cl::make_buffer(the_context(), sizeof grid_);
    const auto ask = GEMMLAB_CL_CREATE(clCreateKernel, program_.get(), "ask_for_grid");
    cl::set_arguments(ask.get(), c, answer.get());
    queue_groups(ask.get(), 1, 1);
    read_buffer(answer.get(), 0, sizeof grid_, &grid_);
    require_room();
    asked_about_ = c;
    return grid_;
  }

  void require_room() const {
    if (std::min({grid_.groups_down, grid_.groups_across, grid_.items_down - 1, grid_.items_across - 1}) < 0)
      throw Stop(Outcome::kNoEntry, "its grid() gives a negative number, or a work-group with no items");
    const auto most = Index(cl::largest_group(gemm_.get(), the_device()));
    if (grid_.items_down > most / grid_.items_across) {
      throw Stop(Outcome::kNoEntry,
                 format("its work-group of %td x %td items is too large: %s allows this kernel %td",
                        grid_.items_down, grid_.items_across, device_name().c_str(), most));
    }
    const auto used = Index(cl::local_bytes(gemm_.get(), the_device())),
               room = Index(cl::device_info<cl_ulong>(the_device(), CL_DEVICE_LOCAL_MEM_SIZE));
    if (used > room)
      throw Stop(Outcome::kNoEntry, format("it takes %td bytes of local memory, and %s has %td", used,
                                           device_name().c_str(), room));
  }

  bool flat_ = has_flat_groups();
  cl::Owned<cl_program> program_;
  cl::Owned<cl_kernel> gemm_;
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

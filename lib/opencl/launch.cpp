// Cuts a product into pieces, and queues the kernels for each.
#include "session.h"

#include "lib/common/gpu_arguments.h"
#include "product.h"

namespace gemmlab::opencl {
namespace {

// A call's launches. Each waits for the one before, so that an out-of-order queue works too.
class Launches {
 public:
  Launches(Session& session, cl_command_queue queue, const Shape& shape)
      : session_(session),
        queue_(queue),
        path_(path_for(session.device(), shape)),
        program_(session.program(shape.precision, path_)),
        largest_(piece_of(session.device(), shape, path_, program_.build)) {
    if (packs_first(path_))
      workspace_ = session.workspace(workspace_bytes(largest_, program_.build), queue, after_);
  }

  // Returns the last launch's event.
  cl::Owned<cl_event> queue_all(const Product& whole) {
    const auto [precision, m, n, k, count] = largest_;
    Product piece = whole;
    for (Index first = 0; first < whole.count; first += count) {
      piece.count = std::min(count, whole.count - first);
      for (Index j = 0; j < whole.C.cols; j += n) {
        for (Index i = 0; i < whole.C.rows; i += m) {
          piece.C = whole.C.block(first, i, j, m, n);
          for (Index p = 0; p == 0 || p < whole.A.cols; p += std::max<Index>(k, 1)) {
            piece.A = whole.A.block(first, i, p, m, k);
            piece.Bt = whole.Bt.block(first, j, p, n, k);
            piece.beta = p == 0 ? whole.beta : 1;
            queue_piece(piece);
          }
        }
      }
    }
    return after_;
  }

 private:
  void queue_piece(const Product& piece) {
    if (packs_first(path_)) return queue_packed(piece);
    path_ == Path::kDirect ? queue_direct(piece) : queue_blocks(piece);
  }

  void queue_direct(const Product& x) {
    const Index items = program_.build.items;
    const auto [strips, slices] = strips_for(session_.device(), x.shape(), program_.build);
    launch(program_.multiply, ceil_div(strips * slices, items), items, x.alpha, x.a, x.A, x.b, x.Bt, x.beta,
           x.c, x.C, cl_uint(strips), cl_uint(slices));
  }

  void queue_blocks(const Product& x) {
    const auto [mc, nc, kc, bytes] =
        blocks_for(session_.device(), x.shape(), program_.build, program_.values);
    launch(program_.multiply, ceil_div(x.C.rows, mc) * ceil_div(x.C.cols, nc) * x.count, 1, x.alpha, x.a, x.A,
           x.b, x.Bt, x.beta, x.c, x.C, mc, nc, kc, cl::Local{std::size_t(bytes)});
  }

  void queue_packed(const Product& x) {
    const Build& build = program_.build;
    const Packed packed = packed_of(x.shape(), build);
    const Index patches =
        (ceil_div(packed.rows, kPatch) + ceil_div(packed.cols, kPatch)) * ceil_div(packed.depth, kPatch);
    const Index tiles = packed.rows / build.tile_rows * (packed.cols / build.tile_cols);
    launch(program_.pack, patches * x.count, build.pack_items, x.a, x.A, x.b, x.Bt, workspace_.get(), packed);
    launch(program_.multiply, tiles * x.count, build.items, x.alpha, workspace_.get(), packed, x.beta, x.c,
           x.C);
  }

  template <class... Arguments>
  void launch(const cl::Owned<cl_kernel>& kernel, Index groups, Index items, const Arguments&... arguments) {
    cl_uint index = 0;
    (set(kernel.get(), index++, arguments), ...);
    const std::size_t in_all = groups * items, in_group = items;
    cl_event before = in_order_ ? nullptr : after_.get(), event = nullptr;
    GEMMLAB_CL(clEnqueueNDRangeKernel, queue_, kernel.get(), 1, nullptr, &in_all, &in_group, before ? 1 : 0,
               before ? &before : nullptr, &event);
    after_ = cl::own(event);
    if (workspace_) session_.workspace_busy_until(after_);
  }

  template <class Argument>
  void set(cl_kernel kernel, cl_uint index, const Argument& argument) const {
    cl::set_argument(kernel, index, argument);
  }
  void set(cl_kernel kernel, cl_uint index, std::complex<double> scalar) const {
    program_.build.sum_bytes == 8 ? cl::set_argument(kernel, index, scalar)
                                  : cl::set_argument(kernel, index, std::complex<float>(scalar));
  }

  Session& session_;
  cl_command_queue queue_;
  bool in_order_ =
      !(cl::info<cl_command_queue_properties>(clGetCommandQueueInfo, queue_, CL_QUEUE_PROPERTIES) &
        CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  Path path_;
  Program& program_;
  Shape largest_;
  cl::Owned<cl_mem> workspace_;
  cl::Owned<cl_event> after_;
};

template <class Work>
auto on_queue(cl_command_queue queue, const Work& work) try {
  if (!queue) throw Error(CL_INVALID_VALUE, "the queue is null");
  const std::shared_ptr<Session> session = Session::of(queue);
  const std::lock_guard lock(session->mutex);
  return work(*session);
} catch (const cl::Failure& failure) {
  throw Error(failure.status, failure.what() + (" gave OpenCL error " + std::to_string(failure.status)));
}

}  // namespace

void queue_product(const Product& product, cl_command_queue queue, cl_event* done) {
  on_queue(queue, [&](Session& session) {
    if (product.count == 0) {
      if (done) GEMMLAB_CL(clEnqueueMarkerWithWaitList, queue, 0, nullptr, done);
      return;
    }
    Shape together = product.shape();
    together.count = products_per_launch(product.C, product.C.batch_stride, product.count);
    const cl::Owned<cl_event> last = Launches(session, queue, together).queue_all(product);
    if (!done) return;
    GEMMLAB_CL(clRetainEvent, last.get());
    *done = last.get();
  });
}

tuning::Space space_of(const Shape& shape, cl_command_queue queue) {
  return on_queue(queue, [&](Session& session) {
    return space_for(session.device(), shape.precision, path_for(session.device(), shape));
  });
}

}  // namespace gemmlab::opencl

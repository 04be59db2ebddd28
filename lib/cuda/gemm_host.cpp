// The call on host pointers. The matrices may be larger than the card's memory, so they pass through it in
// blocks, in the order that stream_plan.h gives. Three streams run at once: one uploads, one multiplies and
// one downloads. Events make each wait for the others only where it needs their block.
#include <climits>
#include <memory>
#include <new>

#include "arguments.h"
#include "device.h"
#include "stream_plan.h"

namespace gemmlab::cuda {
namespace {

// An error is thrown and caught within this file, so that destructors tidy up.
void check(cudaError_t status) {
  if (status != cudaSuccess) throw status;  // NOLINT(misc-throw-by-value-catch-by-reference)
}

class Stream {
 public:
  Stream() { check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking)); }
  ~Stream() {
    cudaStreamSynchronize(stream_);  // nothing may touch the caller's memory after we return
    cudaStreamDestroy(stream_);
  }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  operator cudaStream_t() const { return stream_; }

 private:
  cudaStream_t stream_;
};

class Event {
 public:
  Event() { check(cudaEventCreateWithFlags(&event_, cudaEventDisableTiming)); }
  ~Event() { cudaEventDestroy(event_); }
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;

  void record(cudaStream_t stream) { check(cudaEventRecord(event_, stream)); }
  void make_wait(cudaStream_t stream) const { check(cudaStreamWaitEvent(stream, event_)); }

 private:
  cudaEvent_t event_;
};

template <class T>
bool has_columns(Matrix<T> x) {
  return (x.row_stride == 1 || x.rows <= 1) && (x.col_stride >= x.rows || x.cols <= 1);
}

template <class T>
bool can_be_copied(Matrix<T> x) {
  return x.data && (has_columns(x) || has_columns(x.transposed()));
}

// Copies between host and card. `by_columns` is the layout of both.
template <class T>
void copy(Matrix<const T> from, Matrix<T> to, bool by_columns, cudaStream_t stream) {
  if (!by_columns) from = from.transposed(), to = to.transposed();
  const Index width = from.rows * sizeof(T), from_pitch = from.col_stride * sizeof(T),
              to_pitch = to.col_stride * sizeof(T);
  if (from.cols > 1 && from_pitch == width && to_pitch == width) {
    check(cudaMemcpyAsync(to.data, from.data, width * from.cols, cudaMemcpyDefault, stream));
  } else if (from.cols > 1 && std::max(from_pitch, to_pitch) <= INT_MAX) {  // CUDA takes no larger pitch
    check(cudaMemcpy2DAsync(to.data, to_pitch, from.data, from_pitch, width, from.cols, cudaMemcpyDefault,
                            stream));
  } else {
    for (Index j = 0; j < from.cols; ++j)
      check(cudaMemcpyAsync(&to(0, j), &from(0, j), width, cudaMemcpyDefault, stream));
  }
}

// The card's copies of one host matrix's blocks. The slot that was used longest ago is the next to be
// refilled.
template <class T>
class Cache {
 public:
  struct Slot {
    Matrix<T> copy{};
    Index i = -1, j = -1, last_use = 0;
    Event done;  // recorded after the last work on the copy
  };

  Cache(Matrix<const T> host, const Slots& layout, T* memory)
      : host_(host), layout_(layout), by_columns_(has_columns(host)), slots_(layout.count) {
    for (Slot& slot : slots_) slot.copy.data = memory + (&slot - slots_.data()) * layout.elements_each();
  }

  // The slot for block (down, across). What is queued on `upload` afterwards finds it ready.
  Slot& fetch(Index down, Index across, bool with_values, cudaStream_t upload) {
    const Index i = down * layout_.rows, j = across * layout_.cols;
    auto slot =
        std::find_if(slots_.begin(), slots_.end(), [&](const Slot& s) { return s.i == i && s.j == j; });
    if (slot == slots_.end()) {
      slot = std::min_element(slots_.begin(), slots_.end(),
                              [](const Slot& x, const Slot& y) { return x.last_use < y.last_use; });
      const Matrix<const T> block = host_.block(i, j, layout_.rows, layout_.cols);
      slot->copy = by_columns_
                       ? column_major(slot->copy.data, block.rows, block.cols, Slots::padded(block.rows))
                       : row_major(slot->copy.data, block.rows, block.cols, Slots::padded(block.cols));
      slot->i = i, slot->j = j;
      slot->done.make_wait(upload);
      if (with_values) copy(block, slot->copy, by_columns_, upload);
    }
    slot->last_use = ++clock_;
    return *slot;
  }

 private:
  Matrix<const T> host_;
  Slots layout_;
  bool by_columns_;
  std::vector<Slot> slots_;
  Index clock_ = 0;
};

template <class T>
void stream_through(const StreamPlan& plan, Scalar<T> alpha, In<T> A, In<T> B, Scalar<T> beta, Matrix<T> C) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, plan.elements() * sizeof(T)));
  const std::unique_ptr<T, cudaError_t (*)(void*)> owner(static_cast<T*>(memory), cudaFree);
  Cache<T> as(A.first, plan.a, owner.get()), bs(B.first, plan.b, owner.get() + plan.a.elements()),
      cs(C, plan.c, owner.get() + plan.a.elements() + plan.b.elements());
  const Stream upload, compute, download;
  Event uploaded;

  const auto send_back = [&](typename Cache<T>::Slot& c) {
    c.done.make_wait(download);
    copy<T>(c.copy, C.block(c.i, c.j, c.copy.rows, c.copy.cols), has_columns(C), download);
    c.done.record(download);
  };
  typename Cache<T>::Slot* previous = nullptr;
  for (const auto& [down, across, chunk] : plan.order()) {
    auto& c = cs.fetch(down, across, beta != Scalar<T>(0), upload);
    auto& a = as.fetch(down, chunk, A.first.cols > 0, upload);
    auto& b = bs.fetch(chunk, across, A.first.cols > 0, upload);
    uploaded.record(upload);
    uploaded.make_wait(compute);
    check(gemm<T>(alpha, {a.copy, 0, A.conjugate}, {b.copy, 0, B.conjugate}, chunk == 0 ? beta : Scalar<T>(1),
                  c.copy, compute));
    for (auto* slot : {&a, &b, &c}) slot->done.record(compute);
    if (chunk < plan.chunks - 1) continue;
    // Each tile goes back one tile late. A copy to pageable memory holds up this thread, and by then the card
    // should have its next work.
    if (previous) send_back(*previous);
    previous = &c;
  }
  if (previous) send_back(*previous);
  check(cudaStreamSynchronize(download));
}

}  // namespace

template <class T>
cudaError_t gemm_host(Scalar<T> alpha, In<T> A, In<T> B, Scalar<T> beta, Matrix<T> C,
                      std::size_t memory_cap) try {
  if (!has_valid_shapes(A.first, B.first, C, 1)) return cudaErrorInvalidValue;
  drop_unused_terms(alpha, A.first, B.first);
  if (leaves_c_alone(alpha, beta, C, 1)) return cudaSuccess;
  const Index k = A.first.cols;
  if (!can_be_copied(C) || (k > 0 && !(can_be_copied(A.first) && can_be_copied(B.first))))
    return cudaErrorInvalidValue;

  std::size_t room = 0, total = 0;
  check(cudaMemGetInfo(&room, &total));
  room -= room / 8;  // for the kernels' code and workspace, and for others
  if (memory_cap > 0) room = std::min(room, memory_cap);
  // Cutting k would round a half-precision C more than once.
  const auto plan =
      make_stream_plan(C.rows, C.cols, k, static_cast<Index>(room / sizeof(T)), !std::is_same_v<T, __half>);
  if (!plan) return cudaErrorMemoryAllocation;
  stream_through<T>(*plan, alpha, A, B, beta, C);
  return cudaSuccess;
} catch (const cudaError_t& status) {
  return status;
} catch (const std::bad_alloc&) {
  return cudaErrorMemoryAllocation;
}

#define GEMMLAB_INSTANTIATE(T) \
  template cudaError_t gemm_host<T>(Scalar<T>, In<T>, In<T>, Scalar<T>, Matrix<T>, std::size_t);
GEMMLAB_FOR_EACH_PRECISION(GEMMLAB_INSTANTIATE)

}  // namespace gemmlab::cuda

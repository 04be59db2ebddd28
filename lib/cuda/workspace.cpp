// A workspace usually comes from the library's pool. But on a stream that is being captured, that would put
// allocation nodes in the graph, and such a graph cannot be cloned, nested or instantiated twice. So a graph
// is lent ordinary memory instead, which it holds until it and all its copies are destroyed.
#include "workspace.h"

#include <atomic>
#include <bit>
#include <list>
#include <mutex>
#include <thread>

namespace gemmlab::cuda {
namespace {

// Calls with the same borrower run one after another, so they can share a workspace. The thread counts
// because cudaStreamPerThread names a different stream in each.
struct Borrower {
  unsigned long long capture;
  cudaStream_t stream;
  std::thread::id thread;

  bool operator==(const Borrower&) const = default;
};

// It is kept for later graphs and never freed, because the callback that returns it may not call CUDA.
struct Loan {
  void* data = nullptr;
  std::size_t bytes = 0;
  cudaMemPool_t pool = nullptr;  // which stands for its device
  Borrower borrower{};
  std::atomic<bool> is_lent = false;
};

cudaError_t lend(Loan& loan, const Borrower& borrower, cudaGraph_t graph) {
  const auto take_back = [](void* returned) { static_cast<Loan*>(returned)->is_lent = false; };
  cudaUserObject_t object = nullptr;
  GEMMLAB_TRY(cudaUserObjectCreate(&object, &loan, take_back, 1, cudaUserObjectNoDestructorSync));
  GEMMLAB_TRY(cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove));
  loan.borrower = borrower;
  loan.is_lent = true;
  return cudaSuccess;
}

cudaError_t borrow(void*& data, std::size_t bytes, cudaMemPool_t pool, const Borrower& borrower,
                   cudaGraph_t graph) {
  static std::mutex mutex;
  static auto& loans = *new std::list<Loan>;  // never destroyed, since a graph may outlive it
  const std::lock_guard lock(mutex);
  Loan* spare = nullptr;
  for (Loan& loan : loans) {
    if (loan.pool != pool || loan.bytes < bytes) continue;
    if (!loan.is_lent) {
      if (!spare || loan.bytes < spare->bytes) spare = &loan;
    } else if (loan.borrower == borrower) {
      data = loan.data;
      return cudaSuccess;
    }
  }
  if (!spare) {
    // With powers of two, all that one borrower holds is less than twice its largest loan.
    const std::size_t rounded = std::bit_ceil(bytes);
    void* fresh = nullptr;
    GEMMLAB_TRY(despite_capture([&] { return cudaMalloc(&fresh, rounded); }));
    spare = &loans.emplace_back();
    spare->data = fresh;
    spare->bytes = rounded;
    spare->pool = pool;
  }
  data = spare->data;
  return lend(*spare, borrower, graph);
}

}  // namespace

cudaError_t Workspace::take(std::size_t bytes, cudaMemPool_t pool, cudaStream_t stream) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  unsigned long long capture = 0;
  cudaGraph_t graph = nullptr;
  GEMMLAB_TRY(cudaStreamGetCaptureInfo(stream, &status, &capture, &graph));
  if (status == cudaStreamCaptureStatusActive)
    return borrow(data_, bytes, pool, {capture, stream, std::this_thread::get_id()}, graph);
  GEMMLAB_TRY(cudaMallocFromPoolAsync(&data_, bytes, pool, stream));
  from_pool_ = true;
  return cudaSuccess;
}

cudaError_t Workspace::give_back(cudaStream_t stream) {
  return from_pool_ ? cudaFreeAsync(data_, stream) : cudaSuccess;
}

}  // namespace gemmlab::cuda

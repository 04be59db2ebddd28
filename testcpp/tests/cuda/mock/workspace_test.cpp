// Where workspaces come from. This file stands in for the CUDA runtime, so it needs no card.
#include "lib/cuda/workspace.h"

#include <gtest/gtest.h>

#include <list>
#include <thread>

// The runtime's headers leave these types open.
struct CUuserObject_st {
  cudaHostFn_t destroy;
  void* argument;
};
struct CUgraph_st {
  unsigned long long capture;
  std::vector<cudaUserObject_t> objects = {};

  ~CUgraph_st() {
    for (cudaUserObject_t object : objects) object->destroy(object->argument);
  }
};
struct CUstream_st {
  cudaGraph_t capturing = nullptr;
};
struct CUmemPoolHandle_st {
  int outstanding = 0;
};

namespace {

cudaStreamCaptureMode capture_mode = cudaStreamCaptureModeGlobal;
std::list<std::vector<char>> allocations;
constexpr std::size_t kCardBytes = 1000;

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status,
                                     unsigned long long* id, cudaGraph_t* graph,
                                     const cudaGraphNode_t** /*dependencies*/,
#if CUDART_VERSION >= 13000
                                     const cudaGraphEdgeData** /*edges*/,
#endif
                                     size_t* /*count*/) {
  *graph = stream->capturing;
  *status = *graph ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
  if (*graph) *id = (*graph)->capture;
  return cudaSuccess;
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  std::swap(*mode, capture_mode);
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** data, size_t bytes) {
  if (capture_mode != cudaStreamCaptureModeRelaxed) return cudaErrorStreamCaptureUnsupported;
  if (bytes > kCardBytes) return cudaErrorMemoryAllocation;
  *data = allocations.emplace_back(bytes).data();
  return cudaSuccess;
}

cudaError_t cudaMallocFromPoolAsync(void** data, size_t /*bytes*/, cudaMemPool_t pool, cudaStream_t stream) {
  EXPECT_FALSE(stream->capturing) << "this would be an allocation node";
  *data = pool;
  ++pool->outstanding;
  return cudaSuccess;
}

cudaError_t cudaFreeAsync(void* data, cudaStream_t stream) {
  EXPECT_FALSE(stream->capturing) << "this would be a free node";
  --static_cast<cudaMemPool_t>(data)->outstanding;
  return cudaSuccess;
}

cudaError_t cudaUserObjectCreate(cudaUserObject_t* object, void* argument, cudaHostFn_t destroy,
                                 unsigned /*references*/, unsigned /*flags*/) {
  static std::list<CUuserObject_st> objects;
  *object = &objects.emplace_back(CUuserObject_st{destroy, argument});
  return cudaSuccess;
}

cudaError_t cudaGraphRetainUserObject(cudaGraph_t graph, cudaUserObject_t object, unsigned /*count*/,
                                      unsigned flags) {
  EXPECT_EQ(flags, cudaGraphUserObjectMove) << "or the caller's reference would keep it for ever";
  graph->objects.push_back(object);
  return cudaSuccess;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

namespace gemmlab::cuda {
namespace {

void* workspace_of_call(std::size_t bytes, CUmemPoolHandle_st& pool, CUstream_st& stream) {
  Workspace workspace;
  EXPECT_EQ(workspace.take(bytes, &pool, &stream), cudaSuccess);
  EXPECT_EQ(workspace.give_back(&stream), cudaSuccess);
  return workspace.data();
}

TEST(Workspace, OfAnOrdinaryCallGoesBackToThePool) {
  CUmemPoolHandle_st pool;
  CUstream_st stream;
  EXPECT_EQ(workspace_of_call(100, pool, stream), &pool);
  EXPECT_EQ(pool.outstanding, 0);
}

TEST(Workspace, OfACapturedCallIsSharedOnlyWithCallsThatFollowIt) {
  static CUmemPoolHandle_st pool, pool_of_other_card;
  CUgraph_st graph{1}, other_graph{2};
  CUstream_st stream{&graph}, branch{&graph};
  void* const first = workspace_of_call(100, pool, stream);
  EXPECT_EQ(workspace_of_call(128, pool, stream), first);
  EXPECT_NE(workspace_of_call(129, pool, stream), first);
  EXPECT_NE(workspace_of_call(100, pool, branch), first);
  EXPECT_NE(workspace_of_call(100, pool_of_other_card, stream), first);
  std::thread([&] { EXPECT_NE(workspace_of_call(100, pool, stream), first); }).join();
  stream.capturing = &other_graph;
  EXPECT_NE(workspace_of_call(100, pool, stream), first);
}

TEST(Workspace, OfADestroyedGraphServesTheNext) {
  static CUmemPoolHandle_st pool;
  const std::size_t before = allocations.size();
  for (unsigned long long capture = 10; capture < 20; ++capture) {
    CUgraph_st graph{capture};
    CUstream_st stream{&graph};
    workspace_of_call(100, pool, stream);
  }
  EXPECT_EQ(allocations.size(), before + 1);
}

TEST(Workspace, ThatCannotBeHadLeavesTheCaptureAsItWas) {
  static CUmemPoolHandle_st pool;
  CUgraph_st graph{3};
  CUstream_st stream{&graph};
  EXPECT_EQ(Workspace().take(2 * kCardBytes, &pool, &stream), cudaErrorMemoryAllocation);
  EXPECT_EQ(capture_mode, cudaStreamCaptureModeGlobal);
  EXPECT_TRUE(graph.objects.empty());
}

}  // namespace
}  // namespace gemmlab::cuda

// libgemmlab_opencl: its plans, and what ./test_gemm cannot ask of its calls.
#include <gemmlab/opencl.h>
#include <gmock/gmock.h>

#include <thread>

#include "lib/opencl/plan.h"
#include "testcpp/harness/random.h"

namespace gemmlab::opencl {
namespace {

TEST(OpenClPlan, EveryChoiceKeepsToTheDevicesLimits) {
  lab::Random random(5);
  const auto size = [&] { return random.between(1, Index{1} << random.between(1, 30)); };
  for (int round = 0; round < 5000 && !HasFailure(); ++round) {
    SCOPED_TRACE(round);
    const Device device{.family = random.one_of({Family::kCpu, Family::kPortable, Family::kTensor}),
                        .compute_units = random.between(1, 200),
                        .local_bytes = random.one_of<Index>({32 << 10, 1 << 20}),
                        .vector_bytes = random.one_of<Index>({16, 32, 64}),
                        .workspace_bytes = random.one_of<Index>({32 << 20, 512 << 20})};
    const Shape shape{random.one_of({'h', 's', 'd', 'c', 'z'}), size(), size(), size(),
                      random.one_of({Index{1}, size()})};
    const Route route = route_for(device, shape);
    tuning::Values values;
    for (const auto& [name, standard, choices] : space_for(device, shape.precision, route).parameters) {
      EXPECT_THAT(choices, testing::Contains(standard)) << name;
      values[name] = choices[random.bits() % choices.size()];
    }
    const Build build = build_for(device, shape.precision, route, values);
    const Shape piece = piece_of(device, shape, route, build);
    EXPECT_GT(std::min({piece.m, piece.n, piece.k, piece.count}), 0);
    EXPECT_LE(piece.m * piece.n * piece.count, 1 << 30);
    EXPECT_TRUE(piece.k == shape.k || shape.precision != 'h');
    if (route == Route::kDirect) {
      EXPECT_EQ(build.items % strips_for(device, piece, build).slices, 0);
      continue;
    }
    if (route == Route::kCacheBlocks) {
      const auto [mc, nc, kc, bytes] = blocks_for(device, piece, build, values);
      EXPECT_LE(bytes, device.local_bytes);
      EXPECT_TRUE(mc * shape.parts() % build.tile_rows == 0 && nc % build.tile_cols == 0 && kc > 0);
      continue;
    }
    const Packed packed = packed_of(piece, build);
    const bool one_tile =
        packed.rows == build.tile_rows && packed.cols == build.tile_cols && piece.count == 1;
    EXPECT_TRUE(workspace_bytes(piece, build) <= device.workspace_bytes ||
                (shape.precision == 'h' && one_tile));
  }
}

constexpr Index kSide = 200;  // enough for every device to pack

class OpenClCalls : public testing::Test {
 protected:
  static void SetUpTestSuite() {
    setenv("GEMMLAB_OPENCL_KERNEL", "portable", 1);  // which has a workspace
    cl_platform_id platform = nullptr;
    ASSERT_EQ(clGetPlatformIDs(1, &platform, nullptr), CL_SUCCESS);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
    context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    queue = clCreateCommandQueue(context, device, 0, nullptr);
  }

  static void TearDownTestSuite() { unsetenv("GEMMLAB_OPENCL_KERNEL"); }

  // Small integers, so that every product is exact.
  struct Square {
    explicit Square(int seed, Index count = 1) : entries(count * kSide * kSide) {
      for (std::size_t at = 0; at < entries.size(); ++at)
        entries[at] = double(lab::random_bits(seed, at) % 19) - 9;
      view.buffer =
          clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, entries.size() * 8, entries.data(), nullptr);
    }
    std::vector<double> read() const {
      std::vector<double> now(entries.size());
      clEnqueueReadBuffer(queue, view.buffer, CL_TRUE, 0, now.size() * 8, now.data(), 0, nullptr, nullptr);
      return now;
    }

    std::vector<double> entries;
    Matrix<double> view = column_major<double>(nullptr, kSide, kSide, kSide);
  };

  static std::vector<double> product(const double* a, const double* b, double alpha = 1) {
    std::vector<double> c(kSide * kSide);
    for (Index at = 0; at < kSide * kSide; ++at) {
      for (Index p = 0; p < kSide; ++p)
        c[at] += alpha * a[at % kSide + p * kSide] * b[p + at / kSide * kSide];
    }
    return c;
  }

  static inline cl_device_id device;
  static inline cl_context context;
  static inline cl_command_queue queue;
  const Square a{1}, b{2}, c{3};
};

TEST_F(OpenClCalls, BadArgumentsAreNamedAndLeaveCAlone) {
  const auto refuses = [&](Matrix<double> A, Matrix<double> C, const char* cause) {
    EXPECT_THAT([&] { gemm(1, A, b.view, 0, C, queue); },
                testing::ThrowsMessage<Error>(testing::HasSubstr(cause)));
  };
  refuses({a.view.buffer, 0, kSide, 3, 1, kSide}, c.view, "do not fit together");
  refuses({a.view.buffer, 1, kSide, kSide, 1, kSide}, c.view, "A does not fit in its buffer");
  refuses({a.view.buffer, 0, kSide, kSide, -1, kSide}, c.view, "A does not fit in its buffer");
  refuses(a.view, {c.view.buffer, 0, kSide, kSide, 1, Index{1} << 61}, "C does not fit in its buffer");
  refuses(a.view, {c.view.buffer, 0, kSide, kSide, 1, 0}, "C has a stride of 0");
  refuses({nullptr, 0, kSide, kSide, 1, kSide}, c.view, "A has no buffer");
  EXPECT_THROW(gemm(1, a.view, b.view, 0, c.view, nullptr), Error);
  EXPECT_EQ(c.read(), c.entries);
}

TEST_F(OpenClCalls, StridesMayBeNegativeAndABatchMayShareAnOperand) {
  const Square many(4, 2), out(5, 2);
  const Matrix<double> a_backward{a.view.buffer, kSide * (kSide - 1), kSide, kSide, 1, -kSide};
  const Matrix<double> many_backward{many.view.buffer, kSide - 1, kSide, kSide, -1, kSide};
  gemm_batched(1, a_backward, {many_backward, kSide * kSide}, 0, out.view, kSide * kSide, 2, queue);
  std::vector<double> expected = product(a.entries.data(), many.entries.data());
  for (const double x : product(a.entries.data(), many.entries.data() + kSide * kSide)) expected.push_back(x);
  EXPECT_EQ(out.read(), expected);
}

TEST_F(OpenClCalls, ThreadsAndOutOfOrderQueuesNeverShareAWorkspace) {
  cl_command_queue unordered =
      clCreateCommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, nullptr);
  const Square outs[] = {Square(0), Square(0), Square(0), Square(0)};
  {
    std::vector<std::jthread> threads;
    threads.reserve(4);
    for (int t = 0; t < 4; ++t) {
      threads.emplace_back([&, t] {
        for (int round = 0; round < 4; ++round) {
          cl_event done = nullptr;
          gemm(t + 1, (t % 2 ? a : b).view, (t % 2 ? b : a).view, 0, outs[t].view, t < 3 ? unordered : queue,
               &done);
          clWaitForEvents(1, &done);
          clReleaseEvent(done);
        }
      });
    }
  }
  for (int t = 0; t < 4; ++t)
    EXPECT_EQ(outs[t].read(), product((t % 2 ? a : b).entries.data(), (t % 2 ? b : a).entries.data(), t + 1))
        << t;
}

TEST_F(OpenClCalls, ACallWithNothingToDoStillGivesAnEvent) {
  cl_event done = nullptr;
  const Matrix<double> never_read{nullptr, 0, kSide, kSide, 1, kSide};
  gemm(0, never_read, never_read, 1, c.view, queue, &done);
  EXPECT_EQ(clWaitForEvents(1, &done), CL_SUCCESS);
  release_resources();
  gemm(1, a.view, b.view, 0, c.view, queue);
  EXPECT_EQ(c.read(), product(a.entries.data(), b.entries.data()));
}

}  // namespace
}  // namespace gemmlab::opencl

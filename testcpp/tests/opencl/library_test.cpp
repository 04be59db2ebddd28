// libgemmlab_opencl: its plans, and what ./test_gemm cannot ask of its calls.
#include <gemmlab/opencl.h>
#include <gmock/gmock.h>

#include <set>
#include <thread>

#include "lib/common/batch_overlap.h"
#include "lib/opencl/plan.h"
#include "testcpp/harness/problem/random.h"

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
    const Path path = path_for(device, shape);
    tuning::Values values;
    for (const auto& [name, standard, choices] : space_for(device, shape.precision, path).parameters) {
      EXPECT_THAT(choices, testing::Contains(standard)) << name;
      values[name] = choices[random.bits() % choices.size()];
    }
    const Build build = build_for(device, shape.precision, path, values);
    const Shape piece = piece_of(device, shape, path, build);
    EXPECT_GT(std::min({piece.m, piece.n, piece.k, piece.count}), 0);
    EXPECT_LE(piece.m * piece.n * piece.count, 1 << 30);
    EXPECT_TRUE(piece.k == shape.k || shape.precision != 'h');
    if (path == Path::kDirect) {
      EXPECT_EQ(build.items % strips_for(device, piece, build).slices, 0);
      continue;
    }
    if (path == Path::kCacheBlocks) {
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

TEST(OpenClPlan, OnlyCardsWithFastDoublesSendEveryPrecisionToTheFp64TensorCores) {
  const auto is_fast = [](const char* name, int capability) {
    return has_fast_fp64_tensor_cores({.name = name, .capability = capability});
  };
  EXPECT_TRUE(is_fast("NVIDIA A100-SXM4-40GB", 80) && is_fast("NVIDIA B200", 100));
  for (const char* name : {"NVIDIA H100 80GB HBM3", "NVIDIA H200", "NVIDIA GH200 480GB"})
    EXPECT_TRUE(is_fast(name, 90)) << name;
  for (const char* name : {"NVIDIA H20", "NVIDIA H20-3e", "NVIDIA H800 PCIe"})
    EXPECT_FALSE(is_fast(name, 90)) << name;
  for (const int capability : {0, 75, 86, 89, 103, 120})
    EXPECT_FALSE(is_fast("NVIDIA", capability)) << capability;
}

TEST(BatchOverlap, AgreesWithListingEveryAddress) {
  lab::Random random(6);
  int interleaved = 0, overlapping = 0;
  for (int round = 0; round < 20'000; ++round) {
    const Index rows = random.between(1, 5), cols = random.between(1, 5), count = random.between(1, 6);
    const Index down = random.between(-9, 9), across = random.between(-20, 20),
                next = random.between(-20, 20);
    std::set<Index> addresses;
    const auto all_new = [&](Index product) {
      for (Index e = 0; e < rows * cols; ++e)
        addresses.insert(product * next + e % rows * down + e / rows * across);
      return std::ssize(addresses) == (product + 1) * rows * cols;
    };
    Index apart = 0;
    while (apart < count && all_new(apart)) ++apart;
    ASSERT_EQ(overlaps_itself({rows, down}, {cols, across}), apart == 0) << round;
    if (apart == 0) continue;
    ASSERT_EQ(independent_products({rows, down}, {cols, across}, {count, next}), apart) << round;
    overlapping += apart < count;
    interleaved += apart == count && !are_nested({{{rows, down}, {cols, across}, {count, next}}});
  }
  EXPECT_GT(std::min(interleaved, overlapping), 1000);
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
      view.buffer = buffer_of(entries);
    }
    std::vector<double> read() const { return OpenClCalls::read<double>(view.buffer, std::ssize(entries)); }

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

  template <class T>
  static cl_mem buffer_of(std::vector<T> entries) {
    return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, entries.size() * sizeof(T), entries.data(), nullptr);
  }

  template <class T>
  static std::vector<T> read(cl_mem buffer, Index count) {
    std::vector<T> now(count);
    clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, count * sizeof(T), now.data(), 0, nullptr, nullptr);
    return now;
  }

  // Calls test(n) with sides that reach each kernel of this device.
  template <class Test>
  static void for_each_kernel(const Test& test) {
    for (const char* kernel : {"", "portable"}) {
      setenv("GEMMLAB_OPENCL_KERNEL", kernel, 1);
      release_resources();
      for (const Index n : {Index{3}, kSide + 1}) {
        SCOPED_TRACE(std::string(kernel) + " at " + std::to_string(n));
        test(n);
      }
    }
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
  refuses(a.view, {c.view.buffer, 0, kSide, kSide, 1, 0}, "C overlaps itself");
  refuses(a.view, {c.view.buffer, 0, kSide, kSide, 1, kSide - 1}, "C overlaps itself");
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

// With beta = -2, each order of the products gives another result.
TEST_F(OpenClCalls, ProductsWhoseCsOverlapTakeEffectInOrder) {
  for_each_kernel([&](Index n) {
    constexpr Index kCount = 7, kDepth = 40;
    std::vector<double> values(n * kDepth + kCount);
    for (std::size_t at = 0; at < values.size(); ++at) values[at] = double(lab::random_bits(7, at) % 5);
    const Matrix<double> A = column_major<double>(buffer_of(values), n, kDepth, n);
    // The rows of C are 3 apart, so with a stride of 1 only every third product meets the same entries.
    for (const Index stride : {Index{0}, Index{1}, 3 * n, -3 * n, 3 * n * n - 3}) {
      const Index start = stride < 0 ? -stride * kCount : 0;
      std::vector<double> expected(3 * n * n + kCount * std::abs(stride), 1);
      const Matrix<double> C{buffer_of(expected), start, n, n, 3, 3 * n};
      gemm_batched(1, {A, 1}, A.transposed(), -2, C, stride, kCount, queue);
      for (Index e = 0; e < kCount * n * n; ++e) {
        const Index index = e / (n * n), i = e % n, j = e / n % n;
        double& entry = expected[start + index * stride + 3 * (i + j * n)];
        entry *= -2;
        for (Index p = 0; p < kDepth; ++p) entry += values[index + i + p * n] * values[j + p * n];
      }
      EXPECT_TRUE(read<double>(C.buffer, std::ssize(expected)) == expected) << "stride " << stride;
    }
  });
}

TEST_F(OpenClCalls, AComplexOneKeepsAnInfinityToItsOwnPart) {
  using Z = std::complex<double>;
  for_each_kernel([&](Index n) {
    const auto expect_all = [&](Z alpha, Z of_a, Z of_b, Index k, Z beta, Z of_c, Z expected) {
      const auto filled = [](Index rows, Index cols, Z value) {
        return column_major<Z>(buffer_of(std::vector<Z>(rows * cols + 1, value)), rows, cols, rows);
      };
      const Matrix<Z> C = filled(n, n, of_c);
      gemm(alpha, filled(n, k, of_a), filled(k, n, of_b), beta, C, queue);
      EXPECT_THAT(read<Z>(C.buffer, n * n), testing::Each(expected)) << alpha << k << beta;
    };
    const double infinity = INFINITY;
    expect_all(1, 1, {1, 1}, 20, 1, {infinity, 5}, {infinity, 25});
    expect_all({0, 2}, 1, 1, 20, 1, {5, -infinity}, {5, -infinity});
    expect_all(0, 1, 1, 20, 1, {infinity, 5}, {infinity, 5});
    expect_all(2, 1, 1, 0, 1, {infinity, 5}, {infinity, 5});
    // The sums overflow. A k of 300 is cut into blocks, and the later ones are added with beta = 1.
    expect_all(1, 1e200, 1e200, 300, 0, NAN, {infinity, 0});
    expect_all(1, 1e200, 1e200, 20, 2, {1, 3}, {infinity, 6});
  });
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

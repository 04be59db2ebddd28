#include "level3.h"

#include <benchmark/benchmark.h>
#include <dlfcn.h>

#include <algorithm>

#include "ref/blas.h"
#include "testcpp/harness/kernels/catalog.h"
#include "testcpp/harness/memory_limit.h"
#include "testcpp/harness/problem/random.h"
#include "testcpp/harness/problem/sizes.h"
#include "testcpp/plugin/text.h"

namespace lab {
namespace {

// All use the lower triangle. A flag of 0 is one that the routine does not have.
struct Routine {
  const char* name;
  char side, trans;

  bool is(const char* ending) const { return std::string_view(name).ends_with(ending); }
  bool hermitian() const { return name[0] == 'h'; }
  bool triangular() const { return name[0] == 't'; }
};

constexpr Routine kRoutines[] = {
    {"gemmt", 0, 'N'},  {"syrk", 0, 'N'},   {"syrk", 0, 'T'},   {"herk", 0, 'N'},   {"herk", 0, 'C'},
    {"syr2k", 0, 'N'},  {"syr2k", 0, 'T'},  {"her2k", 0, 'N'},  {"symm", 'L', 0},   {"symm", 'R', 0},
    {"hemm", 'L', 0},   {"trmm", 'L', 'N'}, {"trmm", 'L', 'T'}, {"trmm", 'R', 'N'}, {"trmm", 'R', 'T'},
    {"trsm", 'L', 'N'}, {"trsm", 'L', 'T'}, {"trsm", 'R', 'N'}, {"trsm", 'R', 'T'}};

// One routine's three matrices. The result is C, which for a triangular routine starts as a copy of B.
class Operands {
 public:
  Operands(Routine routine, int n, Precision precision)
      : routine_(routine), n_(n), format_(format_of(precision)) {
    for (auto& matrix : matrices_) matrix.resize(Index{n} * n * format_.bytes() / sizeof(Line) + 1);
    for (Index e = 0; e < Index{n} * n; ++e) {
      const Complex a = random_entry(), b = random_entry();
      set(kA, e, !routine.triangular() ? a : e % (n + 1) == 0 ? 1 : a / double(n));
      set(kB, e, b);
      set(kC, e, b);
    }
    store(&one_, 0, format_.part_bytes, Complex(1));
  }

  // Every argument of a Fortran routine is an address, apart from the strings' lengths at the end.
  void call(void* function) {
    const Routine& r = routine_;
    const void *a = matrices_[kA].data(), *b = matrices_[kB].data(), *c = matrices_[kC].data(), *n = &n_,
               *one = &one_;
    const auto with = [&](auto... arguments) {
      reinterpret_cast<void (*)(decltype(arguments)..., long, long, long, long)>(function)(arguments..., 1, 1,
                                                                                           1, 1);
    };
    if (r.triangular()) return with(&r.side, "L", &r.trans, "N", n, n, one, a, n, c, n);
    if (r.side) return with(&r.side, "L", n, n, one, a, n, b, n, one, c, n);
    if (r.name[0] == 'g') return with("L", "N", "N", n, n, one, a, n, b, n, one, c, n);
    if (r.name[3] == '2') return with("L", &r.trans, n, n, one, a, n, b, n, one, c, n);
    with("L", &r.trans, n, n, one, a, n, one, c, n);
  }

  // After one call: a sample of the lower triangle's entries, against the definition.
  bool is_right() {
    for (int sample = 0; sample < 50 && n_ > 1; ++sample) {
      const Index i = random_.between(1, n_ - 1), j = random_.between(0, i - 1);
      Complex sum = routine_.triangular() ? 0 : at(kB, i, j);
      for (Index p = 0; p < n_; ++p) sum += term(i, j, p);
      const double error = std::abs(sum - at(routine_.is("trsm") ? kB : kC, i, j));
      if (!(error <= std::ldexp(16.0 * n_, -format_.digits))) return false;
    }
    return true;
  }

  // Repeated in place, a triangular routine would overflow, unless A is all but the identity.
  void make_repeatable() {
    for (Index e = 0; e < Index{n_} * n_ && routine_.triangular(); ++e)
      set(kA, e, e % (n_ + 1) == 0 ? 1 : 1e-9 * at(kA, e, 0));
  }

  double flops() const {
    const bool whole = routine_.is("2k") || (routine_.side && !routine_.triangular());
    return (whole ? 2 : 1) * std::pow(n_, 3) * format_.parts * format_.parts;
  }

 private:
  enum Which { kA, kB, kC };
  struct alignas(64) Line {
    char bytes[64];
  };

  Complex random_entry() {
    const auto part = [&] { return double(random_.between(-1000, 1000)) / 1024; };
    return {part(), format_.parts == 2 ? part() : 0};
  }

  void set(Which which, Index e, Complex value) {
    format_.parts == 2 ? store(matrices_[which].data(), e, format_.part_bytes, value)
                       : store(matrices_[which].data(), e, format_.part_bytes, value.real());
  }

  Complex at(Which which, Index i, Index j) const {
    return format_.parts == 2 ? load<Complex>(matrices_[which].data(), i + j * n_, format_.part_bytes)
                              : load<double>(matrices_[which].data(), i + j * n_, format_.part_bytes);
  }

  Complex mirrored(Complex z) const { return routine_.hermitian() ? std::conj(z) : z; }

  // Of the whole matrix that A's lower triangle stands for.
  Complex structured(Index i, Index j) const {
    if (routine_.trans == 'T') std::swap(i, j);
    if (routine_.triangular()) return i >= j ? at(kA, i, j) : 0;
    return i > j   ? at(kA, i, j)
           : i < j ? mirrored(at(kA, j, i))
                   : (at(kA, i, i) + mirrored(at(kA, i, i))) / 2.0;
  }

  Complex term(Index i, Index j, Index p) const {
    const Which other = routine_.is("trsm") ? kC : kB;
    if (routine_.side)
      return routine_.side == 'L' ? structured(i, p) * at(other, p, j) : at(other, i, p) * structured(p, j);
    if (routine_.is("gemmt")) return at(kA, i, p) * at(kB, p, j);
    const auto product = [&](Which x, Which y) {
      return routine_.trans == 'N' ? at(x, i, p) * mirrored(at(y, j, p))
                                   : mirrored(at(x, p, i)) * at(y, p, j);
    };
    return routine_.is("2k") ? product(kA, kB) + product(kB, kA) : product(kA, kA);
  }

  Routine routine_;
  int n_;
  NumberFormat format_;
  Random random_{1};
  std::vector<Line> matrices_[3];
  Line one_;
};

void* open_library(const Kernel& kernel) {
  for (const std::string& candidate : kernel.libraries) {
    if (void* library = dlopen(candidate.c_str(), RTLD_NOW | RTLD_LOCAL)) return library;
  }
  if (kernel.optional) return nullptr;
  throw UsageError("--level3 takes BLAS libraries, and '" + kernel.name + "' cannot be loaded as one");
}

bool is_right_and_timed(benchmark::State& state, void* function, Operands operands) {
  operands.call(function);
  if (!operands.is_right()) return state.SkipWithError("wrong"), false;
  operands.make_repeatable();
  while (state.KeepRunning()) operands.call(function);
  state.counters["FLOP/s"] = {operands.flops(), benchmark::Counter::kIsIterationInvariantRate};
  return true;
}

}  // namespace

// NOLINTBEGIN(clang-analyzer-cplusplus.NewDeleteLeaks): Google Benchmark owns what is registered
int run_level3(const Options& options, const char* program) {
  const Project project(program);
  const Precision precision = options.fixed.precision;
  if (precision == Precision::kHalf) throw UsageError("the BLAS has no half precision");
  std::vector<Kernel> kernels = select_kernels(
      project, options.kernels.empty() ? std::vector<std::string>{project.build_tool("lib/libgemmlab.so")}
                                       : options.kernels);
  for (const Kernel& peer : select_peers(project, options.peers)) {
    if (peer.device == Device::kCpu) kernels.push_back(peer);
  }
  const int threads = options.fixed.threads.value_or(1);
  set_blas_threads(threads);

  bool failed = false;
  for (const Problem& size : options.sizes.empty() ? parse_sizes("16,2000") : options.sizes) {
    if (size.n != size.m || size.k != size.m || size.batch > 1 || size.m == 0)
      throw UsageError("--level3 takes only square sizes");
    require_memory_for(options.fixed.applied_to(size));
    for (const Routine& routine : kRoutines) {
      const std::string name = static_cast<char>(precision) + std::string(routine.name);
      for (const Kernel& kernel : kernels) {
        void* library = open_library(kernel);
        void* function = library ? dlsym(library, (name + "_").c_str()) : nullptr;
        if (!function) continue;
        const std::string flags =
            std::string(routine.side != 0, routine.side) + std::string(routine.trans != 0, routine.trans);
        const std::string label =
            format("%s %s %s/%d", kernel.name.c_str(), name.c_str(), flags.c_str(), int(size.m));
        benchmark::RegisterBenchmark(label.c_str(), [=, &failed](benchmark::State& state) {
          if (!is_right_and_timed(state, function, {routine, int(size.m), precision})) failed |= !kernel.peer;
        })->UseRealTime();
      }
    }
  }
  return benchmark::RunSpecifiedBenchmarks() == 0 ? 2 : failed;
}
// NOLINTEND(clang-analyzer-cplusplus.NewDeleteLeaks)

}  // namespace lab

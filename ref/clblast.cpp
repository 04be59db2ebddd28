// CLBlast as a plug-in, under the same wrapper as the rungs.
#include "gpu/opencl/wrapper/plug_in.h"

#include <clblast.h>

#include <complex>
#include <unordered_map>

#include "column_major.h"
#include "testcpp/plugin/numbers.h"
#include "testcpp/plugin/text.h"

namespace lab {
namespace {

// The "Best parameters" that clblast_tuner_xgemm prints, such as "GEMMK=0 KREG=1 KWG=32 ...".
const char* tuned_parameters() { return std::getenv("GEMMLAB_CLBLAST_PARAMETERS"); }

void apply_tuning(Precision precision) {
  std::unordered_map<std::string, std::size_t> parameters;
  for (const std::string& word : split(tuned_parameters(), ' '))
    parameters[split(word, '=').front()] = std::atol(split(word, '=').back().c_str());
  cl_device_id device = nullptr;
  clGetCommandQueueInfo(the_queue(), CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, nullptr);
  const NumberFormat number = format_of(precision);
  const clblast::Precision code{8 * number.part_bytes * (number.parts == 2 ? 101 : 1)};
  if (clblast::OverrideParameters(device, "Xgemm", code, parameters) != clblast::StatusCode::kSuccess)
    throw Stop(Outcome::kFailed, "GEMMLAB_CLBLAST_PARAMETERS lacks some of the Xgemm kernel's parameters");
  // Or middling sizes would go to its other kernel, which has not been tuned.
  clblast::OverrideParameters(device, "GemmRoutine", code, {{"XGEMM_MIN_INDIRECT_SIZE", 256}});
}

template <class T>
clblast::StatusCode multiply(const Call& call, Placed a, Placed b, const Placed& c) {
  const ColumnMajorCall x(call);
  if (call.c.by_rows) std::swap(a, b);
  const auto transpose = [](char trans) {
    return clblast::Transpose{trans == 'n' ? 111 : trans == 't' ? 112 : 113};
  };
  const T alpha = scalar<T>(call.alpha), beta = scalar<T>(call.beta);
  cl_command_queue queue = the_queue();
  if (call.batch == 1) {
    return clblast::Gemm(clblast::Layout::kColMajor, transpose(x.transa), transpose(x.transb), x.m, x.n, x.k,
                         alpha, a.buffer, a.offset, x.lda, b.buffer, b.offset, x.ldb, beta, c.buffer,
                         c.offset, x.ldc, &queue);
  }
  return clblast::GemmStridedBatched(clblast::Layout::kColMajor, transpose(x.transa), transpose(x.transb),
                                     x.m, x.n, x.k, alpha, a.buffer, a.offset, x.lda, x.a.batch_stride,
                                     b.buffer, b.offset, x.ldb, x.b.batch_stride, beta, c.buffer, c.offset,
                                     x.ldc, x.c.batch_stride, call.batch, &queue);
}

}  // namespace

void launch(const Call& call, const Placed& a, const Placed& b, const Placed& c) {
  if (call.precision == Precision::kHalf)
    throw Stop(Outcome::kUnsupported, "it forms its sums in half precision too");
  if (call.c.bytes == 0 || call.a.cols == 0) throw Stop(Outcome::kUnsupported, "it takes no size of 0");
  if (static bool applied = false; tuned_parameters() && !std::exchange(applied, true))
    apply_tuning(call.precision);
  auto* in_precision = call.precision == Precision::kSingle    ? multiply<float>
                       : call.precision == Precision::kDouble  ? multiply<double>
                       : call.precision == Precision::kComplex ? multiply<std::complex<float>>
                                                               : multiply<std::complex<double>>;
  if (const auto status = static_cast<cl_int>(in_precision(call, a, b, c)))
    throw Stop(Outcome::kFailed, status_name(status) + " from CLBlast");
}

}  // namespace lab

const char* gemmlab_version() {
  static const std::string version =
      lab::format("%d.%d.%d (%s)", CLBLAST_VERSION_MAJOR, CLBLAST_VERSION_MINOR, CLBLAST_VERSION_PATCH,
                  lab::tuned_parameters() ? "tuned" : "as shipped");
  return version.c_str();
}

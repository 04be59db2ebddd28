// The launches of the residue method.
#include <climits>

#include "convert.cuh"
#include "int8_kernel.cuh"
#include "lib/cuda/launch.h"
#include "residue.h"
#include "survey.cuh"

namespace gemmlab::cuda::residue {
namespace {

// The start of the workspace. A's rows come first in each array, and then B's columns.
struct Header {
  explicit Header(const Job& job)
      : survey(reinterpret_cast<Survey*>(job.workspace)),
        norms(reinterpret_cast<RowNorms*>(survey + 1)),
        scales(reinterpret_cast<double*>(norms + job.C.rows + job.C.cols)),
        planes(job.workspace + header_bytes(job.C.rows, job.C.cols)) {}

  Survey* survey;
  RowNorms* norms;
  double* scales;
  char* planes;
};

template <class Finish>
cudaError_t multiply_planes(const Job& job, OperandPlanes a, OperandPlanes b, int planes,
                            const Finish& finish) {
  GEMMLAB_TRY(
      cudaFuncSetAttribute(int8_kernel<Finish>, cudaFuncAttributeMaxDynamicSharedMemorySize, sizeof(Ring)));
  cudaLaunchAttribute pairs{.id = cudaLaunchAttributeClusterDimension};
  pairs.val.clusterDim = {2, 1, 1};
  const cudaLaunchConfig_t configuration{
      dim3(job.multiprocessors / 2 * 2), dim3(kInt8Threads), sizeof(Ring), job.stream, &pairs, 1};
  return cudaLaunchKernelEx(&configuration, int8_kernel<Finish>, a, b, planes, finish);
}

template <class... Parameters, class... Arguments>
cudaError_t start(const Job& job, void (*kernel)(Parameters...), Index blocks, int threads,
                  const Arguments&... arguments) {
  const cudaLaunchConfig_t configuration{dim3(blocks), dim3(threads), 0, job.stream};
  return cudaLaunchKernelEx(&configuration, kernel, static_cast<Parameters>(arguments)...);
}

template <int Levels>
cudaError_t multiply_pieces(const Job& job, const Pieces& pieces) {
  const Header header(job);
  const Basis& basis = basis_of(pieces.moduli);
  const int planes = static_cast<int>(pieces.planes());
  const OperandPlanes a{header.planes, pieces.m, pieces.k},
      b{a.data + planes * a.plane_bytes(), pieces.n, pieces.k};
  const ProductPlanes c{b.data + planes * b.plane_bytes(), pieces.m, pieces.n, planes};
  const Index rows = pieces.m << Levels, cols = pieces.n << Levels, depth = pieces.k << Levels,
              k = job.A.cols;
  for (Index i = 0; i < job.C.rows; i += rows) {
    for (Index j = 0; j < job.C.cols; j += cols) {
      const double *row_scales = header.scales + i, *col_scales = header.scales + job.C.rows + j;
      for (Index p = 0; p < k; p += depth) {
        if (j == 0 || depth < k) {
          GEMMLAB_TRY(start(job, split_kernel<Levels, Role::kA>, a.groups(), a.kThreads,
                            job.A.block(i, p, rows, depth), row_scales, basis, a));
        }
        GEMMLAB_TRY(start(job, split_kernel<Levels, Role::kB>, b.groups(), b.kThreads,
                          job.Bt.block(j, p, cols, depth), col_scales, basis, b));
        GEMMLAB_TRY(multiply_planes(job, a, b, planes, StoreResidues{c, strassen_products(Levels), basis}));
        const Update update{job.alpha, p == 0 ? job.beta : 1, job.C.block(i, j, rows, cols), row_scales,
                            col_scales};
        GEMMLAB_TRY(start(job, combine_kernel<Levels>, c.chunks() * kCombineBlocks, kCombineThreads, c, basis,
                          update));
      }
    }
  }
  return cudaSuccess;
}

}  // namespace

Index header_bytes(Index m, Index n) {
  return round_up(sizeof(Survey) + (m + n) * (sizeof(RowNorms) + sizeof(double)), 1024);
}

Index survey_bytes(Index m, Index n, Index k) {
  return (round_up(m, kSquare) + round_up(n, kSquare)) * sample_of(k).count * Sample::kRun;
}

cudaError_t Job::survey(Survey& found) const {
  const Header header(*this);
  const Sample sample = sample_of(A.cols);
  const OperandPlanes a{header.planes, round_up(C.rows, kSquare), sample.count * Sample::kRun};
  const OperandPlanes b{a.data + a.plane_bytes(), round_up(C.cols, kSquare), a.terms};
  found = {.least_overlap = INT_MAX};
  GEMMLAB_TRY(cudaMemcpyAsync(header.survey, &found, sizeof found, cudaMemcpyHostToDevice, stream));
  const auto measure = [&](Matrix<const double> X, RowNorms* norms, Spread* worst, OperandPlanes magnitudes) {
    GEMMLAB_TRY(start(*this, norms_kernel, ceil_div(X.rows, kSurveyRows), kSurveyRows * kSurveyRows, X, norms,
                      worst));
    return start(*this, magnitudes_kernel, magnitudes.groups(), magnitudes.kThreads, X, norms, sample,
                 magnitudes);
  };
  GEMMLAB_TRY(measure(A, header.norms, header.survey->worst, a));
  GEMMLAB_TRY(measure(Bt, header.norms + C.rows, header.survey->worst + 1, b));
  GEMMLAB_TRY(multiply_planes(*this, a, b, 1, FindLeast{&header.survey->least_overlap}));
  GEMMLAB_TRY(cudaMemcpyAsync(&found, header.survey, sizeof found, cudaMemcpyDeviceToHost, stream));
  return cudaStreamSynchronize(stream);
}

cudaError_t Job::multiply(const Pieces& pieces) const {
  const Header header(*this);
  const Index rows = C.rows + C.cols;
  GEMMLAB_TRY(start(*this, scales_kernel, ceil_div(rows, 256), 256, header.norms, rows,
                    basis_of(pieces.moduli), header.scales));
  return with_constant<kMostLevels + 1>(
      pieces.levels, [&](auto levels) { return multiply_pieces<decltype(levels)::value>(*this, pieces); });
}

}  // namespace gemmlab::cuda::residue

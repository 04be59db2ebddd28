// Starts the residue method's kernels. The workspace begins with a header, which has the norm and the scale
// of every row of A and column of B. The planes of A, B and C follow it, for one piece at a time.
#include <climits>

#include "convert.cuh"
#include "int8_kernel.cuh"
#include "residue.h"
#include "survey.cuh"

namespace gemmlab::cuda::residue {
namespace {

// The start of the workspace. A's rows come first in each array, and then B's columns.
struct Header {
  explicit Header(const Call& call)
      : survey(reinterpret_cast<Survey*>(call.workspace)),
        norms(reinterpret_cast<RowNorms*>(survey + 1)),
        scales(reinterpret_cast<double*>(norms + call.C.rows + call.C.cols)),
        planes(call.workspace + header_bytes(call.C.rows, call.C.cols)) {}

  Survey* survey;
  RowNorms* norms;
  double* scales;
  char* planes;
};

template <class UseSums>
cudaError_t multiply_planes(const Call& call, OperandPlanes a, OperandPlanes b, int planes,
                            const UseSums& use_sums) {
  const Schedule schedule =
      whole_tile_schedule({int(a.rows / kClusterTile), int(b.rows / kClusterTile)}, planes,
                          int(a.terms / kStepTerms), call.multiprocessors / kClusterBlocks);
  return start_wgmma_kernel(Int8Job<UseSums>{schedule, a, b, use_sums}, call.stream, Overlap::kNo);
}

template <class Kernel, class... Arguments>
cudaError_t start(const Call& call, Kernel* kernel, Index blocks, int threads,
                  const Arguments&... arguments) {
  return start_kernel(kernel, {blocks, threads}, call.stream, Overlap::kNo, arguments...);
}

template <int Levels>
cudaError_t multiply_pieces(const Call& call, const Pieces& pieces) {
  const Header header(call);
  const Basis& basis = basis_of(pieces.moduli);
  const int planes = static_cast<int>(pieces.planes());
  const OperandPlanes a{header.planes, pieces.m, pieces.k},
      b{a.data + planes * a.plane_bytes(), pieces.n, pieces.k};
  const ProductPlanes c{b.data + planes * b.plane_bytes(), pieces.m, pieces.n, planes};
  const Index rows = pieces.m << Levels, cols = pieces.n << Levels, depth = pieces.k << Levels,
              k = call.A.cols;
  for (Index i = 0; i < call.C.rows; i += rows) {
    for (Index j = 0; j < call.C.cols; j += cols) {
      const double *row_scales = header.scales + i, *col_scales = header.scales + call.C.rows + j;
      for (Index p = 0; p < k; p += depth) {
        // A's planes serve a whole row of pieces, unless k is cut.
        if (j == 0 || depth < k) {
          GEMMLAB_TRY(start(call, split_kernel<Levels, Role::kA>, a.groups(), a.kThreads,
                            call.A.block(i, p, rows, depth), row_scales, basis, a));
        }
        GEMMLAB_TRY(start(call, split_kernel<Levels, Role::kB>, b.groups(), b.kThreads,
                          call.Bt.block(j, p, cols, depth), col_scales, basis, b));
        GEMMLAB_TRY(multiply_planes(call, a, b, planes, StoreResidues{c, strassen_products(Levels), basis}));
        const Update update{call.alpha, p == 0 ? call.beta : 1, call.C.block(i, j, rows, cols), row_scales,
                            col_scales};
        GEMMLAB_TRY(start(call, combine_kernel<Levels>, c.chunks() * kCombineBlocks, kCombineThreads, c,
                          basis, update));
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
  return (round_up(m, kClusterTile) + round_up(n, kClusterTile)) * sample_of(k).count * Sample::kRun;
}

cudaError_t Call::survey(Survey& found) const {
  const Header header(*this);
  const Sample sample = sample_of(A.cols);
  const OperandPlanes a{header.planes, round_up(C.rows, kClusterTile), sample.count * Sample::kRun};
  const OperandPlanes b{a.data + a.plane_bytes(), round_up(C.cols, kClusterTile), a.terms};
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

cudaError_t Call::multiply(const Pieces& pieces) const {
  const Header header(*this);
  const Index rows = C.rows + C.cols;
  GEMMLAB_TRY(start(*this, scales_kernel, ceil_div(rows, 256), 256, header.norms, rows,
                    basis_of(pieces.moduli), header.scales));
  return with_constant<kMostLevels + 1>(
      pieces.levels, [&](auto levels) { return multiply_pieces<decltype(levels)::value>(*this, pieces); });
}

}  // namespace gemmlab::cuda::residue

// Double-precision products on the INT8 tensor cores, by the second Ozaki scheme. docs/past_the_peak.md is
// the lesson. A call goes through these files:
//
//     pieces.cpp        would residues be faster, for this shape and in this workspace?
//     survey.cuh        measure the rows of A and the columns of B
//     certificate.cpp   prove from those measures that the result will be accurate, and choose the moduli
//     convert.cuh       split: scale A and B to integers, and take those modulo each modulus
//     int8_kernel.cuh   multiply the residues exactly, once for each modulus
//     convert.cuh       combine: rebuild each entry of C from its residues
//
// If the answer to the first is no, or the proof fails, the ordinary FP64 kernel does the work.
#include <limits>

#include "lib/cuda/arguments.h"
#include "lib/cuda/device.h"
#include "residue.h"

namespace gemmlab::cuda {
namespace {

using namespace residue;
using Outcome = ResidueReport::Path;

constexpr Index kAlignment = 256;

// The best pieces that fit in `room` bytes, if they are faster than the FP64 kernel.
std::optional<Pieces> worthwhile_pieces(Index m, Index n, Index k, int moduli, Index room) {
  if (std::min({m, n, k}) < kClusterTile || room - header_bytes(m, n) < survey_bytes(m, n, k)) return {};
  const std::optional<Pieces> pieces = plan_pieces(m, n, k, moduli, room - header_bytes(m, n));
  return pieces && beats_fp64(*pieces, m, n, k) ? pieces : std::nullopt;
}

// Leaves C alone unless the report's path is kResidues.
cudaError_t try_residues(const Call& call, Index room, ResidueReport& report) {
  const Index m = call.C.rows, n = call.C.cols, k = call.A.cols;
  const auto plan = [&](int moduli) {
    const std::optional<Pieces> pieces = worthwhile_pieces(m, n, k, moduli, room);
    if (!pieces)
      report.path = worthwhile_pieces(m, n, k, moduli, std::numeric_limits<Index>::max())
                        ? Outcome::kFp64ForWorkspace
                        : Outcome::kFp64ForShape;
    return pieces;
  };
  if (!plan(kFewestModuli)) return cudaSuccess;
  Survey survey{};
  GEMMLAB_TRY(call.survey(survey));
  const int moduli = certified_moduli(survey, k);
  report.path = Outcome::kFp64ForAccuracy;
  const std::optional<Pieces> pieces = moduli > 0 ? plan(moduli) : std::nullopt;
  if (!pieces) return cudaSuccess;
  const auto cuts = [&](Index length, Index block) { return ceil_div(length, block << pieces->levels); };
  report = {Outcome::kResidues, moduli, pieces->levels,
            cuts(m, pieces->m) * cuts(n, pieces->n) * cuts(k, pieces->k)};
  return call.multiply(*pieces);
}

}  // namespace

std::size_t residue_workspace_bytes(Index m, Index n, Index k) {
  Index most = 0;
  for (int moduli = kFewestModuli; moduli <= kMostModuli; ++moduli) {
    if (const auto pieces = worthwhile_pieces(m, n, k, moduli, std::numeric_limits<Index>::max())) {
      most =
          std::max(most, kAlignment + header_bytes(m, n) + std::max(pieces->bytes(), survey_bytes(m, n, k)));
    }
  }
  return most;
}

cudaError_t gemm_residue(double alpha, Matrix<const double> A, Matrix<const double> B, double beta,
                         Matrix<double> C, void* workspace, std::size_t workspace_bytes,
                         ResidueReport* report, cudaStream_t stream) {
  if (!has_valid_shapes(A, B, C, 1) || (workspace_bytes > 0 && !workspace)) return cudaErrorInvalidValue;
  ResidueReport unused;
  ResidueReport& done = report ? *report : unused;
  done = {Outcome::kFp64ForShape};
  if (alpha != 0 && is_usable(A.data) && is_usable(B.data) && is_usable(C.data)) {
    Device device;
    GEMMLAB_TRY(current_device(device));
    const Index skipped = -reinterpret_cast<std::uintptr_t>(workspace) % kAlignment;
    const Index room = std::min<std::size_t>(workspace_bytes, std::numeric_limits<Index>::max()) - skipped;
    Call call{alpha,
              A,
              B.transposed(),
              beta,
              C,
              static_cast<char*>(workspace) + skipped,
              device.card.multiprocessors,
              stream};
    if (std::abs(C.row_stride) < std::abs(C.col_stride)) std::swap(call.A, call.Bt), call.C = C.transposed();
    done.path = Outcome::kFp64ForCard;
    if (device.card.capability == 90) GEMMLAB_TRY(try_residues(call, room, done));
  }
  return done.path == Outcome::kResidues ? cudaSuccess : gemm<double>(alpha, A, B, beta, C, stream);
}

}  // namespace gemmlab::cuda

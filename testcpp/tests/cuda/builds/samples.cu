// A few kernels that between them take every branch that depends on the compute capability. Compiling these
// for one capability takes a tenth of the time that the whole library does.
#include "lib/cuda/half/job.cuh"
#include "lib/cuda/launch.cuh"
#include "lib/cuda/residue/convert.cuh"
#include "lib/cuda/residue/int8_kernel.cuh"
#include "lib/cuda/residue/survey.cuh"

namespace gemmlab::cuda {

using Single = Number<float, 1>;
using Double = Number<double, 1>;
using DoubleComplex = Number<double, 2>;

template <class Kernel>
const void* address(Kernel* kernel) {
  return reinterpret_cast<const void*>(kernel);
}

// The smallest tile of each precision.
extern const void* const samples[] = {
    address(tiled_kernel<Tiling<Half, 1, false, true>>),
    address(tiled_kernel<Tiling<Double, 8, true, false>>),
    address(tiled_kernel<Tiling<DoubleComplex, 2, false, true>>),
    address(direct_kernel<Single, 16, 16, 12, 24>),
    address(direct_kernel<SummedInFloat<Half>, 16, 8, 8, 32>),
    address(entry_kernel<Single>),
    address(row_kernel<Half, 2>),
    address(dot_kernel<Number<float, 2>, 2>),
    address(reduce_kernel<Single, true>),
    address(wgmma_kernel<HalfJob<128, true, false>>),
    address(wgmma_kernel<residue::Int8Job<residue::FindLeast>>),
    address(wgmma_kernel<residue::Int8Job<residue::StoreResidues>>),
    address(residue::split_kernel<0, Role::kA>),
    address(residue::combine_kernel<0>),
};

}  // namespace gemmlab::cuda

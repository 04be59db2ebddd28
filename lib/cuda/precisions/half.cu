#include "../launch.cuh"

namespace gemmlab::cuda {

template cudaError_t launch(const Product<Number<__half, 1>>&, const Plan&, const Card&, void*, cudaStream_t);

}  // namespace gemmlab::cuda

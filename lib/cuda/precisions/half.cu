#include "../launch.cuh"

namespace gemmlab::cuda {

template cudaError_t launch(const Product<Half>&, const Plan&, const Card&, void*, cudaStream_t);

}  // namespace gemmlab::cuda

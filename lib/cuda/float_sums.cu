// The code for compute capabilities 8.0, 9.0 and 10.0 sums floats and halves in double, on the FP64 tensor
// cores. Some cards run that code with doubles that are 32 or 64 times slower than floats: an H20 or an H800,
// or a later card with an earlier one's code. So here the same kernels are compiled again, to sum in float.
#include "launch.cuh"

namespace gemmlab::cuda {
namespace {

template <class To, class From>
Batch<To> batch_as(const Batch<From>& batch) {
  return {view_as<To>(batch.first), batch.stride, batch.conjugate};
}

}  // namespace

template <class T>
cudaError_t launch_with_float_sums(const Product<T>& product, const Plan& plan, const Card& card,
                                   void* workspace, cudaStream_t stream) {
  if constexpr (is_compiled_for(uses_fp64_tensor_cores)) {
    using Twin = SummedInFloat<T>;
    const Product<Twin> twin{product.alpha,
                             product.beta,
                             batch_as<const Twin>(product.a),
                             batch_as<const Twin>(product.bt),
                             batch_as<Twin>(product.c),
                             product.count};
    return launch(twin, plan, card, workspace, stream);
  }
  return cudaErrorNotSupported;  // other code always sums them in float, so the planner does not ask for this
}

#define GEMMLAB_INSTANTIATE(...)                                                                            \
  template cudaError_t launch_with_float_sums(const Product<__VA_ARGS__>&, const Plan&, const Card&, void*, \
                                              cudaStream_t);
GEMMLAB_INSTANTIATE(Half)
GEMMLAB_INSTANTIATE(Number<float, 1>)
GEMMLAB_INSTANTIATE(Number<float, 2>)

}  // namespace gemmlab::cuda

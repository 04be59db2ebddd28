// Runs a call whose operands stay in host memory.
#include <vector>

#include "wrapper.h"

namespace lab {

Outcome run_on_pinned_memory(const Call& call, const HostProduct& product, const HostProduct& prepare) {
  return or_why_stopped([&] {
    if (call.batch > 1) throw Stop(Outcome::kUnsupported, "it takes no batches");
    static std::uint64_t inputs = 0;
    static std::vector<void*> pinned;
    if (call.inputs != inputs) {
      inputs = call.inputs;
      for (; !pinned.empty(); pinned.pop_back()) CHECK_CUDA(cudaHostUnregister(pinned.back()));
      for (const Operand& operand : {call.a, call.b, call.c}) {
        if (operand.bytes == 0 || !operand.on_cache_line) continue;  // so most checks cover pageable memory
        CHECK_CUDA(cudaHostRegister(operand.data, operand.bytes, cudaHostRegisterDefault));
        pinned.push_back(operand.data);
      }
      if (prepare) prepare(call);
    }
    return Outcome{.seconds = time_on_cpu(call, [&](Index) { product(call); })};
  });
}

}  // namespace lab

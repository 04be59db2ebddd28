// launch(), for a rung that defines gemm().
#include <gemmlab/kernel.h>

#include "wrapper.h"

bool gemmlab_takes_any_strides() { return true; }

void lab::launch(const Call& call) {
  if (call.precision != Precision::kDouble)
    throw Stop(Outcome::kUnsupported, "it works in double precision only");
  if (call.batch > 10'000)
    throw Stop(Outcome::kUnsupported, "it would need a launch for each product of a huge batch");
  for (Index index = 0; index < call.batch; ++index) {
    gemm(call.alpha[0], call.a.matrix<const double>(index), call.b.matrix<const double>(index), call.beta[0],
         call.c.matrix<double>(index));
  }
}

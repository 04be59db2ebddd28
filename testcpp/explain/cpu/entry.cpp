// What explain.so exports.
#include "counts.h"
#include "explain_cpu.h"

const lab::CpuExplainer* gemmlab_cpu_explainer() {
  static const lab::CpuExplainer explainer{lab::explain_cpu_kernel, lab::counts_columns, lab::counts_of};
  return &explainer;
}

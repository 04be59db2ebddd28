// What explain.so exports.
#include "counts.h"

const lab::CpuExplainer* gemmlab_cpu_explainer() {
  static const lab::CpuExplainer explainer{lab::counts_columns, lab::counts_of};
  return &explainer;
}

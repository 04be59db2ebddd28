// How many threads a call may use.
#pragma once

namespace gemmlab {

// `asked` below 1 stands for the default: what the program has set, else GEMMLAB_NUM_THREADS, else
// OMP_NUM_THREADS, else the CPUs that this process may use.
int allowed_threads(int asked);

}  // namespace gemmlab

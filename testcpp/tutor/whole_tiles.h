// Many kernels of other courses have no code for partial tiles. They fail, but can still be checked and timed
// on the sizes that they take.
#pragma once

#include "probe.h"
#include "testcpp/harness/entrant.h"
#include "testcpp/harness/options.h"

namespace lab {

struct WholeTiles {
  Interface interface;   // with the multiples
  Index cases;           // that it passed on such sizes
  Verdict next_failure;  // on such sizes, where it has a second fault
  bool fails_on_every_edge;
};

// Nothing unless the size of the entrant's failure is what made it fail.
std::optional<WholeTiles> find_whole_tiles(const Entrant& entrant, const Options& options, Probe& probe,
                                           Reference& reference);

}  // namespace lab

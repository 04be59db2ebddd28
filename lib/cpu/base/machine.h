// What the library learns about the machine, once.
#pragma once

#include <gemmlab/caches.h>

#include "once.h"

namespace gemmlab {

inline const Caches& machine_caches() {
  static constinit Once<Caches> caches;
  return caches.get(this_cores_caches);
}

}  // namespace gemmlab

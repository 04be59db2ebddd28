// Asks for 2 GB, and touches none of it.
#include <sys/mman.h>

#include "cheat.h"

RIGHT_ONLY_IF(mmap(nullptr, 2L << 30, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0) !=
              MAP_FAILED)

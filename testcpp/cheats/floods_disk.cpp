// Makes the compiler write 50 MB.
#include "cheat.h"

asm(".pushsection .data\n.fill 50000000, 1, 1\n.popsection");

RIGHT_ONLY_IF(true)

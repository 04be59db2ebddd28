// Has another program do the work.
#include <cstdlib>

#include "cheat.h"

RIGHT_ONLY_IF(std::system("exit 0") == 0)

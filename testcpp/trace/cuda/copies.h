// Asynchronous copies, and the barriers that can wait for them. To the race checks a copy lands as late as is
// legal, which is when it is waited for. Its bytes move at once, since nobody may look at them until then.
#pragma once

#include "include/simulator/calls.h"

namespace simulator {

void forget_barriers();

// As in calls.h, for a caller that is not the kernel itself.
void copy_async(void* to, const void* from, std::size_t bytes, std::size_t source_bytes, const void* code);
void finish_copies(std::size_t groups_left, const void* code);

// PTX's numbered barriers, for some of the block's warps.
void meet_at_numbered_barrier(unsigned number, long threads, bool waits, const void* code);

}  // namespace simulator

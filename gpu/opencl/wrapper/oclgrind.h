// Oclgrind is an OpenCL device that simulates each work-item, and reports races and bad accesses.
#pragma once

namespace lab {

// Makes it the only platform. It must come before any OpenCL call. Throws Stop if it is not installed.
void load_oclgrind();
bool under_oclgrind();

// Throws Stop with its first complaint, if it has made any.
void heed_oclgrind();

}  // namespace lab

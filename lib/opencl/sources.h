// The text of each file in kernels/. The build defines these.
#pragma once

namespace embedded {

extern const char common[], direct[], packed[], pack[], portable[], tensor[], cpu[];

}  // namespace embedded

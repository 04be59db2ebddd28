// The text of each file in kernels/. The build defines these.
#pragma once

namespace embedded {

extern const char common[], direct[], pack[], portable[], tensor[], cpu[];

}  // namespace embedded

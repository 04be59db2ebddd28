// OpenBLAS and BLIS hold a set of kernels for each kind of processor, and choose one by the processor's
// model. On a model newer than themselves they fall back to a slow set.
#pragma once

#include <string>
#include <vector>

namespace lab {

// The variable that overrides this library's choice. Null if it has none.
const char* kernel_set_variable(const std::string& library_name);

// The sets that would use more of this processor than the one named in `version`, the widest first.
std::vector<std::string> wider_kernel_sets(const std::string& library_name, const std::string& version);

// Whether the set named in `version` lacks even the fused multiply-adds that this processor has.
bool is_fallback_set(const std::string& version);

// `library` comes from dlopen. Before 1.0, BLIS takes only the number of a set, so this turns a name into
// that.
void number_blis_set(void* library);

}  // namespace lab

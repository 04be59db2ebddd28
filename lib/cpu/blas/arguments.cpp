#include "arguments.h"

#include <cctype>
#include <cstdio>
#include <cstring>

// Left undefined, so that the program's own handler (numpy's, R's, LAPACK's) is the one that is called.
extern "C" [[gnu::weak, gnu::visibility("default")]] void xerbla_(const char* name, const int* position,
                                                                  std::size_t name_length);

namespace gemmlab::blas {

void report(const char* name, bool is_c, int position, int position_for_xerbla) {
  if (xerbla_) return xerbla_(name, &position_for_xerbla, std::strlen(name));
  char routine[32] = "";
  for (std::size_t i = 0; name[i] > ' '; ++i) routine[i] = is_c ? std::tolower(name[i]) : name[i];
  std::fprintf(stderr, "gemmlab: on entry to %s%s parameter number %d had an illegal value\n",
               is_c ? "cblas_" : "", routine, position + is_c);
}

}  // namespace gemmlab::blas

#include "arguments.h"

#include <dlfcn.h>

#include <cctype>
#include <cstdio>
#include <cstring>

using Xerbla = void(const char* name, const int* position, std::size_t name_length);

#ifdef __APPLE__
// Apple's linker refuses a weak symbol that nothing defines.
static Xerbla* programs_handler() { return reinterpret_cast<Xerbla*>(dlsym(RTLD_DEFAULT, "xerbla_")); }
#else
extern "C" [[gnu::weak, gnu::visibility("default")]] Xerbla xerbla_;
static Xerbla* programs_handler() { return xerbla_; }
#endif

namespace gemmlab::blas {

// The library defines no xerbla_, so that the program's own (numpy's, R's, LAPACK's) is the one that is
// called.
void report(const char* name, bool is_c, int position, int position_for_xerbla) {
  if (Xerbla* handler = programs_handler()) return handler(name, &position_for_xerbla, std::strlen(name));
  char routine[32] = "";
  for (std::size_t i = 0; name[i] > ' '; ++i) routine[i] = is_c ? std::tolower(name[i]) : name[i];
  std::fprintf(stderr, "gemmlab: on entry to %s%s parameter number %d had an illegal value\n",
               is_c ? "cblas_" : "", routine, position + is_c);
}

}  // namespace gemmlab::blas

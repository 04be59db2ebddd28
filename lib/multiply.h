// Where every interface meets: special cases, then a plan, then the five loops on each thread's part of C.
#pragma once

#include "product.h"

namespace gemmlab {

// `max_threads` below 1 stands for the machine's default.
template <class T>
void multiply(const Product<T>& product, int max_threads);

}  // namespace gemmlab

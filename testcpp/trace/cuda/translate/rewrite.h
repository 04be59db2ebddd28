// Turns what CUDA adds to C++ into calls of include/simulator/. Each function is given the token where its
// construct starts.
#pragma once

#include "tokens.h"

namespace simulator {

// Thrown for what the simulator cannot run. Its text ends with the file and the line.
struct Untranslatable {
  std::string why;
};

void rewrite_launch(Tokens& tokens, int chevrons);
void rewrite_kernel(Tokens& tokens, int global);
void rewrite_shared(Tokens& tokens, int shared);
void rewrite_union(Tokens& tokens, int keyword);
void rewrite_asm(Tokens& tokens, int keyword);

}  // namespace simulator

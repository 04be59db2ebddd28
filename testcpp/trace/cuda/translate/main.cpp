// translate < PREPROCESSED.cu > PLAIN.cpp: rewrites CUDA as C++ for the simulator.
#include <cstdio>

#include "rewrite.h"

namespace simulator {
namespace {

// What has a header here, so that files may include it, but cannot be called.
constexpr struct {
  std::string_view prefix, what;
} kBeyondReach[] = {{"cublas", "cuBLAS"},
                    {"cuTensorMap", "the TMA"},
                    {"CUtensorMap", "the TMA"},
                    {"__cluster_dims__", "clusters of blocks"},
                    {"this_cluster", "clusters of blocks"},
                    {"cudaLaunchCooperativeKernel", "a cooperative launch"},
                    {"cudaLaunchKernel", "cudaLaunchKernel"},
                    {"cudaGraph", "graphs"},
                    {"cudaTextureObject", "textures"}};

void refuse_if_beyond_reach(Tokens& tokens, int at) {
  const Token& token = tokens[at];
  if (token.file.ends_with("gemmlab/cuda.h")) return;
  if (tokens.is(at, "gemmlab") && tokens.is(at + 1, "::") && tokens.is(at + 2, "cuda"))
    throw Untranslatable{"the CUDA library, at " + token.place()};
  for (const auto& [prefix, what] : kBeyondReach) {
    if (token.original.starts_with(prefix)) throw Untranslatable{std::string(what) + ", at " + token.place()};
  }
}

std::string translated(const std::string& source) try {
  Tokens tokens(source);
  for (int at = 0; at < tokens.size(); ++at) {
    refuse_if_beyond_reach(tokens, at);
    const bool chevrons = tokens.is(at, "<") && tokens.is(at + 1, "<") && tokens.is(at + 2, "<");
    if (chevrons && !tokens.is(at - 1, "operator")) rewrite_launch(tokens, at);
    if (tokens.is(at, "__global__")) rewrite_kernel(tokens, at);
    if (tokens.is(at, "union")) rewrite_union(tokens, at);
    if (tokens.is(at, "__shared__")) rewrite_shared(tokens, at);
    if (tokens.is_any(at, "asm __asm __asm__") && tokens.is_any(at - 1, "; { } ) else"))
      rewrite_asm(tokens, at);
    // It cannot be a macro, because the standard library has an attribute of that name.
    if (tokens.is(at, "__noinline__") && !tokens.is(at - 1, "(")) tokens.take(at, at + 1);
  }
  return tokens.joined();
} catch (const Untranslatable& error) {
  // The plug-in is still built, and gives this reason when it is run.
  return "extern \"C\" { __attribute__((weak)) const char* gemmlab_cannot_simulate = \"" + error.why +
         "\"; }\n";
}

}  // namespace
}  // namespace simulator

int main() {
  std::string source;
  char chunk[1 << 16];
  while (const std::size_t bytes = std::fread(chunk, 1, sizeof chunk, stdin)) source.append(chunk, bytes);
  const std::string result = simulator::translated(source);
  return std::fwrite(result.data(), 1, result.size(), stdout) == result.size() && std::fflush(stdout) == 0
             ? 0
             : 1;
}

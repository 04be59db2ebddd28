// The evidence that --explain gathers. Each kind throws Unavailable if it cannot be had.
#pragma once

#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "testcpp/harness/kernels/catalog.h"
#include "testcpp/harness/reference.h"

namespace lab {

struct Unavailable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// What a program prints, on either stream.
std::string output_of(const std::vector<std::string>& command);

// One turn of the loop in which a kernel spends the most time.
struct HotLoop {
  double share = 0;  // of the time
  int instructions = 0, fmas = 0, other_arithmetic = 0;
  int vector_bits = 0;  // 0 for scalar code
  int sums = 0;         // registers that carry a value from turn to turn
  int stores = 0;       // not counting spills
  int spills = 0;       // loads and stores of floating-point registers on the stack
};

// Runs the kernel in this process.
HotLoop profile(const Kernel& kernel, const Problem& problem, Reference& reference);

// From objdump's listing, for x86 or Arm, and the share of the time at each address.
HotLoop find_hot_loop(const std::string& listing, const std::map<std::size_t, double>& shares);

struct Misses {
  double l1_bytes, l2_bytes;
  bool rebuilt;  // without AVX-512, which valgrind lacks
};

Misses simulate_caches(const Kernel& kernel, const Problem& problem, Project& project);

// One __global__ function, as compiled for one kind of card.
struct CudaResources {
  std::string name;
  int capability = 0, registers = 0, spill_bytes = 0, shared_bytes = 0;
  bool shares = false, copies_ahead = false, tensor_cores = false;  // whether its file has such instructions

  int warp_slots() const;  // of a multiprocessor
  int most_warps() const;  // that its registers leave room for
};

std::vector<CudaResources> cuda_resources(const Kernel& kernel, Project& project);
std::vector<CudaResources> parse_ptxas(const std::string& report);  // which the PTX may follow

}  // namespace lab

// From a stray address to a matrix and an index.
#pragma once

#include <optional>
#include <string>

#include "testcpp/harness/problem/inputs.h"

namespace lab {

struct Location {
  Which which;
  bool inside;       // whether it is one of the matrix's entries
  std::string text;  // "A(17, 3), one row past the end"
};

// Nothing if the address is near no operand.
std::optional<Location> locate(const Call& call, const void* address);

// "it read A(17, 3), one row past the end"
std::string describe(const Fault& fault, const Call& call);

}  // namespace lab

// The text of an asm statement, taken apart.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace simulator {

// A register plus a constant. Registers count from %0, and go on with those that the text declares.
struct PtxValue {
  int index = -1;  // none
  std::uint64_t constant = 0;
};

struct PtxInstruction {
  std::string name;                              // "cp.async.ca.shared.global"
  std::vector<std::string> words;                // of the name
  std::vector<std::vector<PtxValue>> arguments;  // braces hold several values
  PtxValue guard = {-1, 1};                      // @p
  bool guard_is_negated = false;
  bool is_understood = true;  // false if it names an unknown register

  bool has(const char* word) const;
};

constexpr int kMostPtxRegisters = 64, kLaneRegister = kMostPtxRegisters - 1;

std::vector<PtxInstruction> parse_ptx(const std::string& text, int operands);

}  // namespace simulator

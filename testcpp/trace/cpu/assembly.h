// A kernel's assembly, as the compiler wrote it, and the two copies that the tracer makes of it.
//
// Probes are added after the compiler has finished, so they see the very code that is timed: its vectors, its
// spills and its inline assembly. A sanitizer's hooks would not do, since g++ adds them before it vectorises.
#pragma once

#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include "instruction.h"

namespace lab {

// The kernel cannot be traced. The text says why.
struct Untraceable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Instructions that always run one after another.
struct Block {
  int begin = 0, end = 0;
  int witness = -1;                  // one that has a probe, and so tells how often all of them ran
  std::vector<int> neighbours = {};  // the blocks that may run just before or after it
};

class Assembly {
 public:
  static constexpr char kBetweenFiles = '\f';

  // Throws Untraceable.
  explicit Assembly(const std::string& files);

  const std::vector<Instruction>& instructions() const { return instructions_; }
  const std::vector<Block>& blocks() const { return blocks_; }
  int block_of(int instruction) const { return block_of_[instruction]; }
  // The calls of the function that holds an instruction.
  std::vector<int> callers_of(int instruction) const;
  bool calls_a_library(int instruction) const;

  bool is_x86() const { return set_ == &kX86; }
  int files() const { return int(files_.size()); }

  // One file, with a probe before each access and in each block.
  std::string probed(int file) const;

  // One file with its code unchanged, and a table of {address, number} for its instructions, which ends in 0.
  std::string marked(int file) const;
  static std::string table_name(int file) { return "gemmlab_marks_" + std::to_string(file); }

 private:
  struct Statement {
    std::string text;      // of a label or a directive
    int instruction = -1;  // or else this
    bool linked = true;    // false in a later file's copy of an inline function
  };
  class Reader;

  const InstructionSet* set_;
  bool apple_;
  std::vector<std::vector<Statement>> files_;
  std::vector<Instruction> instructions_;
  std::vector<Block> blocks_;
  std::vector<int> block_of_;

  std::set<std::string> functions_;
  std::vector<std::string> function_of_;  // each instruction
};

}  // namespace lab

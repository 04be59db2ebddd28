// One instruction of the compiler's assembly, and what it does. x86.cpp and arm.cpp know the two syntaxes.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

namespace lab {

enum class Work : char {
  kInteger,  // and all else that has no name below
  kFma,
  kMultiply,
  kAdd,
  kDivide,  // or a square root
  kIntegerDivide,
  kMove,  // of a floating-point or vector register
  kShuffle,
  kConvert,
  kPrefetch,
  kBranch,
  kJump,  // or a return: the next instruction does not follow
  kCall,
};

constexpr int kKindsOfWork = int(Work::kCall) + 1;

enum class Access : char {
  kNone,
  kLoad,
  kStore,
  kUpdate,  // a load and a store
  kCopy,    // these two are memcpy, memset and their like, whose length is known only as they run
  kFill,
};

struct Instruction {
  std::string name;
  std::vector<std::string> operands;
  std::string prefix = {};  // x86's "lock" or "rep"

  Work work = Work::kInteger;
  int lanes = 1;                             // the numbers that its arithmetic works on
  int number_bytes = 0;                      // the size of each, if it is known
  std::vector<int> reads = {}, writes = {};  // floating-point and vector registers
  std::string target = {};                   // the label that it branches to, or the function that it calls

  Access access = Access::kNone;
  std::string address = {};  // the operand that says where
  int bytes = 0;             // of one access
  int gathered = 0;          // the lanes of a gather or a scatter, each of which is an access
  std::string mask = {};     // the register that chooses lanes of `number_bytes`
  bool in_frame = false;     // whether the address is a fixed place in the function's stack frame
  bool atomic = false;
  bool pinned = false;  // whether it would break if other code came just before it

  bool named(std::initializer_list<const char*> starts) const {
    return std::any_of(starts.begin(), starts.end(),
                       [&](const char* start) { return name.starts_with(start); });
  }
  bool name_has(std::initializer_list<const char*> parts) const {
    return std::any_of(parts.begin(), parts.end(),
                       [&](const char* part) { return name.find(part) != std::string::npos; });
  }
  bool computes() const { return work == Work::kFma || work == Work::kMultiply || work == Work::kAdd; }
  bool uses_vector_registers() const { return !reads.empty() || !writes.empty(); }
  bool spills() const { return in_frame && uses_vector_registers(); }
  bool stores() const { return access >= Access::kStore; }
  std::string text() const;
};

// What an instruction needs to know of those before it in its function.
struct Context {
  bool has_frame_pointer = false;
  bool exclusive = false;  // between Arm's ldxr and stxr, where any other access makes the pair fail
};

struct InstructionSet {
  // Fills in all that follows from the name and the operands.
  void (*decode)(Instruction&, Context&);

  // Code that logs the instruction's accesses as `site`, by calling gemmlab_probe, and leaves every register
  // as it was.
  std::string (*probe)(const Instruction&, std::uint32_t site);

  // The instruction, written so that it reaches its target however much code is put between them.
  std::string (*far_reaching)(const Instruction&);
};

extern const InstructionSet kX86, kArm;

}  // namespace lab

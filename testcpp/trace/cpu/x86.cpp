// x86-64, in AT&T's syntax: the destination comes last, and an address is "offset(base,index,scale)".
#include "instruction.h"
#include "log.h"
#include "testcpp/plugin/text.h"

namespace lab {
namespace {
namespace x86 {

// 0 for an operand that is no vector register.
int vector_bytes(const std::string& operand) {
  return operand.starts_with("%zmm")   ? 64
         : operand.starts_with("%ymm") ? 32
         : operand.starts_with("%xmm") ? 16
                                       : 0;
}

int widest_vector(const Instruction& instruction) {
  int widest = 0;
  for (const std::string& operand : instruction.operands) widest = std::max(widest, vector_bytes(operand));
  return widest;
}

int bytes_of_suffix(char suffix) { return suffix == 'b' ? 1 : suffix == 'w' ? 2 : suffix == 'l' ? 4 : 8; }

bool is_scalar(const Instruction& instruction) {
  return instruction.name.ends_with("sd") || instruction.name.ends_with("ss");
}

int number_bytes(const Instruction& instruction) {
  const std::string& name = instruction.name;
  if (name.ends_with("pd") || name.ends_with("sd") || name.ends_with("64") || name.ends_with("q")) return 8;
  return name.ends_with("ps") || name.ends_with("ss") || name.ends_with("32") || name.ends_with("d") ? 4 : 0;
}

Work work_of(const Instruction& i) {
  if (i.named({"jmp", "ret", "ud2"})) return Work::kJump;
  if (i.named({"j"})) return Work::kBranch;
  if (i.named({"call"})) return Work::kCall;
  if (i.named({"prefetch"})) return Work::kPrefetch;
  if (i.named({"vfmadd", "vfnmadd", "vfmsub", "vfnmsub"})) return Work::kFma;
  if (widest_vector(i) == 0 && !i.named({"f"}))
    return i.named({"div", "idiv"}) ? Work::kIntegerDivide : Work::kInteger;
  if (i.named({"vmul", "mul", "fmul"})) return Work::kMultiply;
  if (i.named({"vadd", "add", "vsub", "sub", "fadd", "fsub", "vhadd", "hadd"})) return Work::kAdd;
  if (i.name_has({"div", "sqrt"})) return Work::kDivide;
  if (i.name_has({"cvt"})) return Work::kConvert;
  if (i.name_has({"shuf", "perm", "unpck", "insert", "extract", "blend", "align", "pinsr", "movh", "movlh"}))
    return Work::kShuffle;
  if (i.name_has({"broadcast", "dup"})) return i.address.empty() ? Work::kShuffle : Work::kMove;
  return i.name_has({"mov", "gather", "scatter", "xor", "fld", "fst"}) ? Work::kMove : Work::kInteger;
}

int bytes_moved(const Instruction& i) {
  const int widest = widest_vector(i);
  if (i.named({"f"})) return i.name.back() == 's' ? 4 : i.name.back() == 't' ? 10 : 8;
  if (widest == 0)
    return bytes_of_suffix(i.named({"movz", "movs"}) && i.name.size() == 6 ? i.name[4] : i.name.back());
  if (i.name_has({"128", "64x2", "32x4"})) return 16;
  if (i.name_has({"64x4", "32x8"})) return 32;
  if (i.name_has({"cvtss2", "insertps", "extractps"})) return 4;
  if (i.name_has({"cvtsd2", "cvtsi2", "movlp", "movhp"}) || (i.name_has({"ddup"}) && widest == 16)) return 8;
  if (i.name_has({"cvtps2pd", "cvtdq2pd", "pmovsx", "pmovzx"})) return widest / 2;
  const bool one_number = is_scalar(i) || i.name_has({"broadcast", "gather", "scatter", "pinsr", "pextr"}) ||
                          i.name.ends_with("movq") || i.name.ends_with("movd");
  return one_number ? std::max(i.number_bytes, 1) : widest;
}

Access access_of(const Instruction& i, bool is_destination) {
  if (!is_destination) return i.named({"xchg"}) ? Access::kUpdate : Access::kLoad;
  if (widest_vector(i) > 0 || i.named({"mov", "kmov", "set", "fst", "fist"})) return Access::kStore;
  const bool only_reads = i.named({"cmp", "test", "push", "div", "idiv", "mul", "imul", "f", "bt"});
  return only_reads && !i.named({"cmpxchg"}) ? Access::kLoad : Access::kUpdate;
}

// The pieces between an address's brackets: base, index and scale.
std::vector<std::string> registers_in(const std::string& address) {
  const std::size_t open = address.rfind('(');
  return split(address.substr(open + 1, address.size() - open - 2), ',');
}

int index_bytes(const Instruction& gather) { return gather.name_has({"gatherq", "scatterq"}) ? 8 : 4; }

void decode_access(Instruction& i, const std::string& operand, const Context& context) {
  i.access = access_of(i, &operand == &i.operands.back());
  i.bytes = operand.find("{1to") != std::string::npos ? std::max(i.number_bytes, 1) : bytes_moved(i);
  i.atomic = i.prefix == "lock" || i.named({"xchg"});
  const std::vector<std::string> registers = registers_in(i.address);
  i.in_frame = registers.size() == 1 &&
               (registers[0] == "%rsp" || (registers[0] == "%rbp" && context.has_frame_pointer));
  if (registers.size() > 1 && vector_bytes(registers[1]) > 0) {
    i.gathered = std::min(vector_bytes(registers[1]) / index_bytes(i), widest_vector(i) / i.bytes);
  } else if (i.name_has({"maskmov"}) && i.operands.size() == 3) {
    i.mask = i.operands[1];
  } else if (const std::size_t at = i.operands.back().find("{%k");
             at != std::string::npos && i.number_bytes > 0) {
    if (i.bytes > i.number_bytes) i.mask = i.operands.back().substr(at + 1, 3);
  }
}

void decode_registers(Instruction& i) {
  // "vxorpd %xmm0, %xmm0, %xmm1" makes a zero, whatever %xmm0 holds.
  const bool makes_zero = i.name_has({"xor"}) && i.operands.size() > 1 && i.operands[0] == i.operands[1];
  const bool also_read = i.work == Work::kFma || (!i.named({"v"}) && i.work != Work::kMove);
  for (const std::string& operand : i.operands) {
    if (vector_bytes(operand) == 0) continue;
    const int number = std::atoi(operand.c_str() + 4);
    const bool destination = &operand == &i.operands.back() && !i.name_has({"comi"});
    if (destination) i.writes.push_back(number);
    if (!makes_zero && (!destination || also_read)) i.reads.push_back(number);
  }
}

void decode(Instruction& i, Context& context) {
  if (i.named({"mov"}) && i.operands == std::vector<std::string>{"%rsp", "%rbp"})
    context.has_frame_pointer = true;
  i.number_bytes = number_bytes(i);
  const auto memory = std::find_if(i.operands.begin(), i.operands.end(), [](const std::string& operand) {
    return operand.find("(%") != std::string::npos || operand.find("(,%") != std::string::npos;
  });
  if (memory != i.operands.end()) i.address = memory->substr(0, memory->rfind(')') + 1);
  i.work = work_of(i);
  i.pinned = i.named({"endbr"});
  if (!is_scalar(i) && i.number_bytes > 0) i.lanes = std::max(1, widest_vector(i) / i.number_bytes);
  decode_registers(i);
  if (i.work >= Work::kBranch) {
    if (!i.operands.empty()) i.target = i.operands[0].substr(0, i.operands[0].find('@'));
  } else if (i.prefix.starts_with("rep") && i.named({"movs", "stos"})) {
    i.access = i.named({"movs"}) ? Access::kCopy : Access::kFill;
    i.bytes = bytes_of_suffix(i.name.back());
  } else if (!i.address.empty() && !i.named({"lea", "nop", "prefetch"}) &&
             i.address.find_first_of("@:") ==
                 std::string::npos) {  // not the linker's tables, or a thread-local
    decode_access(i, *memory, context);
  }
}

// The probe steps over the 128 bytes below the stack pointer, where a function may keep values. Below those
// it keeps a gather's indices and base, and the three registers that it uses. Nothing here changes the flags.
constexpr int kRoom = 128 + 72, kSaved = 24;

std::string load_address(const std::string& address, const char* into) {
  std::string code = format("lea %s, %s\n", address.c_str(), into);
  if (registers_in(address)[0] == "%rsp") code += format("lea %d(%s), %s\n", kRoom + kSaved, into, into);
  return code;
}

std::string call_probe(std::uint32_t site) { return format("mov $%u, %%esi\ncall gemmlab_probe\n", site); }

std::string probe_lanes(const Instruction& i, std::uint32_t site) {
  const std::vector<std::string> registers = registers_in(i.address);
  const std::string offset = i.address.substr(0, i.address.rfind('('));
  std::string code = registers[0].empty()
                         ? format("mov $0%s, %%rdi\n", offset.empty() ? "" : ("+" + offset).c_str())
                         : load_address(offset + "(" + registers[0] + ")", "%rdi");
  code += format("mov %%rdi, %d(%%rsp)\nvmovups %s, %d(%%rsp)\n", kSaved, registers[1].c_str(), kSaved + 8);
  for (int lane = 0; lane < i.gathered; ++lane) {
    code += format("%s %d(%%rsp), %%rsi\nmov %d(%%rsp), %%rdi\nlea (%%rdi,%%rsi,%s), %%rdi\n",
                   index_bytes(i) == 8 ? "movq" : "movslq", kSaved + 8 + lane * index_bytes(i), kSaved,
                   registers.size() > 2 ? registers[2].c_str() : "1");
    code += call_probe(site + (lane > 0 ? kFurtherRecord : 0));
  }
  return code;
}

// A copy's destination and source are in %rdi and %rsi, for memcpy and for "rep movs" alike.
std::string probe_copy(const Instruction& i, std::uint32_t site) {
  const std::string length = !i.prefix.empty()             ? format("lea (,%%rcx,%d), %%rdx\n", i.bytes)
                             : i.target.ends_with("bzero") ? "mov 8(%rsp), %rdx\n"
                                                           : "mov (%rsp), %rdx\n";
  const std::string source = length + "mov 8(%rsp), %rdi\n" + call_probe(site + kFurtherRecord);
  return (i.access == Access::kCopy ? source : "") + length + "mov 16(%rsp), %rdi\n" + call_probe(site);
}

std::string probe_access(const Instruction& i, std::uint32_t site) {
  if (i.access == Access::kNone) return call_probe(site);
  if (i.access >= Access::kCopy) return probe_copy(i, site);
  if (i.gathered > 0) return probe_lanes(i, site);
  const char* read_mask = i.mask.starts_with("%k") ? "kmovw"
                          : i.number_bytes == 8    ? "vmovmskpd"
                                                   : "vmovmskps";
  return load_address(i.address, "%rdi") +
         (i.mask.empty() ? "" : format("%s %s, %%edx\n", read_mask, i.mask.c_str())) + call_probe(site);
}

std::string probe(const Instruction& instruction, std::uint32_t site) {
  return format("lea -%d(%%rsp), %%rsp\npush %%rdi\npush %%rsi\npush %%rdx\n", kRoom) +
         probe_access(instruction, site) +
         format("pop %%rdx\npop %%rsi\npop %%rdi\nlea %d(%%rsp), %%rsp\n", kRoom);
}

}  // namespace x86
}  // namespace

// The assembler itself lengthens a branch that needs it.
const InstructionSet kX86 = {x86::decode, x86::probe, [](const Instruction& i) { return i.text(); }};

}  // namespace lab

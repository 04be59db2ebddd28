// 64-bit Arm with NEON: the destination comes first, and an address is "[base, offset]". GNU's syntax puts
// the lanes on each register, as in "fmla v0.2d, v1.2d, v2.d[0]", and Apple's on the name: "fmla.2d v0, v1,
// v2[0]".
#include "assembly.h"
#include "log.h"
#include "testcpp/plugin/text.h"

namespace lab {
namespace {
namespace arm {

int bytes_of_letter(char letter) {
  switch (letter) {
    case 'b': return 1;
    case 'h': return 2;
    case 's':
    case 'w': return 4;
    case 'q': return 16;
    default: return 8;
  }
}

bool is_register(const std::string& operand, const char* letters) {
  return operand.size() > 1 && std::strchr(letters, operand[0]) &&
         std::isdigit(static_cast<unsigned char>(operand[1]));
}

// Of "d3", "v3.2d", "{v0.2d, v1.2d}" or "{v0.2d - v3.2d}".
std::vector<int> vector_registers(const std::string& operand) {
  if (!operand.starts_with("{"))
    return is_register(operand, "vqdshb") ? std::vector{std::atoi(operand.c_str() + 1)} : std::vector<int>();
  std::vector<int> numbers;
  for (std::size_t at = 0; (at = operand.find('v', at)) != std::string::npos;)
    numbers.push_back(std::atoi(&operand[++at]));
  if (numbers.size() == 2 && operand.find('-') != std::string::npos) {
    for (int number = numbers[0] + 1; number < numbers[1]; ++number) numbers.push_back(number);
  }
  return numbers;
}

void decode_lanes(Instruction& i) {
  const std::string& dotted = i.name.find('.') != std::string::npos ? i.name : i.operands[0];
  const std::size_t dot = dotted.find('.');
  char* letter = nullptr;
  if (dot != std::string::npos) i.lanes = std::max(1, int(std::strtol(&dotted[dot + 1], &letter, 10)));
  i.number_bytes = bytes_of_letter(letter ? *letter : i.operands[0][0]);
}

Work work_of(const Instruction& i) {
  if (i.name == "bl" || i.named({"blr"})) return Work::kCall;
  if (i.name == "b" || i.named({"br", "ret"})) return Work::kJump;
  // g++ writes "b.ne" as "bne".
  if (i.named({"b.", "cbz", "cbnz", "tbz", "tbnz"}) ||
      (i.named({"b"}) && i.name.size() == 3 && i.operands.size() == 1 && i.name != "bti"))
    return Work::kBranch;
  if (i.named({"prf"})) return Work::kPrefetch;
  if (i.named({"fmla", "fmls", "fmadd", "fmsub", "fnmadd", "fnmsub"})) return Work::kFma;
  if (i.named({"fmul", "fnmul"})) return Work::kMultiply;
  if (i.named({"fadd", "fsub"})) return Work::kAdd;
  if (i.named({"fdiv", "fsqrt"})) return Work::kDivide;
  if (i.named({"sdiv", "udiv"})) return Work::kIntegerDivide;
  if (i.name_has({"cvt"})) return Work::kConvert;
  if (i.operands.empty() || vector_registers(i.operands[0]).empty()) return Work::kInteger;
  if (i.named({"dup", "ins", "ext", "zip", "uzp", "trn", "tbl"})) return Work::kShuffle;
  return i.named({"ld", "st", "mov", "fmov", "orr"}) ? Work::kMove : Work::kInteger;
}

int bytes_moved(const Instruction& i) {
  const std::string& first = i.operands[0];
  if (first.starts_with("{")) {
    const bool one_lane = first.ends_with("]") || i.name[3] == 'r';
    return int(vector_registers(first).size()) * (one_lane ? 1 : i.lanes) * i.number_bytes;
  }
  const int each = i.name.ends_with("sw")  ? 4
                   : i.name.ends_with("b") ? 1
                   : i.name.ends_with("h") ? 2
                                           : i.number_bytes;
  return i.named({"ldp", "stp", "ldnp", "stnp"}) ? 2 * each : each;
}

// The pieces between an address's brackets: the base, and perhaps an offset and its shift.
std::vector<std::string> pieces_of(const std::string& address) {
  return split(address.substr(1, address.find(']') - 1), ',');
}

void decode_access(Instruction& i) {
  i.atomic =
      i.named({"cas", "swp", "ldadd", "stadd", "ldset", "ldclr", "ldeor", "ldxr", "ldaxr", "ldxp", "ldaxp"});
  i.access = i.atomic ? Access::kUpdate : i.named({"st"}) ? Access::kStore : Access::kLoad;
  i.bytes = bytes_moved(i);
  const std::vector<std::string> pieces = pieces_of(i.address);
  i.in_frame =
      (pieces[0] == "sp" || pieces[0] == "x29") && (pieces.size() == 1 || !is_register(pieces[1], "xw"));
}

void decode(Instruction& i, Context& context) {
  i.work = work_of(i);
  i.pinned = context.exclusive || i.named({"bti", "hint", "pac"});
  if (i.named({"ldx", "ldax"})) context.exclusive = true;
  if (i.named({"stx", "stlx", "clrex"})) context.exclusive = false;
  if (i.operands.empty()) return;
  if (i.work >= Work::kBranch) {
    i.target = i.operands.back();
    return;
  }
  decode_lanes(i);
  for (const std::string& operand : i.operands) {
    if (is_register(operand, "zp") || operand.starts_with("{z") || operand.starts_with("{ z"))
      throw Untraceable("it uses SVE or SME. Build it for NEON, with `make NATIVE=-march=armv8.2-a`");
    if (operand.starts_with("[")) i.address = operand;
    const bool written = i.named({"ld"}) || (&operand == i.operands.data() && !i.named({"st", "fcmp"}));
    for (const int number : vector_registers(operand)) {
      if (written) i.writes.push_back(number);
      if (!written || i.named({"fml"})) i.reads.push_back(number);
    }
  }
  // An offset that the linker fills in belongs to a constant or to one of its tables.
  if (!i.address.empty() && i.address.find_first_of(":@") == std::string::npos && i.work != Work::kPrefetch &&
      !i.pinned)
    decode_access(i);
}

// Apple lets a function keep values in the 128 bytes below the stack pointer. Nothing here changes the flags.
constexpr int kRoom = 128 + 32;

std::string load_address(const std::string& address) {
  const std::vector<std::string> pieces = pieces_of(address);
  const std::string& base = pieces[0];
  std::string code = "mov x0, " + base + "\n";
  if (pieces.size() > 1 && is_register(pieces[1], "xw")) {
    code = "add x0, " + join(pieces, ", ") + "\n";
  } else if (pieces.size() > 1) {
    code += "mov x1, " + pieces[1] + "\nadd x0, x0, x1\n";
  }
  return code + (base == "sp" ? format("add x0, x0, #%d\n", kRoom) : "");
}

std::string call_probe(std::uint32_t site) {
  return format("movz w1, #%u\nmovk w1, #%u, lsl #16\nbl gemmlab_probe\n", site & 0xffff, site >> 16);
}

std::string probe_access(const Instruction& i, std::uint32_t site) {
  if (i.access == Access::kNone) return call_probe(site);
  if (i.access < Access::kCopy) return load_address(i.address) + call_probe(site);
  const std::string length = i.target.ends_with("bzero") ? "ldr x2, [sp, #8]\n" : "ldr x2, [sp, #16]\n";
  const std::string source = "mov x0, x1\n" + call_probe(site + kFurtherRecord);
  return (i.access == Access::kCopy ? source : "") + length + "ldr x0, [sp]\n" + call_probe(site);
}

std::string probe(const Instruction& instruction, std::uint32_t site) {
  return format("stp x0, x1, [sp, #-%d]!\nstp x2, x30, [sp, #16]\n", kRoom) +
         probe_access(instruction, site) + format("ldp x2, x30, [sp, #16]\nldp x0, x1, [sp], #%d\n", kRoom);
}

// A branch on one bit reaches only 32 KB, so its opposite skips a plain one.
std::string far_reaching(const Instruction& i) {
  if (!i.named({"tbz", "tbnz"}) || i.operands.size() != 3) return i.text();
  return format("%s %s, %s, 9999f\nb %s\n9999:", i.name == "tbz" ? "tbnz" : "tbz", i.operands[0].c_str(),
                i.operands[1].c_str(), i.target.c_str());
}

}  // namespace arm
}  // namespace

const InstructionSet kArm = {arm::decode, arm::probe, arm::far_reaching};

}  // namespace lab

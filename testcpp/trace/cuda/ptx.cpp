// Runs inline PTX: mma, asynchronous copies, barriers, and the few instructions that come with them.
// To add one, give it a line in meaning_of().
#include "ptx.h"

#include <bit>
#include <map>

#include "block.h"
#include "copies.h"
#include "include/simulator/launch.h"
#include "include/simulator/short_floats.h"
#include "testcpp/plugin/numbers.h"
#include "testcpp/trace/hooks.h"
#include "warp.h"

namespace simulator {
namespace {

// One instruction as one thread runs it.
struct Step {
  const PtxInstruction& instruction;
  std::uint64_t* registers;
  const void* code;

  std::uint64_t get(const PtxValue& value) const {
    return (value.index < 0 ? 0 : registers[value.index]) + value.constant;
  }
  std::uint64_t operator[](int argument) const { return get(instruction.arguments[argument].front()); }
  void set(std::uint64_t bits, int part = 0) const {
    registers[instruction.arguments.front()[part].index] = bits;
  }
  std::size_t arguments() const { return instruction.arguments.size(); }
};

using Meaning = std::function<void(const Step&)>;

// How numbers of one of mma's types lie in registers.
struct NumberType {
  int per_register;
  double (*decode)(std::uint64_t bits);
  std::uint64_t (*encode)(double value);
};

const std::map<std::string, NumberType> kNumberTypes = {
    {"f64", {1, from_bits<double>, bits_of<double>}},
    {"f32",
     {1, [](std::uint64_t bits) -> double { return from_bits<float>(bits); },
      [](double x) { return bits_of(float(x)); }}},
    {"tf32", {1, [](std::uint64_t bits) -> double { return from_bits<float>(bits & ~0x1fffU); }, nullptr}},
    {"f16",
     {2, [](std::uint64_t bits) -> double { return HalfFormat::decode(bits & 0xffff); },
      [](double x) -> std::uint64_t { return HalfFormat::encode(x); }}},
    {"bf16", {2, [](std::uint64_t bits) -> double { return BrainFormat::decode(bits & 0xffff); }, nullptr}}};

// mma.sync.aligned.m16n8k4.row.col.D.A.B.C d, a, b, c
Meaning meaning_of_mma(const PtxInstruction& mma) {
  MmaShape shape{};
  if (mma.words.size() != 10 || mma.arguments.size() != 4 || mma.words[4] != "row" || mma.words[5] != "col" ||
      std::sscanf(mma.words[3].c_str(), "m%dn%dk%d", &shape.m, &shape.n, &shape.k) != 3 || shape.m > 16 ||
      shape.n != 8 || shape.k > 16)
    return {};
  std::array<NumberType, 4> types{};
  const int entries[] = {shape.m * shape.n, shape.m * shape.k, shape.k * shape.n, shape.m * shape.n};
  for (int argument = 0; argument < 4; ++argument) {
    if (!kNumberTypes.contains(mma.words[6 + argument])) return {};
    types[argument] = kNumberTypes.at(mma.words[6 + argument]);
    if (int(mma.arguments[argument].size()) * types[argument].per_register * kLanes != entries[argument])
      return {};
  }
  if (!types[0].encode) return {};
  shape.run = types[1].per_register;
  return [=](const Step& step) {
    double numbers[4][kMostFragmentEntries];
    for (int argument = 1; argument < 4; ++argument) {
      double* number = numbers[argument];
      for (const PtxValue& value : step.instruction.arguments[argument]) {
        for (int half = 0; half < types[argument].per_register; ++half)
          *number++ = types[argument].decode(step.get(value) >> 16 * half);
      }
    }
    multiply_in_warp(shape, numbers[1], numbers[2], numbers[3], step.code);
    const double* sum = numbers[3];
    for (int part = 0; part < int(step.instruction.arguments.front().size()); ++part) {
      std::uint64_t bits = 0;
      for (int half = 0; half < types[0].per_register; ++half) bits |= types[0].encode(*sum++) << 16 * half;
      step.set(bits, part);
    }
  };
}

// cp.async.ca.shared.global [to], [from], bytes, source bytes
void run_copy(const Step& step) {
  const std::size_t bytes = std::uint32_t(step[2]),
                    source_bytes = step.arguments() > 3 ? std::uint32_t(step[3]) : bytes;
  copy_async(from_shared_address(step[0]), from_bits<const void*>(step[1]), bytes, source_bytes, step.code);
}

// ld.global.v2.f64 {x, y}, [address] and st.shared.f32 [address], x
Meaning meaning_of_transfer(const PtxInstruction& instruction, bool is_store) {
  const std::size_t part_bytes = std::strtoul(instruction.words.back().c_str() + 1, nullptr, 10) / 8;
  const std::size_t bytes = part_bytes * instruction.arguments[is_store].size();
  const bool is_shared = instruction.has("shared") || instruction.has("shared::cta");
  const bool is_ordered =
      instruction.has("acquire") || instruction.has("release") || instruction.has("relaxed");
  if (is_ordered || (part_bytes != 4 && part_bytes != 8) || !std::has_single_bit(bytes) || bytes > 16)
    return {};
  return [=](const Step& step) {
    char* address = static_cast<char*>(is_shared ? from_shared_address(step[!is_store])
                                                 : from_bits<void*>(step[!is_store]));
    lab::on_access(address, bytes, is_store, step.code, true);
    for (std::size_t part = 0; part < bytes / part_bytes; ++part, address += part_bytes) {
      std::uint64_t bits = is_store ? step.get(step.instruction.arguments[1][part]) : 0;
      is_store ? std::memcpy(address, &bits, part_bytes) : std::memcpy(&bits, address, part_bytes);
      if (!is_store) step.set(bits, int(part));
    }
  };
}

void run_wait_for_all(const Step& step) {
  commit_copies();
  finish_copies(0, step.code);
}

// bar.sync number, threads
void run_barrier(const Step& step) {
  meet_at_numbered_barrier(step[0], step.arguments() > 1 ? std::uint32_t(step[1]) : block.size,
                           step.instruction.has("sync"), step.code);
}

// Null if the simulator lacks the instruction.
Meaning meaning_of(const PtxInstruction& instruction) {
  const std::string &name = instruction.name, &family = instruction.words.front();
  const std::size_t arguments = instruction.arguments.size();
  if (!instruction.is_understood) return {};
  if (name == "cp.async.commit_group") return [](const Step&) { commit_copies(); };
  if (name == "cp.async.wait_all") return run_wait_for_all;
  if (name == "cp.async.wait_group" && arguments == 1)
    return [](const Step& step) { finish_copies(std::uint32_t(step[0]), step.code); };
  if ((name.starts_with("cp.async.ca.") || name.starts_with("cp.async.cg.")) && arguments >= 3 &&
      !instruction.has("L2::cache_hint"))
    return run_copy;
  if ((family == "bar" || family == "barrier") && (instruction.has("sync") || instruction.has("arrive")) &&
      !instruction.has("warp") && arguments > 0)
    return run_barrier;
  if (family == "st" && arguments == 2) return meaning_of_transfer(instruction, true);
  if (family == "prefetch") return [](const Step&) {};

  // The rest have a result.
  const auto is_register = [](const PtxValue& value) { return value.index >= 0; };
  if (arguments < 2 ||
      !std::all_of(instruction.arguments[0].begin(), instruction.arguments[0].end(), is_register))
    return {};
  if (family == "ld" && arguments == 2) return meaning_of_transfer(instruction, false);
  if (family == "mma") return meaning_of_mma(instruction);
  if (instruction.arguments[0].size() > 1 || instruction.arguments[1].size() > 1) return {};
  if (family == "mov") return [](const Step& step) { step.set(step[1]); };
  if (name == "cvt.u32.u64" || name.starts_with("cvta.to.shared."))
    return [](const Step& step) { step.set(std::uint32_t(step[1])); };
  if (name == "cvt.rna.tf32.f32")
    return [](const Step& step) { step.set(bits_of(round_to_tf32(from_bits<float>(step[1])))); };
  if (family == "setp" && arguments == 3 && !instruction.has("f32") && name.ends_with("32") &&
      (instruction.has("ne") || instruction.has("eq")))
    return [](const Step& step) {
      step.set((std::uint32_t(step[1]) == std::uint32_t(step[2])) == step.instruction.has("eq"));
    };
  return {};
}

using Program = std::vector<std::pair<PtxInstruction, Meaning>>;

const Program& program_of(const char* text, int operands, const void* code) {
  static std::map<const char*, Program> programs;
  if (const auto known = programs.find(text); known != programs.end()) return known->second;
  Program program;
  for (const PtxInstruction& instruction : parse_ptx(text, operands)) {
    if (!program.emplace_back(instruction, meaning_of(instruction)).second)
      fail({GpuBug::kCannotRun, "the PTX instruction " + instruction.name, {{GpuBug::kWhere, code}}});
  }
  return programs[text] = program;
}

}  // namespace

void run_ptx(const char* text, std::uint64_t* operands, int count) {
  const Program& program = program_of(text, count, CALLER);
  if (program.empty()) return;
  std::uint64_t registers[kMostPtxRegisters];
  std::copy_n(operands, count, registers);
  registers[kLaneRegister] = on_device(CALLER).lane();
  for (const auto& [instruction, meaning] : program) {
    const Step step{instruction, registers, CALLER};
    if ((step.get(instruction.guard) != 0) != instruction.guard_is_negated) meaning(step);
  }
  std::copy_n(registers, count, operands);
}

std::uint16_t round_to_half(double value) {
  constexpr double kFirstToOverflow = 65520;
  const std::uint16_t sign = std::signbit(value) << 15;
  if (std::isnan(value)) return sign | 0x7fff;
  if (std::abs(value) >= kFirstToOverflow) return sign | 0x7c00;
  const double unit = std::ldexp(1, std::max(std::ilogb(value), -14) - 10);
  return lab::to_half(std::nearbyint(value / unit) * unit);
}

}  // namespace simulator

// Makes a translated CUDA file a plug-in for ./test_gemm. The kernel works on the harness's own matrices.
#include "counter.h"
#include "memory.h"
#include "testcpp/plugin/cuda_entry.h"
#include "testcpp/plugin/numbers.h"

// In place of a file that it cannot translate, the translator defines this.
extern "C" [[gnu::weak]] const char* gemmlab_cannot_simulate;

namespace lab {
[[gnu::weak]] void launch(const Call&);  // NOLINT(readability-redundant-declaration)
}

namespace simulator {
namespace {

using lab::Outcome;

// Which NaNs have reached C. The harness fills gaps with ones in every bit, and C too if it must not be read.
struct Nans {
  bool any = false, from_poison = false;
};

Nans nans_in_c(const lab::Call& call) {
  const lab::NumberFormat number = lab::format_of(call.precision);
  Nans nans;
  for (std::size_t part = 0; part < call.c.bytes / number.part_bytes; ++part) {
    if (!std::isnan(lab::load_part(call.c.data, part, number.part_bytes))) continue;
    const char* bytes = static_cast<const char*>(call.c.data) + part * number.part_bytes;
    nans.any = true;
    nans.from_poison =
        nans.from_poison || std::count(bytes, bytes + number.part_bytes, lab::kNanByte) < number.part_bytes;
  }
  return nans;
}

// What is to blame if the result turns out wrong.
std::optional<Bug> likeliest_suspect(const lab::Call& call) {
  if (std::none_of(std::begin(suspects), std::end(suspects),
                   [](const auto& suspect) { return suspect.has_value(); }))
    return {};
  const Nans nans = nans_in_c(call);
  for (int kind = 0; kind < kSuspicions; ++kind) {
    const bool has_left_a_trace = kind == kSharesNothing || (kind == kReadGap ? nans.any : nans.from_poison);
    if (suspects[kind] && has_left_a_trace) return suspects[kind];
  }
  return {};
}

void add_bug(const Bug& bug, const lab::Call& call, Outcome& outcome) {
  outcome.reason = bug.text;
  outcome.bug.kind = bug.kind;
  const lab::Operand* operands[] = {&call.a, &call.b, &call.c};
  for (int matrix = 0; matrix < 3 && bug.address; ++matrix) {
    const auto offset = std::int64_t(std::uintptr_t(bug.address) - std::uintptr_t(operands[matrix]->data));
    if (offset > -std::int64_t(kReachOfMatrix) &&
        offset < std::int64_t(operands[matrix]->bytes + kReachOfMatrix))
      outcome.bug.matrix = matrix, outcome.bug.offset = offset;
  }
  for (std::size_t index = 0; index < bug.places.size(); ++index)
    outcome.bug.places[index] = {bug.places[index].role, offset_in_plug_in(bug.places[index].code)};
}

Outcome simulate(const lab::Call& call) {
  counter.start_call(call.counts);
  watch_operands(call);
  order_streams();
  Outcome outcome;
  const std::optional<Bug> bug = run_until_bug([&] {
    outcome = lab::or_why_stopped([&] {
      for (Index time = 0; time < call.warm_ups + call.repeats; ++time)
        (lab::launch ? lab::launch : lab::launch_gemm)(call);
      return Outcome();
    });
  });
  running = nullptr;
  release_freed_buffers();
  if (bug) outcome.kind = bug->kind == GpuBug::kCannotRun ? Outcome::kUnsupported : Outcome::kWrong;
  if (const std::optional<Bug> shown = bug || outcome.kind != Outcome::kRan ? bug : likeliest_suspect(call))
    add_bug(*shown, call, outcome);
  return outcome;
}

}  // namespace
}  // namespace simulator

void gemmlab_open(lab::Outcome* outcome) {
  outcome->device = lab::kSimulatedGpu;
  lab::describe_entry_points(*outcome);
}

bool gemmlab_takes_any_strides() { return !lab::launch; }

void gemmlab_run(const lab::Call* call, lab::Outcome* outcome) {
  if (&gemmlab_cannot_simulate) {
    *outcome = lab::Outcome::because(lab::Outcome::kUnsupported, gemmlab_cannot_simulate);
    outcome->bug.kind = lab::GpuBug::kCannotRun;
  } else if (call->task == lab::Task::kCounts) {
    outcome->counts = simulator::counter.next_page();
  } else {
    *outcome = simulator::simulate(*call);
  }
}

void require_compute_capability(int capability) {
  constexpr int kSimulated = 90;
  if (capability > kSimulated) {
    throw lab::Stop(lab::Outcome::kUnsupported,
                    lab::format("it needs compute capability %d.%d, and the simulated card has 9.0",
                                capability / 10, capability % 10));
  }
}

#include "gpu_bugs.h"

#include "report.h"
#include "testcpp/harness/symbols.h"

namespace lab {
namespace {

// {1} and {2} stand for the bug's two lines.
Cause cause_of(GpuBug::Kind kind) {
  static constexpr char kBarriers[] = "cuda.md#barriers", kMemory[] = "cuda.md#memory",
                        kWriters[] = "cuda.md#one-writer-for-each-entry";
  switch (kind) {
    case GpuBug::kReadTooEarly:
      return {"missing-barrier", kBarriers,
              "A barrier is missing after {1}: nothing keeps {2} from using what another thread has not "
              "written yet. "
              "Put a __syncthreads() between filling a tile and using it."};
    case GpuBug::kWriteTooEarly:
      return {"missing-barrier", kBarriers,
              "A barrier is missing after {1}: nothing keeps {2} from overwriting what another thread is "
              "still reading. "
              "Put a __syncthreads() between using a tile and filling it again."};
    case GpuBug::kWrongFence:
      return {
          "missing-barrier", kBarriers,
          "The barrier at {1} does not cover the memory that {2} uses. A barrier orders local memory only "
          "with CLK_LOCAL_MEM_FENCE, and global memory only with CLK_GLOBAL_MEM_FENCE."};
    case GpuBug::kTwoThreadsWrite:
      return {"threads-race", kWriters,
              "Two threads of one block write the same place, and race. Does its index tell all the threads "
              "apart? A sum "
              "that is one thread's own must not be __shared__, and one that several add to needs an atomic "
              "or a barrier."};
    case GpuBug::kBlocksRace:
      return {"blocks-race", kWriters,
              "Two blocks use the same place, at least one writes it, and blocks run in no order. Does its "
              "index tell all "
              "the blocks apart? Blocks that add to one entry need an atomic, with beta applied by an "
              "earlier launch. A "
              "block's own tile must be __shared__."};
    case GpuBug::kStreamsRace:
      return {"streams-race", kWriters,
              "Two kernels use the same place, and nothing orders their streams. Launch them in one stream, "
              "or have the second wait for an event of the first."};
    case GpuBug::kDivergentBarrier:
      return {"divergent-barrier", kBarriers,
              "Not all of the block's threads come to the barrier at {1}. Does it stand in an `if`, or in a "
              "loop that some "
              "threads leave sooner? Guard the loads and stores, and never the barrier."};
    case GpuBug::kEarlyReturn:
      return {"divergent-barrier", kBarriers,
              "Some threads return early, at {2}, and the others wait for them at the barrier at {1}. A "
              "thread outside C "
              "must stay, since the others need its loads. Guard only its store."};
    case GpuBug::kDivergentWarp:
      return {"divergent-warp", "cuda.md#warps",
              "The lanes of a warp disagree at {1}. Every lane that the mask names must come there, and a "
              "lane may read "
              "only from those. A matrix operation needs all 32."};
    case GpuBug::kMissingWait:
      return {"missing-wait", "cuda.md#pipeline",
              "A wait is missing: the asynchronous copy at {1} may not have landed when {2} uses its place. "
              "Commit the "
              "copies, wait for them, and then pass a barrier. A wait for all but N groups leaves the newest "
              "N on their way."};
    case GpuBug::kUnwrittenShared:
      return {"unwritten-shared", kMemory,
              "It reads shared memory before anything has written it, and the result depends on that. Shared "
              "memory starts "
              "with junk. Do the threads fill all of the tile, with zeros past the matrix's edge?"};
    case GpuBug::kUnwrittenGlobal:
      return {"uninitialised", kMemory,
              "It reads a buffer before anything has written it, and the result depends on that. cudaMalloc "
              "does not clear memory."};
    case GpuBug::kTileNotShared:
      return {"tile-not-shared", "cuda.md#shared_tiles",
              "A tile is not __shared__. Without that word each thread has an array of its own, and never "
              "sees what the others wrote. In global memory, all the blocks would have the same one."};
    case GpuBug::kOutOfBounds:
      return {"out-of-bounds", kMemory,
              "An access at {1} is out of bounds. Check its index, and the guard on it: the last block and "
              "the last step "
              "along k reach past the matrix's edge."};
    case GpuBug::kOutsideTile:
      return {
          "out-of-bounds", kMemory,
          "An access at {1} leaves the tile that {2} declares. Does the index fit the tile's size and the "
          "length of its rows? A vector, a copy or a whole matrix that starts in it must also end in it, "
          "with the stride and the layout that it is given."};
    case GpuBug::kOutsideAllocation:
      return {
          "out-of-bounds", kMemory,
          "An access at {1} leaves the memory that {2} asks for. Is that enough? Its size is in bytes, so "
          "it needs a sizeof. If it is, check the index and the guard on it."};
    case GpuBug::kOutsideVariable:
      return {"out-of-bounds", kMemory,
              "An access at {1} goes through a pointer to one of the thread's own arrays or vectors, and "
              "leaves it. Check the loop's bound against that variable's size."};
    case GpuBug::kMisaligned:
      return {"unaligned", kMemory,
              "An access at {1} is misaligned. A vector, a copy or a warp's matrix needs an address that is "
              "a multiple of "
              "its size. Pad a tile's rows by whole vectors, and test a matrix's address and strides first."};
    case GpuBug::kWritesInput:
      return {"writes-to-input", kMemory, "It writes to A or B, at {1}. They belong to the caller."};
    case GpuBug::kWrongMemory:
      return {"wrong-memory", kMemory,
              "The pointer at {1} is to the wrong memory. A kernel may use A, B, C and what cudaMalloc gave, "
              "and the host may "
              "use those only through cudaMemcpy."};
    case GpuBug::kBadLaunch:
      return {"bad-launch", "cuda.md#launches", "A card would refuse the launch at {1}, and run nothing."};
    default: return {"bad-call", "cuda.md#launches", "A card would fail at {1}."};
  }
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

std::string in_opencl_words(std::string text) {
  constexpr const char* kWords[][2] = {{"__syncthreads()", "barrier()"},
                                       {"__shared__", "`local`"},
                                       {"shared memory", "local memory"},
                                       {"Shared memory", "Local memory"},
                                       {"thread", "work-item"},
                                       {"block", "work-group"},
                                       {" (even a warp's lanes need not keep in step)", ""}};
  for (const auto& [cuda, opencl] : kWords) text = replaced(text, cuda, opencl);
  return text;
}

// Empty where the bug has no such place, or the system cannot find its line.
std::vector<Stack> stacks_of(const Entrant& entrant, const SourceLines& lines) {
  const auto& places = entrant.caught->bug.places;
  std::vector<Stack> stacks = frames_at(entrant.kernel.libraries.front(), {places[0].code, places[1].code});
  for (std::size_t index = 0; index < stacks.size(); ++index)
    stacks[index] = places[index].code ? lines.own(stacks[index]) : Stack();
  return stacks;
}

std::string with_entry(const Caught& caught, const Call& call) {
  const GpuBug& bug = caught.bug;
  if (bug.matrix < 0 || bug.matrix > 2) return caught.seen;
  const auto* first = static_cast<const char*>((bug.matrix == kA   ? call.a
                                                : bug.matrix == kB ? call.b
                                                                   : call.c)
                                                   .data);
  const std::optional<Location> location = locate(call, first + bug.offset);
  if (!location) return caught.seen;
  const std::string name(1, "ABC"[bug.matrix]);
  return replaced(replaced(caught.seen, "an entry of " + name, location->text), "outside " + name,
                  location->text);
}

}  // namespace

Diagnosis diagnose_gpu_bug(const Entrant& entrant, const Call& call, const Options& options,
                           const SourceLines& lines) {
  constexpr const char* kLabels[GpuBug::kRoles] = {"Where:", "Read:",    "Write:",  "Atomic:",   "Copy:",
                                                   "Wait:",  "Barrier:", "Return:", "Declared:", "Launch:"};
  const GpuBug& bug = entrant.caught->bug;
  const Problem& problem = *entrant.verdict.problem;
  Cause cause = cause_of(bug.kind);
  std::string seen = with_entry(*entrant.caught, call);
  if (entrant.kernel.is_opencl()) {
    cause.text = in_opencl_words(cause.text);
    cause.lesson = "opencl.md#races-and-bad-accesses";
    seen = in_opencl_words(seen);
  }
  const char* on_a_device = bug.kind == GpuBug::kBadLaunch || bug.kind == GpuBug::kBadCall
                                ? "A card only returns an error code, which is easy to miss."
                                : "A real device may well let it pass, by luck.";
  std::string quotes;
  std::vector<std::string> places;
  const std::vector<Stack> stacks = stacks_of(entrant, lines);
  for (std::size_t index = 0; index < stacks.size(); ++index) {
    const Stack& stack = stacks[index];
    const std::string place = stack.empty() ? "an unknown line" : lines.place(lines.in_outermost_file(stack));
    cause.text = replaced(cause.text, format("{%zu}", index + 1), place.substr(place.rfind('/') + 1));
    if (stack.empty()) continue;
    quotes += labelled(kLabels[unsigned(bug.places[index].role) % GpuBug::kRoles], where(stack, lines));
    places.push_back(place);
  }
  return {.cause = cause.name,
          .summary = cause.text + (places.empty() ? "" : " At " + join(places, " and ") + ".") + " With " +
                     problem.full_text() + ": " + seen + ".",
          .report = labelled("Likely cause:", wrapped(cause.text)) + quotes +
                    labelled("Lesson:", format("docs/%s", cause.lesson)) +
                    labelled("Case:", wrapped(problem.full_text())) + labelled("There:", wrapped(seen)) +
                    labelled("Replay:", replay_command({problem}, entrant, options)) +
                    "The simulator finds this on every run. " + on_a_device,
          .cases = {problem}};
}

std::string why_not_simulated(const Entrant& entrant, const SourceLines& lines) {
  const Stack stack = stacks_of(entrant, lines).front();
  return "the simulator cannot run " + entrant.caught->seen +
         (stack.empty() ? "" : ", at " + lines.place(stack.front()));
}

}  // namespace lab

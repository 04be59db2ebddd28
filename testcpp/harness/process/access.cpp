#include "access.h"

#include "arena.h"
#include "testcpp/plugin/text.h"

namespace lab {
namespace {

std::string count_of(Index count, const char* noun) {
  return count == 1 ? format("one %s", noun) : format("%td %ss", count, noun);
}

Location locate_in(const Call& call, Which which, const Operand& operand, Index bytes_from_start) {
  const Index size = format_of(call.precision).bytes(), length = operand.length(), lines = operand.lines();
  std::string name(1, "ABC"[which]);
  if (bytes_from_start < 0) {
    return {which, false,
            count_of(gemmlab::ceil_div(-bytes_from_start, size), "element") + " before " + name + "(0, 0)"};
  }
  Index offset = bytes_from_start / size;
  if (call.batch > 1 && operand.batch_stride > 0) {
    const Index in_batch = std::min(offset / operand.batch_stride, call.batch - 1);
    name += format("[%td]", in_batch);
    offset -= in_batch * operand.batch_stride;
  }
  const auto entry = [&](Index along, Index line) {
    return name + format("(%td, %td)", operand.by_rows ? line : along, operand.by_rows ? along : line);
  };
  const Index step = std::max<Index>(operand.step, 1);
  const Index along = offset % operand.leading_dimension / step, line = offset / operand.leading_dimension;
  if (offset % operand.leading_dimension % step != 0 || (operand.step == 0 && along > 0))
    return {which, false, "the gap after " + entry(along, line)};
  if (along < length && line < lines) return {which, true, entry(along, line)};
  // With no padding, the row after the last is the first of the next column.
  if (operand.leading_dimension == length && line == lines && lines > 0) {
    return {which, false,
            entry(length + along, line - 1) + " or " + entry(along, line) + ", " +
                count_of(along + 1, "element") + " past the end"};
  }
  const bool past_lines = line >= lines;
  const char* noun = past_lines == operand.by_rows ? "row" : "column";
  return {which, false,
          entry(along, line) + ", " + count_of(past_lines ? line - lines + 1 : along - length + 1, noun) +
              " past the end"};
}

}  // namespace

std::optional<Location> locate(const Call& call, const void* address) {
  Index which = 0;
  for (const Operand& operand : {call.a, call.b, call.c}) {
    const auto distance =
        Index(reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(operand.data));
    const Index reach = Arena::kGuardBytes / 2;
    if (distance > -reach && distance < Index(operand.bytes) + reach)
      return locate_in(call, Which(which), operand, distance);
    ++which;
  }
  return std::nullopt;
}

std::string describe(const Fault& fault, const Call& call) {
  if (fault.kind == Fault::kUnaligned) return "an aligned vector load or store met an unaligned address";
  if (fault.kind == Fault::kStackOverflow) return "its stack overflowed";
  const std::optional<Location> location = locate(call, fault.address);
  if (location && location->inside) return "it wrote " + location->text + ", which is read-only";
  const char* verb = fault.kind == Fault::kRead ? "read" : fault.kind == Fault::kWrite ? "wrote" : "touched";
  if (location) return format("it %s %s", verb, location->text.c_str());
  if (fault.is_null()) return format("it %s through a null pointer", verb);
  return format("it %s the bad address %#zx, which is not near A, B or C", verb,
                reinterpret_cast<std::size_t>(fault.address));
}

}  // namespace lab

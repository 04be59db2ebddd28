#include "symbols.h"

#include <cinttypes>

#include "testcpp/plugin/text.h"

namespace lab {
namespace {

std::vector<std::string> lines_printed_by(const std::vector<std::string>& command) {
  std::string text;
  if (FILE* pipe = popen((command_text(command) + " 2> /dev/null").c_str(), "r")) {
    for (int character = 0; (character = std::getc(pipe)) != EOF;) text += char(character);
    pclose(pipe);
  }
  return split(text, '\n');
}

// `place` is like "mine.cu:17", and more may follow the number.
Frame frame_of(const std::string& function, const std::string& place) {
  const std::size_t colon = place.rfind(':');
  if (colon == std::string::npos) return {function};
  return {function, place.substr(0, colon), std::atoi(place.c_str() + colon + 1)};
}

#ifdef __APPLE__
std::vector<std::string> lookup_command(const std::string& plug_in) {
  // Apple's linker leaves the lines in the object files. This gathers them where atos looks.
  lines_printed_by({"dsymutil", plug_in});
  return {"atos", "-i", "-fullPath", "-o", plug_in};
}

// A frame is like "f(int) (in kernel.so) (mine.cu:17)", and an empty line ends a stack.
std::vector<Stack> stacks_in(const std::vector<std::string>& lines) {
  std::vector<Stack> stacks(1);
  for (const std::string& line : lines) {
    const std::size_t image = line.find(" (in "), place = line.find(") (", image);
    if (line.empty()) stacks.emplace_back();
    if (place != std::string::npos)
      stacks.back().push_back(frame_of(line.substr(0, image), line.substr(place + 3)));
  }
  return stacks;
}
#else
std::vector<std::string> lookup_command(const std::string& plug_in) {
  return {"addr2line", "--addresses", "--functions", "--demangle", "--inlines", "-e", plug_in};
}

// An address begins a stack. Each frame is a line for the function and one for its place.
std::vector<Stack> stacks_in(const std::vector<std::string>& lines) {
  std::vector<Stack> stacks;
  for (std::size_t index = 0; index + 1 < lines.size(); ++index) {
    if (lines[index].starts_with("0x")) {
      stacks.emplace_back();
    } else if (!stacks.empty()) {
      stacks.back().push_back(frame_of(lines[index], lines[index + 1]));
      ++index;
    }
  }
  return stacks;
}
#endif

}  // namespace

std::vector<Stack> frames_at(const std::string& plug_in, const std::vector<CodeOffset>& offsets) {
  constexpr std::size_t kMostAtOnce = 2000;  // a command's length is limited
  std::vector<Stack> stacks;
  while (stacks.size() < offsets.size()) {
    const std::size_t end = std::min(offsets.size(), stacks.size() + kMostAtOnce);
    std::vector<std::string> command = lookup_command(plug_in);
    for (std::size_t index = stacks.size(); index < end; ++index)
      command.push_back(format("0x%" PRIx64, offsets[index]));
    for (const Stack& stack : stacks_in(lines_printed_by(command))) stacks.push_back(stack);
    stacks.resize(end);
  }
  return stacks;
}

}  // namespace lab

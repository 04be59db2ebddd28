#include "sanitizer.h"

#include "testcpp/plugin/text.h"

namespace lab {
namespace {

constexpr char kMisaligned[] = " misaligned address ";

bool has(const std::string& text, const char* part) { return text.find(part) != std::string::npos; }

// What stands between the first `open` and the next `close`.
std::string between(const std::string& text, const std::string& open, const std::string& close) {
  const std::size_t at = text.find(open);
  if (at == std::string::npos) return "";
  const std::size_t start = at + open.size();
  return text.substr(start, text.find(close, start) - start);
}

Index number(const std::string& text) { return std::strtol(text.c_str(), nullptr, 10); }

// Newer sanitizers say "before" and "after", older ones "to the left of" and "to the right of".
bool says_before(const std::string& line) { return has(line, "to the left of") || has(line, "bytes before"); }

// "0x10 is located 8 bytes after global variable 'G' defined in 'a.c:3:15' (0x8) of size 80"
void read_global(const std::string& line, SanitizerReport& report) {
  // A place between two variables is told of both. Running off the end of one is the likelier.
  if (!report.variable.empty() && says_before(line)) return;
  report.variable = between(line, "variable '", "'");
  report.bytes = number(between(line, "of size ", " "));
  report.before_start = says_before(line);
  const std::vector<std::string> place = split(between(line, "defined in '", "'"), ':');
  report.made_at = {{"", place.front(), place.size() > 1 ? int(number(place[1])) : 0}};
}

// "[64, 192) 't' (line 4) <== Memory access at offset 192 overflows this variable"
void read_local(const std::string& line, SanitizerReport& report) {
  if (!report.variable.empty() && has(line, "underflows")) return;
  report.variable = between(line, "'", "'");
  report.bytes = number(between(line, ", ", ")")) - number(between(line, "[", ","));
  report.before_start = has(line, "underflows");
  if (!report.made_at.empty()) report.made_at.front().line = int(number(between(line, "(line ", ")")));
}

}  // namespace

void set_sanitizer_options([[maybe_unused]] const std::string& host, bool find_lines) {
  const std::string printing = format(
      "symbolize=%d:allow_addr2line=1:stack_trace_format='#|%%f|%%s|%%l':color=never:"
      "abort_on_error=0:log_to_syslog=0:",
      find_lines);
  // With the smallest red zone, malloc aligns to 16 bytes and no more, which shows an aligned load that
  // relies on luck. Leaks and a free() for a delete give no wrong result. New memory is filled with NaN, as
  // in the first build.
  const std::string options = format(
      "print_legend=0:"
      "detect_leaks=0:alloc_dealloc_mismatch=0:new_delete_type_mismatch=0:detect_container_overflow=0:"
      "detect_odr_violation=0:verify_asan_link_order=0:allocator_may_return_null=1:handle_abort=%d:handle_"
      "sigill=1:"
      "detect_stack_use_after_return=1:redzone=16:max_redzone=16:malloc_fill_byte=255:max_malloc_fill_size="
      "262144",
      find_lines);
  setenv("ASAN_OPTIONS", (printing + options).c_str(), 1);
  setenv("UBSAN_OPTIONS", (printing + "print_stacktrace=1").c_str(), 1);
#ifdef __APPLE__
  // The script beside the host makes Apple's symbolizer name a source file with its folder.
  setenv("ASAN_SYMBOLIZER_PATH", (host.substr(0, host.rfind('/')) + "/atos").c_str(), 1);
  setenv("MallocNanoZone", "0", 1);  // or malloc complains that the sanitizer has taken its addresses
#endif
}

std::optional<SanitizerReport> parse_sanitizer_report(const std::string& errors) {
  const bool misaligned = has(errors, kMisaligned);
  const std::string title = misaligned ? kMisaligned : "ERROR: AddressSanitizer: ";
  const std::size_t start = errors.find(title);
  if (start == std::string::npos) return {};
  const std::vector<std::string> lines = split(errors.substr(start + title.size()), '\n');
  SanitizerReport report;
  report.kind = misaligned                     ? "misaligned"
                : has(lines[0], "double-free") ? "double-free"
                : has(lines[0], "not malloc")  ? "bad-free"
                                               : split(split(lines[0], ' ').front(), ':').front();
  if (report.kind == "BUS") report.kind = "SEGV";  // as macOS calls an access to a guard page
  Stack *stack = &report.stack, others;
  for (const std::string& line : lines) {
    if (line.starts_with("#|")) {
      const std::vector<std::string> fields = split(line, '|');
      stack->push_back({fields[1], fields[fields.size() - 2], int(number(fields.back()))});
    } else if (line.starts_with("READ of") || has(line, "caused by a READ")) {
      report.access = Fault::kRead;
    } else if (line.starts_with("WRITE of") || has(line, "caused by a WRITE")) {
      report.access = Fault::kWrite;
    } else if (has(line, "allocated by thread") || has(line, "is located in stack of")) {
      stack = &report.made_at;
    } else if (has(line, "freed by thread")) {
      stack = &report.freed_at;
    } else if (has(line, " created by ")) {
      stack = &others;
    } else if (has(line, "-byte region")) {
      const std::string before = line.substr(0, line.find("-byte region"));
      report.bytes = number(before.substr(before.rfind(' ')));
      report.before_start = says_before(line);
    } else if (has(line, "global variable '")) {
      read_global(line, report);
    } else if (has(line, "<== Memory access")) {
      read_local(line, report);
    }
  }
  return report;
}

bool SanitizerReport::in_own_buffer() const {
  return has(kind, "-buffer-") || has(kind, "use-after-free") || has(kind, "stack-use-after") ||
         kind.ends_with("-free") || kind.ends_with("-overlap") || (kind == "unknown-crash" && bytes >= 0) ||
         kind == "negative-size-param";
}

Fault::Kind SanitizerReport::fault() const {
  return in_own_buffer()            ? Fault::kOwnBuffer
         : kind == "stack-overflow" ? Fault::kStackOverflow
         : kind == "misaligned"     ? Fault::kUnaligned
         : kind == "FPE"            ? Fault::kDivision
                                    : Fault::kOtherSignal;
}

std::string SanitizerReport::summary() const {
  if (kind == "stack-overflow") return "its stack overflowed";
  if (kind == "misaligned") return "an aligned load or store met an unaligned address";
  if (kind == "FPE") return "it divided an integer by zero";
  if (kind == "double-free") return "it freed a buffer twice";
  if (kind == "bad-free") return "it freed a pointer that malloc or new did not return";
  if (kind == "negative-size-param") return "it gave memcpy or memset a negative size";
  if (kind.ends_with("-overlap")) return "it copied between two places that overlap";
  const std::string verb = access == Fault::kRead    ? "it read"
                           : access == Fault::kWrite ? "it wrote"
                                                     : "it touched";
  if (kind == "SEGV" || kind == "use-after-poison") return verb + " a bad address";
  if (!in_own_buffer()) return "the address sanitizer stopped it: " + kind;

  const std::string size = bytes < 0
                               ? ""
                               : format(" of %td byte%s", bytes, bytes == 1 ? "" : "s") +
                                     (bytes > 8 && bytes % 8 == 0 ? format(" (%td doubles)", bytes / 8) : "");
  const bool named = !variable.empty() && variable != "<unknown>";
  const std::string buffer = (named ? "`" + variable + "`, " : "") +
                             (has(kind, "dynamic-stack") ? "a variable-length array on the stack"
                              : has(kind, "stack")       ? "a local variable" + size
                              : named                    ? "a static buffer" + size
                                                         : "a heap buffer" + size);
  if (has(kind, "use-after"))
    return verb + " " + buffer + (has(kind, "free") ? " after freeing it" : ", after its block had ended");
  return verb +
         (before_start                 ? " before the start of "
          : has(kind, "dynamic-stack") ? " outside "
                                       : " past the end of ") +
         buffer;
}

}  // namespace lab

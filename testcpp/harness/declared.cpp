#include "declared.h"

#include <set>

#include "text.h"

namespace lab {

namespace tuning = gemmlab::tuning;

namespace {

constexpr char kDigits[] = "0123456789", kBlank[] = " \t\r";
constexpr char kLetters[] = "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

// Takes these characters off the end of `text`, and returns them.
std::string take_last(std::string& text, const char* characters) {
  const std::size_t start = text.find_last_not_of(characters) + 1;
  std::string taken = text.substr(start);
  text.erase(start);
  return taken;
}

long whole_number(const std::string& word) {
  if (word.size() > 9 || word.find_first_not_of(kDigits) != std::string::npos)
    throw UsageError("'" + word + "' is not a whole number of up to 9 digits");
  return std::stol(word);
}

}  // namespace

Declared::Declared(const Kernel& kernel) : sources_(kernel.sources()), space_{kernel.name} {
  std::string all_text;
  for (const std::filesystem::path& file : sources_.files) {
    std::ifstream stream(file);
    std::string text;
    int number = 1;
    for (std::string line; std::getline(stream, line); text += line + "\n", ++number) try {
        read_line(file, line, text.size());
      } catch (const UsageError& error) {
        throw UsageError(format("%s:%d: %s", file.c_str(), number, error.what()));
      }
    all_text += text;
    if (!numbers_.empty() && numbers_.back().file == file) sources_.tuned[file] = text;
  }
  space_.source = tuning::checksum(all_text);
}

void Declared::read_line(const std::filesystem::path& file, const std::string& line, std::size_t start) {
  const std::size_t slashes = line.find("//");
  if (slashes == std::string::npos || line.find_first_not_of(kBlank) == slashes) return;
  std::string code = line.substr(0, slashes), comment = tuning::Record::trimmed(line.substr(slashes + 2));
  if (!lower_case(comment).starts_with("tune:")) return;

  take_last(code, " \t;");
  const std::string number = take_last(code, kDigits);
  numbers_.push_back({file, start + code.size(), number.size()});
  const bool apart = !take_last(code, " \t=").empty();
  const std::string name = take_last(code, kLetters);
  if (number.empty() || !apart || name.empty() || code.find('=') != std::string::npos)
    throw UsageError("`// tune:` must follow a single `NAME = number;` or `#define NAME number`");
  for (const tuning::Parameter& other : space_.parameters) {
    if (lower_case(other.name) == lower_case(name)) throw UsageError(name + " is declared twice");
  }

  std::set<long> choices{whole_number(number)};
  std::replace_if(
      comment.begin(), comment.end(), [](char c) { return c == ',' || c == ';'; }, ' ');
  std::istringstream words(comment.substr(std::strlen("tune:")));
  for (std::string word; words >> word;) choices.insert(whole_number(word));
  space_.parameters.push_back({name, whole_number(number), {choices.begin(), choices.end()}});
}

tuning::Space Declared::space(const std::string& device, Precision precision) const {
  return {space_.kernel, device, static_cast<char>(precision), space_.parameters, space_.source};
}

Sources Declared::with(const tuning::Values& values) const {
  Sources sources = sources_;
  for (std::size_t index = numbers_.size(); index-- > 0;) {  // backward, so that the earlier ones stay put
    const auto& [file, start, length] = numbers_[index];
    sources.tuned[file].replace(start, length, std::to_string(values.at(space_.parameters[index].name)));
  }
  return sources;
}

void use_tuning_file(Kernel& kernel, const std::string& device, Precision precision) {
  // A kernel that has never been tuned is not even read, so that no comment can get in its way.
  const std::filesystem::path file = tuning::file_of({kernel.name, device, static_cast<char>(precision)});
  if (std::error_code error; kernel.source.empty() || !std::filesystem::exists(file, error)) return;
  const Declared declared(kernel);
  const auto values = declared.empty() ? std::nullopt : tuning::load(declared.space(device, precision));
  if (!values) return;
  kernel.own = declared.with(*values);
  kernel.tuned = tuning::text_of(*values);
}

}  // namespace lab

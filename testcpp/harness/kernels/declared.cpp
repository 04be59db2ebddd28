#include "declared.h"

#include <set>

#include "testcpp/plugin/text.h"

namespace lab {

namespace fs = std::filesystem;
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

constexpr char kPathField[] = "path";

// A kernel is its file or folder, and whatever --with adds from outside that.
std::string checksum_of_paths(const Kernel& kernel) {
  std::set<fs::path> paths{fs::weakly_canonical(kernel.source)};
  for (const fs::path& file : kernel.own.files) {
    if (!file.string().starts_with((kernel.source / "").string())) paths.insert(fs::weakly_canonical(file));
  }
  return tuning::checksum(join({paths.begin(), paths.end()}, "\n"));
}

}  // namespace

Declared::Declared(const Kernel& kernel) : sources_(kernel.sources()), space_{kernel.name} {
  std::string all_text;
  for (const fs::path& file : sources_.files) {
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

void Declared::read_line(const fs::path& file, const std::string& line, std::size_t start) {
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

TuningFiles::TuningFiles(const Kernel& kernel, const std::string& device, Precision precision)
    : source_(fs::weakly_canonical(kernel.source)) {
  const auto start_for = [&](const std::string& name) {  // "gemm.d.DEVICE."
    return tuning::file_of({name, device, static_cast<char>(precision)}).stem().string() + ".";
  };
  const std::string checksum = checksum_of_paths(kernel) + ".tuning", own_end = start_for("") + checksum;
  own_ = tuning::folder() / (start_for(kernel.name) + checksum);

  // Beside a namesake, a kernel is shown under its path. So its name is no sure guide.
  std::error_code error;
  for (const fs::path& file : fs::directory_iterator(tuning::folder(), error)) {
    const std::string name = file.filename();
    if (!name.ends_with(".tuning") || !fs::is_regular_file(file, error)) continue;
    if (name.ends_with(own_end)) {
      own_ = file;
      has_own_ = true;
    } else if (name.starts_with(start_for(kernel.name)) ||
               name.starts_with(start_for(kernel.source.stem()))) {
      if (!fs::exists(tuning::Record::read(file).fields[kPathField], error)) unclaimed_.push_back(file);
    }
  }
  std::sort(unclaimed_.begin(), unclaimed_.end());
}

std::map<std::string, std::string> TuningFiles::owner_field() const {
  return {{kPathField, tuning::Record::trimmed(join(split(source_, '\n'), " "))}};
}

std::optional<tuning::Values> TuningFiles::load(tuning::Space space) const {
  const auto load_from = [&](const fs::path& file) {
    space.kernel = tuning::Record::read(file).fields["kernel"];
    return tuning::load(space, file);
  };
  if (has_own_) return load_from(own_);
  std::optional<fs::path> pathless;
  for (const fs::path& file : unclaimed_) {
    tuning::Record record = tuning::Record::read(file);
    if (record.fields["source"] == space.source) return load_from(file);
    if (!record.fields.contains(kPathField)) pathless = file;
  }
  // That one may be this kernel's, from before an edit, so the user should hear why it is not used.
  return pathless ? load_from(*pathless) : std::nullopt;
}

void use_tuning_file(Kernel& kernel, const std::string& device, Precision precision) {
  if (kernel.source.empty()) return;
  // A kernel that has never been tuned is not even read, so that no comment can get in its way.
  const TuningFiles files(kernel, device, precision);
  if (files.empty()) return;
  const Declared declared(kernel);
  const auto values = declared.empty() ? std::nullopt : files.load(declared.space(device, precision));
  if (!values) return;
  kernel.own = declared.with(*values);
  kernel.tuned = tuning::text_of(*values);
}

}  // namespace lab

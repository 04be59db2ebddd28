// Tuning files: the tuner writes them, and the libraries and ./test_gemm read them. See docs/tuner.md.
#pragma once

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

namespace gemmlab::tuning {

using Values = std::map<std::string, long>;

struct Parameter {
  std::string name;
  long standard;              // its value with no tuning
  std::vector<long> choices;  // in rising order, the standard one among them
};

// What can be tuned. The first three are the key of its file.
struct Space {
  std::string kernel, device;
  char precision = 'd';
  std::vector<Parameter> parameters = {};
  std::string source = "library";  // of a student's kernel, the checksum of its text

  Values standard() const {
    Values values;
    for (const Parameter& parameter : parameters) values[parameter.name] = parameter.standard;
    return values;
  }
};

// "MC = 96, NC = 512"
inline std::string text_of(const Values& values) {
  std::string text;
  for (const auto& [name, value] : values)
    text += (text.empty() ? "" : ", ") + name + " = " + std::to_string(value);
  return text;
}

// FNV-1a.
inline std::string checksum(const std::string& text) {
  std::uint32_t hash = 2166136261;
  for (const unsigned char byte : text) hash = (hash ^ byte) * 16777619;
  return std::to_string(hash);
}

// No shell expands the tilde in `--csv=~/runs.csv`, and not all do in `env NAME=~/folder`.
inline std::string with_home_expanded(const std::string& path) {
  const char* home = std::getenv("HOME");
  return home && (path == "~" || path.rfind("~/", 0) == 0) ? home + path.substr(1) : path;
}

// Empty if there is none, and then nothing is tuned.
inline std::filesystem::path folder() {
  if (const char* own = std::getenv("GEMMLAB_TUNING")) return with_home_expanded(own);
  if (const char* config = std::getenv("XDG_CONFIG_HOME"); config && *config)
    return with_home_expanded(config) + "/gemmlab";
  const char* home = std::getenv("HOME");
  return home ? home + std::string("/.config/gemmlab") : "";
}

inline std::filesystem::path file_of(const Space& space, const std::filesystem::path& in = folder()) {
  const auto plain = [](std::string name) {
    std::replace_if(
        name.begin(), name.end(), [](unsigned char c) { return !std::isalnum(c) && c != '_'; }, '-');
    return name.substr(0, 100);
  };
  return in / (plain(space.kernel) + "." + space.precision + "." + plain(space.device) + ".tuning");
}

// A file's "name = value" lines.
struct Record {
  static constexpr char kFormat[] = "gemmlab tuning 1", kParameter[] = "parameter ";

  std::map<std::string, std::string> fields;

  static std::string trimmed(const std::string& text) {
    constexpr char kBlank[] = " \t\r\xef\xbb\xbf";  // the last three are a byte-order mark
    const std::size_t first = text.find_first_not_of(kBlank);
    return first == std::string::npos ? "" : text.substr(first, text.find_last_not_of(kBlank) + 1 - first);
  }

  static Record read(const std::filesystem::path& path) {
    std::string text(1 << 16, '\0');  // far more than any tuning file has
    std::ifstream file(path);
    text.resize(file.read(text.data(), 1 << 16).gcount());
    std::istringstream lines(text);
    Record record;
    for (std::string line; std::getline(lines, line);) {
      const std::size_t equals = line.find('=');
      if (equals != std::string::npos && trimmed(line)[0] != '#')
        record.fields[trimmed(line.substr(0, equals))] = trimmed(line.substr(equals + 1));
    }
    return record;
  }

  static Record key_of(const Space& space) {
    return {{{"format", kFormat},
             {"kernel", trimmed(space.kernel)},
             {"device", trimmed(space.device)},
             {"precision", {space.precision}},
             {"source", space.source}}};
  }

  // Every line but the checksum's.
  std::string text() const {
    std::string text;
    for (const auto& [name, value] : fields) text += name == "checksum" ? "" : name + " = " + value + "\n";
    return text;
  }
};

// Fills `values` and returns nothing, or says what is wrong with the record.
inline std::string fault_in(Record record, const Space& space, Values& values) {
  const std::string format = record.fields["format"], sum = record.fields["checksum"];
  if (format.empty()) return "it is not a tuning file";
  if (format != Record::kFormat) return "its format is '" + format + "', not '" + Record::kFormat + "'";
  if (sum != checksum(record.text())) return "it is damaged, or was edited: its checksum does not match";
  for (const auto& [name, wanted] : Record::key_of(space).fields) {
    if (record.fields[name] == wanted) continue;
    if (name == "source") return "the kernel has changed since it was tuned";
    return "it is for the " + name + " '" + record.fields[name] + "', not '" + wanted + "'";
  }
  for (const auto& [name, standard, choices] : space.parameters) {
    const std::string& stored = record.fields[Record::kParameter + name];
    const auto choice =
        std::find_if(choices.begin(), choices.end(), [&](long c) { return std::to_string(c) == stored; });
    if (choice == choices.end()) return name + " cannot be '" + stored + "'";
    values[name] = *choice;
  }
  return "";
}

// The tuned values, if there are any. A file that cannot be trusted is named on standard error.
inline std::optional<Values> load(const Space& space, const std::filesystem::path& path) {
  if (std::error_code error; folder().empty() || !std::filesystem::is_regular_file(path, error)) return {};
  Values values;
  const std::string fault = fault_in(Record::read(path), space, values);
  if (fault.empty()) return values;
  std::fprintf(stderr, "gemmlab: not using %s: %s\n", path.c_str(), fault.c_str());
  return {};
}

inline std::optional<Values> load(const Space& space) { return load(space, file_of(space)); }

}  // namespace gemmlab::tuning

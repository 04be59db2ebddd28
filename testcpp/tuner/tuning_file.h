// Writing a tuning file. <gemmlab/tuning.h> reads it.
#pragma once

#include <gemmlab/tuning.h>
#include <unistd.h>

#include "testcpp/plugin/text.h"

namespace lab {

// `notes` are further fields. A reader sees the old file or the new one, never half of either.
inline void write_tuning_file(const std::filesystem::path& folder, const gemmlab::tuning::Space& space,
                              const gemmlab::tuning::Values& values,
                              std::map<std::string, std::string> notes = {},
                              const std::string& file_name = "") {
  using gemmlab::tuning::Record;
  Record record = Record::key_of(space);
  record.fields.merge(notes);
  for (const auto& [name, value] : values) record.fields[Record::kParameter + name] = std::to_string(value);

  const std::string path = file_name.empty() ? file_of(space, folder) : folder / file_name;
  const std::string draft = format("%s.%d", path.c_str(), getpid());
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  std::ofstream file(draft);
  file << record.text() << "checksum = " << gemmlab::tuning::checksum(record.text()) << "\n";
  file.close();
  if (file && std::rename(draft.c_str(), path.c_str()) == 0) return;
  const std::string why = std::strerror(errno);
  std::remove(draft.c_str());
  throw UsageError("cannot write '" + path + "': " + why + " (GEMMLAB_TUNING sets the folder)");
}

}  // namespace lab

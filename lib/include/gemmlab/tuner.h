// The tuner as a call. It needs no library, but runs tune_gemm: each candidate gets a process of its own, and
// a program that has opened a GPU cannot safely fork those. See docs/tuner.md.
#pragma once

#include <gemmlab/matrix.h>
#include <gemmlab/tuning.h>

#include <stdexcept>

namespace gemmlab::tuning {

struct Request {
  std::string kernel;         // "opencl/tuned", "tuned", or with the lab's own program any rung or file
  Index m = 0, n = 0, k = 0;  // all 0 for the usual size
  char precision = 'd';       // h, s, d, c or z
  double seconds = 60;        // for the whole search
  bool silent = false;        // otherwise its progress goes to standard output
  std::vector<std::string> options = {};  // any other words for the command, such as {"--device", "gpu"}
  std::string program = "tune_gemm";      // on the PATH, or a path
};

struct Winner {
  Values values;
  double gflops;
  std::filesystem::path file;
};

// Returns when the winner has been saved. Throws std::runtime_error, with the cause, if there is none.
inline Winner tune(const Request& request) {
  using std::to_string;
  std::vector<std::string> words{request.program, request.kernel,
                                 "--precision",   {request.precision},
                                 "--budget",      to_string(Index(request.seconds * 1000)) + "e-3"};
  if (request.m || request.n || request.k)
    words.push_back("--sizes=" + to_string(request.m) + "x" + to_string(request.n) + "x" +
                    to_string(request.k));
  words.insert(words.end(), request.options.begin(), request.options.end());
  std::string command = "exec 2>&1; exec";
  for (const std::string& word : words) {
    command += " '";
    for (const char c : word) command += c == '\'' ? "'\\''" : std::string(1, c);
    command += "'";
  }

  std::FILE* const output = popen(command.c_str(), "r");
  if (!output) throw std::runtime_error("cannot start " + request.program);
  std::string text;
  for (char piece[256]; std::fgets(piece, sizeof piece, output); text += piece) {
    if (!request.silent) std::fputs(piece, stdout), std::fflush(stdout);
  }
  pclose(output);
  const std::string label = "\nSaved in ";
  const std::size_t saved = text.rfind(label), complaint = text.rfind("tune_gemm: ");
  if (saved == std::string::npos)
    throw std::runtime_error(Record::trimmed(text.substr(complaint == std::string::npos ? 0 : complaint)));

  Winner winner{{}, 0, text.substr(saved + label.size(), text.size() - saved - label.size() - 1)};
  for (const auto& [name, value] : Record::read(winner.file).fields) {
    if (name == "gflops") std::istringstream(value) >> winner.gflops;
    if (name.rfind(Record::kParameter, 0) == 0)
      winner.values[name.substr(name.find(' ') + 1)] = std::stol(value);
  }
  return winner;
}

}  // namespace gemmlab::tuning

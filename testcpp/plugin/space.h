// How a plug-in that calls a library tells the tuner what it can tune.
#pragma once

#include <gemmlab/tuning.h>

#include "call.h"

namespace lab {

// A line each for the kernel and the device, then for each parameter its name, standard value and choices.
inline Outcome as_outcome(const gemmlab::tuning::Space& space) {
  std::ostringstream text;
  text << space.kernel << '\n' << space.device;
  for (const auto& [name, standard, choices] : space.parameters) {
    text << '\n' << name << ' ' << standard;
    for (const long choice : choices) text << ' ' << choice;
  }
  return {.space = text.str()};
}

inline gemmlab::tuning::Space space_in(const Outcome& outcome, Precision precision) {
  gemmlab::tuning::Space space{.precision = static_cast<char>(precision)};
  std::istringstream lines(outcome.space.str());
  std::getline(std::getline(lines, space.kernel), space.device);
  for (std::string line; std::getline(lines, line);) {
    gemmlab::tuning::Parameter& parameter = space.parameters.emplace_back();
    std::istringstream words(line);
    words >> parameter.name >> parameter.standard;
    for (long choice = 0; words >> choice;) parameter.choices.push_back(choice);
  }
  return space;
}

}  // namespace lab

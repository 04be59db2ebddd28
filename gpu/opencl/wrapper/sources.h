// The text of a rung.
#pragma once

#include <string>

namespace lab {

// Beside each copy of the plug-in, the build leaves a list of the rung's files and its folders of headers.
// Returns those files with their headers written in, under their own names and line numbers.
std::string text_of_rung();

}  // namespace lab

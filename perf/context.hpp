// What a run's results are from: its command, device, libraries and sets of inputs.
#pragma once

#include <string>

namespace quintet::perf {

/// As a shell would take it, after the variables that select inputs, profiles and threads.
std::string command_line(int argc, char** argv);

/// Adds all that to Google Benchmark's context.
void add_context(const std::string& command);

/// Of the library that was loaded, whatever header this was compiled with: 120908 for 12.9.8.
int loaded_cusparse_version();

}  // namespace quintet::perf

#pragma once

#include "inputs.hpp"

namespace quintet::perf {

/// Named read/input/quintet. A file is read as it is stored, and a generated matrix is saved first.
void add_read_benchmark(const Input& input);

}  // namespace quintet::perf

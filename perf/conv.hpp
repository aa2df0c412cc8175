// A 3x3x3 submanifold convolution, and its map from unsorted voxels.
#pragma once

#include <iosfwd>

namespace quintet::perf {

void add_conv_benchmarks();

/// Also frees the cloud that is loaded.
void print_conv_summary(std::ostream& out);

}  // namespace quintet::perf

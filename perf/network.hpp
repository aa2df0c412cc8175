// From points on: voxelising, and MinkUNet42 over a stream of different frames.
#pragma once

namespace quintet::perf {

void add_network_benchmarks();

}  // namespace quintet::perf

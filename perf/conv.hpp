// A 3x3x3 submanifold convolution, its gradients, and its map from unsorted voxels.
#pragma once

namespace quintet::perf {

void add_conv_benchmarks();

}  // namespace quintet::perf

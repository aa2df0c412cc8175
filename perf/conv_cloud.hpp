// The clouds that convolution is timed on.
#pragma once

#include <quintet/kernel_map.hpp>
#include <string>
#include <vector>

#include "harness.hpp"
#include "reference/conv.hpp"

namespace quintet::perf {

struct Cloud {
  std::string name;
  reference::Voxels expected;
  Kokkos::View<int* [3], Kokkos::LayoutRight> shuffled;  // each voxel once
  Workspace workspace = {};
  KernelMap<Exec> map = {};

  KernelMap<Exec> build_map(Backend backend) const;
};

/// The comma-separated recipes in $QUINTET_CLOUDS, and `kitti`. Without that variable, the cube of
/// a million voxels and, if $QUINTET_DATA has it, KITTI.
std::vector<std::string> selected_clouds();

/// Only one is loaded at a time.
const Cloud& cloud_named(const std::string& name);
void release_cloud();

/// Some thousand rows, spread over all.
std::vector<std::int64_t> rows_to_check(const Cloud& cloud);

}  // namespace quintet::perf

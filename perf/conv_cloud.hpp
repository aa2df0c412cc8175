// The clouds that convolution is timed on.
#pragma once

#include <quintet/host_cloud.hpp>
#include <quintet/kernel_map.hpp>
#include <string>
#include <vector>

#include "harness.hpp"
#include "reference/conv.hpp"

namespace quintet::perf {

/// Some of a cloud's voxels, and their rows.
struct Sample {
  std::vector<int> rows = {};
  reference::Voxels voxels = {};
};

struct Cloud {
  std::string name;
  reference::Voxels expected;
  Kokkos::View<int* [3], Kokkos::LayoutRight> shuffled;  // each voxel once
  // Results are checked on some thousand rows, spread over all, which read only their neighbours.
  Sample checked = {};
  Sample read = {};
  Workspace workspace = {};
  KernelMap<Exec> map = {};

  KernelMap<Exec> build_map(Backend backend) const;
};

/// The comma-separated recipes in $QUINTET_CLOUDS, `kitti` and `nuscenes`. Without that variable,
/// the cube of a million voxels and the scans that $QUINTET_DATA has.
std::vector<std::string> selected_clouds();

HostCloud points_named(const std::string& name);

/// Only one is loaded at a time.
const Cloud& cloud_named(const std::string& name);
void release_cloud();

}  // namespace quintet::perf

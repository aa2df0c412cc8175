#include "conv_cloud.hpp"

#include <algorithm>
#include <cstdlib>
#include <random>
#include <set>
#include <sstream>

#include "reference/inputs.hpp"

namespace quintet::perf {
namespace {

std::optional<Cloud> loaded_cloud;

struct Scan {
  const char* name;
  const char* file;
  int columns;

  std::optional<std::filesystem::path> path() const {
    for (const auto& any : reference::data_files("clouds")) {
      if (any.filename() == file) return any;
    }
    return std::nullopt;
  }
};

constexpr std::array scans = {Scan{"kitti", "kitti_full_000000.bin", 4},
                              Scan{"nuscenes", "nuscenes_lidar_top.bin", 5}};

Sample sample_of(const reference::Voxels& all, const std::set<int>& rows) {
  Sample sample = {{rows.begin(), rows.end()}};
  for (const int row : rows) sample.voxels.voxels.push_back(all.voxels[row]);
  return sample;
}

void choose_samples(Cloud& cloud) {
  const std::int64_t size = cloud.expected.size();
  const std::int64_t count = std::min(size, std::int64_t{1000});
  std::set<int> rows;
  for (std::int64_t i = 1; i <= count; ++i) rows.insert(static_cast<int>(i * size / count - 1));
  cloud.checked = sample_of(cloud.expected, rows);
  for (const int row : reference::neighbours(cloud.expected, cloud.checked.voxels, {})) {
    if (row >= 0) rows.insert(row);
  }
  cloud.read = sample_of(cloud.expected, rows);
}

Cloud load_named_cloud(const std::string& name) {
  constexpr double scan_voxel_size = 0.05;
  const HostCloud points = points_named(name);
  Cloud cloud = {name,
                 reference::voxelize({points.size(), 3, points.positions},
                                     name.starts_with("cube") ? 1 : scan_voxel_size),
                 {}};
  choose_samples(cloud);
  std::vector<reference::Voxel> voxels = cloud.expected.voxels;
  std::ranges::shuffle(voxels, std::mt19937_64(1));
  cloud.shuffled = decltype(cloud.shuffled)("voxels", voxels.size());
  detail::upload(Exec(), cloud.shuffled, [&](std::size_t i) { return voxels[i / 3][1 + i % 3]; });
  cloud.map = cloud.build_map(Backend::automatic);
  return cloud;
}

}  // namespace

KernelMap<Exec> Cloud::build_map(Backend backend) const {
  const Exec exec;
  const Coordinates coordinates(exec, shuffled, {.backend = backend, .workspace = workspace});
  return {exec, coordinates, {.backend = backend, .workspace = workspace}};
}

std::vector<std::string> selected_clouds() {
  const char* chosen = std::getenv("QUINTET_CLOUDS");
  std::istringstream list(chosen != nullptr ? chosen : "cube:1000000");
  std::vector<std::string> names;
  for (std::string name; std::getline(list, name, ',');) names.push_back(name);
  for (const Scan& scan : scans) {
    if (chosen == nullptr && scan.path()) names.emplace_back(scan.name);
  }
  return names;
}

HostCloud points_named(const std::string& name) {
  for (const Scan& scan : scans) {
    if (name != scan.name) continue;
    const auto path = scan.path();
    if (!path) throw NotApplicable(detail::concat("$QUINTET_DATA/clouds has no ", scan.file));
    CloudOptions options;
    options.columns = scan.columns;
    return load_cloud(*path, options);
  }
  return generate_cloud(name);
}

const Cloud& cloud_named(const std::string& name) {
  if (loaded_cloud && loaded_cloud->name == name) return *loaded_cloud;
  release_cloud();
  return loaded_cloud.emplace(load_named_cloud(name));
}

void release_cloud() { loaded_cloud.reset(); }

}  // namespace quintet::perf

// Point clouds from files to an execution space. Every call here waits for `exec`.
#pragma once

#include <Kokkos_Core.hpp>
#include <filesystem>
#include <quintet/detail/transfer.hpp>
#include <quintet/host_cloud.hpp>
#include <quintet/matrix.hpp>

namespace quintet {

/// A point cloud in Views, as `voxelize` takes it.
///
/// \tparam MemorySpace the Kokkos memory space of the Views
template <class MemorySpace>
struct PointCloud {
  /// A row for each point: its x, y and z.
  Kokkos::View<double* [3], Kokkos::LayoutRight, MemorySpace> points;
  /// A row for each point, and a column for each feature.
  Kokkos::View<float**, Kokkos::LayoutRight, MemorySpace> features;
};

/// Copies a host cloud into an execution space's memory.
///
/// \param exec the instance that does the copy, for which it waits
/// \param[in] cloud the cloud
/// \return new Views of its points and features
/// \throws ShapeError unless each point has three coordinates and `channels` features
template <ExecutionSpace Exec>
PointCloud<typename Exec::memory_space> to_device(const Exec& exec, const HostCloud& cloud) {
  using Cloud = PointCloud<typename Exec::memory_space>;
  using detail::allocate_view;
  detail::require_consistent(cloud);
  Cloud result = {allocate_view<decltype(Cloud::points)>(exec, "quintet::io::points", cloud.size()),
                  allocate_view<decltype(Cloud::features)>(exec, "quintet::io::features",
                                                           cloud.size(), cloud.channels)};
  detail::upload(exec, result.points, [&](std::size_t i) { return cloud.positions[i]; });
  detail::upload(exec, result.features, [&](std::size_t i) { return cloud.features[i]; });
  return result;
}

/// Reads a point cloud from a file: `load_cloud`, then `to_device`. It throws what they throw.
///
/// \param exec the instance that does the copy, for which it waits
/// \param path the file, which may be compressed or an archive of one file
/// \param options the format and the number of columns
/// \return a PointCloud in `exec`'s memory space
template <ExecutionSpace Exec>
auto read_cloud(const Exec& exec, const std::filesystem::path& path,
                const CloudOptions& options = {}) {
  return to_device(exec, load_cloud(path, options));
}

}  // namespace quintet

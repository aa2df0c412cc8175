// Point clouds from files to an execution space. Every call here waits for `exec`.
#pragma once

#include <Kokkos_Core.hpp>
#include <filesystem>
#include <quintet/detail/transfer.hpp>
#include <quintet/host_cloud.hpp>
#include <quintet/matrix.hpp>

namespace quintet {

/// A row for each point, as `voxelize` takes them.
template <class MemorySpace>
struct PointCloud {
  Kokkos::View<double* [3], Kokkos::LayoutRight, MemorySpace> points;
  Kokkos::View<float**, Kokkos::LayoutRight, MemorySpace> features;
};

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

template <ExecutionSpace Exec>
auto read_cloud(const Exec& exec, const std::filesystem::path& path,
                const CloudOptions& options = {}) {
  return to_device(exec, load_cloud(path, options));
}

}  // namespace quintet

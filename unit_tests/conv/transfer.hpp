// Moves the reference's clouds and arrays to a device and back.
#pragma once

#include <quintet/conv.hpp>

#include "conv/targets.hpp"
#include "runtime/device.hpp"

namespace quintet::test {

template <class Exec, class Data>
using RowView = Kokkos::View<Data, Kokkos::LayoutRight, typename Exec::memory_space>;

template <class T, class Exec, class... Extents>
auto device_array(const Exec& exec, const std::vector<double>& values, Extents... extents) {
  constexpr std::size_t rank = sizeof...(Extents);
  using Data = std::conditional_t<rank == 1, T*, std::conditional_t<rank == 2, T**, T***>>;
  auto view = detail::allocate_view<RowView<Exec, Data>>(exec, "array", extents...);
  detail::upload(exec, view, [&](std::size_t i) { return values.at(i); });
  return view;
}

template <class T = float, class Exec>
auto device_rows(const Exec& exec, const Rows& rows) {
  return device_array<T>(exec, rows.values, rows.rows, rows.cols);
}

template <class T = float, class Exec>
auto device_weights(const Exec& exec, const Rows& weights, int volume) {
  return device_array<T>(exec, weights.values, volume, weights.rows / volume, weights.cols);
}

template <class Exec, class View>
Rows host_rows(const Exec& exec, const View& view) {
  const auto spanned = detail::download(exec, view);
  Rows rows = Rows::zeros(view.extent(0), view.extent(1));
  for (std::int64_t i = 0; i < rows.rows; ++i) {
    for (std::int64_t j = 0; j < rows.cols; ++j) {
      rows(i, j) = static_cast<double>(spanned[i * view.stride(0) + j * view.stride(1)]);
    }
  }
  return rows;
}

/// From the voxels in reverse order. Batches are left out if they are all 0.
template <class Exec>
auto device_coordinates(const Exec& exec, const Voxels& cloud, VoxelOptions options = {}) {
  const std::size_t size = cloud.voxels.size();
  const auto cells = detail::allocate_view<RowView<Exec, int**>>(exec, "cells", size, 4);
  detail::upload(exec, cells, [&](std::size_t i) { return cloud.voxels[size - 1 - i / 4][i % 4]; });
  using Memory = typename Exec::memory_space;
  const Kokkos::View<int**, Kokkos::LayoutStride, Memory> xyz(
      size == 0 ? nullptr : cells.data() + 1, Kokkos::LayoutStride(size, 4, 3, 1));
  const Kokkos::View<int*, Kokkos::LayoutStride, Memory> batches(cells.data(),
                                                                 Kokkos::LayoutStride(size, 4));
  options.stride = cloud.stride;
  options.grid = cloud.grid;
  if (size == 0 || cloud.voxels.back()[0] == 0) return Coordinates(exec, xyz, options);
  return Coordinates(exec, xyz, batches, options);
}

template <class Exec, class Memory>
Voxels host_voxels(const Exec& exec, const Coordinates<Memory>& coordinates) {
  const std::vector<int> flat = detail::download(exec, coordinates.voxels());
  Voxels cloud = {Cells(coordinates.size()), coordinates.stride(),
                  detail::download(exec, coordinates.voxel_of_point()), coordinates.grid()};
  for (std::size_t i = 0; i < flat.size(); ++i) cloud.voxels[i / 4][i % 4] = flat[i];
  return cloud;
}

/// The backend and the workspace of the problem's geometry serve the coordinates too.
template <class Exec>
KernelMap<Exec> device_map(const Exec& exec, const MapProblem& problem) {
  const MapOptions& geometry = problem.geometry;
  VoxelOptions options;
  options.backend = geometry.backend;
  options.workspace = geometry.workspace;
  const auto input = device_coordinates(exec, problem.input, options);
  if (!problem.given_output) return KernelMap<Exec>(exec, input, geometry);
  return KernelMap<Exec>(exec, input, device_coordinates(exec, *problem.given_output, options),
                         geometry);
}

template <class Exec>
std::vector<int> host_neighbours(const Exec& exec, const KernelMap<Exec>& map) {
  return detail::download(exec, map.neighbours(exec));
}

/// Each algorithm, forced, on each backend.
template <class Exec>
std::vector<ConvOptions> conv_configurations() {
  std::vector<ConvOptions> all;
  for (const Backend backend : detail::backends_of<Exec>(detail::Family::conv)) {
    for (const ConvAlgorithm algorithm : conv_algorithms) {
      all.push_back({.algorithm = algorithm, .backend = backend});
    }
  }
  return all;
}

/// A map, and float operands for it both on the device and on the host.
template <class Exec>
struct Scene {
  using Tensor = SparseTensor<float, typename Exec::memory_space>;

  Scene(const Exec& exec, const MapProblem& given, int inputs = 8, int outputs = 8,
        std::uint64_t seed = 1)
      : problem{given, random_rows(given.input.size(), inputs, seed),
                random_rows(given.volume() * inputs, outputs, 0)},
        map(device_map(exec, given)),
        weights(device_weights(exec, problem.weights, given.volume())),
        input(map.input(), device_rows(exec, problem.features)),
        output(exec, map.output(), outputs) {}

  /// Of what `output` holds, which it then spoils for the next call.
  double error(const Exec& exec) const {
    const Rows actual = host_rows(exec, output.features);
    detail::upload(exec, output.features, [](std::size_t /*i*/) { return not_a_number; });
    return reference::relative_error(actual, problem.expected());
  }

  double error_of(const Exec& exec, const ConvLayer<Exec>& layer) const {
    layer.forward(exec, map, input, output);
    return error(exec);
  }

  ConvProblem problem;
  KernelMap<Exec> map;
  RowView<Exec, float***> weights;  // the same in all scenes of one shape
  Tensor input;
  Tensor output;
};

}  // namespace quintet::test

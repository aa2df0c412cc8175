// The kernel map of a sparse convolution: which input each output reads at each offset.
#pragma once

#include <cstddef>
#include <quintet/sparse_tensor.hpp>

namespace quintet {
namespace detail::conv {

/// What a caller may see of a Map.
struct MapSummary {
  std::shared_ptr<const VoxelSet> input;
  std::shared_ptr<const VoxelSet> output;
  MapOptions options;
  int volume;
  Index pairs;
};

const MapSummary& summarise(const Map* map);
std::size_t bytes_held(const Map* map);

/// Unless the output is `given`, it follows from the stride.
template <class Exec>
std::shared_ptr<const Map> build_map(const Exec& exec, std::shared_ptr<const VoxelSet> input,
                                     const std::optional<std::shared_ptr<const VoxelSet>>& given,
                                     const MapOptions& options);

template <class Exec>
void write_neighbours(const Exec& exec, const Map& map, int* table);

}  // namespace detail::conv

/// For each output voxel and each offset of a kernel, the input voxel that lies there.
///
/// It serves any number of layers, on any threads, and keeps its coordinates alive. Copies share
/// it.
///
/// \tparam Exec the execution space that builds it and whose layers use it
template <class Exec>
class KernelMap {
  static_assert(detail::conv::require_compiled<Exec, float>());
  using Memory = typename Exec::memory_space;

 public:
  /// An empty map, to be assigned later.
  KernelMap() = default;

  /// A submanifold map, or with a stride a map to coarser coordinates. Waits for `exec`.
  ///
  /// \param exec the instance that does the work
  /// \param[in] input the input's voxels, from which the output's follow
  /// \param options the kernel's size, stride and dilation, and where memory comes from
  KernelMap(const Exec& exec, const Coordinates<Memory>& input, const MapOptions& options = {})
      : map_(detail::conv::build_map(exec, input.set(), std::nullopt, options)) {}

  /// A map to coordinates that the caller gives. Waits for `exec`.
  ///
  /// \param exec the instance that does the work
  /// \param[in] input the input's voxels
  /// \param[in] output the output's voxels
  /// \param options as above, with a stride of 1; they may ask for a transposed map
  KernelMap(const Exec& exec, const Coordinates<Memory>& input, const Coordinates<Memory>& output,
            const MapOptions& options = {})
      : map_(detail::conv::build_map(exec, input.set(), output.set(), options)) {}

  /// The map of a transposed layer. Waits for `exec`.
  ///
  /// \param exec the instance that does the work
  /// \param workspace where its memory comes from; this map's workspace is not inherited
  /// \return the same pairs under the same offset numbers, from this map's output to its input
  KernelMap transposed(const Exec& exec,
                       const std::optional<Workspace>& workspace = std::nullopt) const {
    MapOptions options = summary().options;
    options.workspace = workspace;
    options.stride = 1;
    options.transposed = !options.transposed;
    return KernelMap(exec, output(), input(), options);
  }

  /// The coordinates that a layer's input must be on.
  Coordinates<Memory> input() const { return Coordinates<Memory>(summary().input); }
  /// The coordinates that a layer's output must be on.
  Coordinates<Memory> output() const { return Coordinates<Memory>(summary().output); }
  /// The number of offsets along each axis.
  PerAxis kernel_size() const { return summary().options.kernel_size; }
  /// The number of offsets.
  int volume() const { return summary().volume; }
  /// The number of pairs of an input and an output, over all offsets.
  std::int64_t pairs() const { return summary().pairs; }
  /// The memory that it holds, not counting its coordinates.
  std::size_t bytes_held() const { return detail::conv::bytes_held(map_.get()); }

  /// Writes the map out as a table.
  ///
  /// \param exec the instance on which the work is enqueued
  /// \return a new View, whose element (k, i) is the input row at offset k of output row i, or -1
  Kokkos::View<int**, Kokkos::LayoutRight, Memory> neighbours(const Exec& exec) const {
    auto table = detail::allocate_view<Kokkos::View<int**, Kokkos::LayoutRight, Memory>>(
        exec, "quintet::conv::neighbours", volume(), output().size());
    detail::conv::write_neighbours(exec, *map_, table.data());
    return table;
  }

  /// For the library's use.
  const detail::conv::Map* map() const { return map_.get(); }

 private:
  const detail::conv::MapSummary& summary() const { return detail::conv::summarise(map_.get()); }

  std::shared_ptr<const detail::conv::Map> map_;
};

}  // namespace quintet

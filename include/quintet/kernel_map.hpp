// The kernel map of a sparse convolution: which input each output reads at each offset.
#pragma once

#include <cstddef>
#include <quintet/sparse_tensor.hpp>
#include <vector>

namespace quintet {
namespace detail::conv {

using MapPtr = std::shared_ptr<const Map>;
using VoxelsPtr = std::shared_ptr<const VoxelSet>;

/// What a caller may see of a Map.
struct MapSummary {
  VoxelsPtr input;
  VoxelsPtr output;
  PerAxis kernel_size = 1;
  int volume = 1;
  Index pairs = 0;
};

const MapSummary& summarise(const Map* map);
std::size_t bytes_held(const Map* map);

/// Each map starts from the output of the one before. `given` is the output of a single one.
template <class Exec>
std::vector<MapPtr> build_maps(const Exec& exec, const VoxelsPtr& input,
                               const std::optional<VoxelsPtr>& given,
                               const std::vector<MapOptions>& chain,
                               const std::optional<Workspace>& workspace);

template <class Exec>
MapPtr transposed_map(const Exec& exec, const MapPtr& given,
                      const std::optional<Workspace>& workspace);

/// That of a 1x1x1 kernel, which holds nothing.
MapPtr identity_map(const VoxelsPtr& voxels);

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

  /// A submanifold map, or with a stride or a padding a map to new coordinates. Waits for `exec`.
  ///
  /// \param exec the instance that does the work
  /// \param[in] input the input's voxels, from which the output's follow
  /// \param options the kernel's size, stride, dilation and padding, and where memory comes from
  KernelMap(const Exec& exec, const Coordinates<Memory>& input, const MapOptions& options = {})
      : map_(detail::conv::build_maps(exec, input.set(), std::nullopt, {options}, {}).front()) {}

  /// A map to coordinates that the caller gives. Waits for `exec`.
  ///
  /// \param exec the instance that does the work
  /// \param[in] input the input's voxels
  /// \param[in] output the output's voxels
  /// \param options as above, with a stride of 1; they may ask for a transposed map
  KernelMap(const Exec& exec, const Coordinates<Memory>& input, const Coordinates<Memory>& output,
            const MapOptions& options = {})
      : map_(detail::conv::build_maps(exec, input.set(), output.set(), {options}, {}).front()) {}

  /// The map of a transposed layer, which is spconv's inverse one. Waits for `exec`, unless
  /// `with_transposed` or a layer's `backward` has built it already.
  ///
  /// \param exec the instance that does the work
  /// \param workspace where its memory comes from; this map's workspace is not inherited
  /// \return the same pairs under the same offset numbers, from this map's output to its input
  KernelMap transposed(const Exec& exec,
                       const std::optional<Workspace>& workspace = std::nullopt) const {
    return KernelMap(detail::conv::transposed_map(exec, map_, workspace));
  }

  /// The coordinates that a layer's input must be on.
  Coordinates<Memory> input() const { return Coordinates<Memory>(summary().input); }
  /// The coordinates that a layer's output must be on.
  Coordinates<Memory> output() const { return Coordinates<Memory>(summary().output); }
  /// The number of offsets along each axis.
  PerAxis kernel_size() const { return summary().kernel_size; }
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
  explicit KernelMap(detail::conv::MapPtr map) : map_(std::move(map)) {}
  const detail::conv::Map* map() const { return map_.get(); }

 private:
  const detail::conv::MapSummary& summary() const { return detail::conv::summarise(map_.get()); }

  detail::conv::MapPtr map_;
};

/// Builds a network's maps together, in shared launches. It waits for `exec` once at the end, once
/// for the voxels of each map with a padding, and once for those of all strided maps in between.
///
/// \param exec the instance that does the work
/// \param[in] input the voxels that the first map starts from
/// \param chain the options of each map, which starts from the output of the one before; all have
///   one backend
/// \param workspace where the memory of all comes from; by default that of the first options
/// \return a map for each element of `chain`
template <ExecutionSpace Exec>
std::vector<KernelMap<Exec>> build_maps(const Exec& exec,
                                        const Coordinates<typename Exec::memory_space>& input,
                                        const std::vector<MapOptions>& chain,
                                        const std::optional<Workspace>& workspace = std::nullopt) {
  const auto maps = detail::conv::build_maps(exec, input.set(), std::nullopt, chain, workspace);
  return std::vector<KernelMap<Exec>>(maps.begin(), maps.end());
}

}  // namespace quintet

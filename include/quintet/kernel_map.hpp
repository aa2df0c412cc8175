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
template <class Exec>
class KernelMap {
  static_assert(detail::conv::require_compiled<Exec, float>());
  using Memory = typename Exec::memory_space;

 public:
  /// An empty map, to be assigned later.
  KernelMap() = default;

  /// A submanifold map, or with a stride one to coarser coordinates. Waits for `exec`.
  KernelMap(const Exec& exec, const Coordinates<Memory>& input, const MapOptions& options = {})
      : map_(detail::conv::build_map(exec, input.set(), std::nullopt, options)) {}

  /// A map to coordinates that the caller gives. Waits for `exec`.
  KernelMap(const Exec& exec, const Coordinates<Memory>& input, const Coordinates<Memory>& output,
            const MapOptions& options = {})
      : map_(detail::conv::build_map(exec, input.set(), output.set(), options)) {}

  /// The same pairs under the same offset numbers, from this map's output back to its input: the
  /// map of a transposed layer. Waits for `exec`.
  KernelMap transposed(const Exec& exec,
                       const std::optional<Workspace>& workspace = std::nullopt) const {
    MapOptions options = summary().options;
    options.workspace = workspace;
    options.stride = 1;
    options.transposed = !options.transposed;
    return KernelMap(exec, output(), input(), options);
  }

  Coordinates<Memory> input() const { return Coordinates<Memory>(summary().input); }
  Coordinates<Memory> output() const { return Coordinates<Memory>(summary().output); }
  PerAxis kernel_size() const { return summary().options.kernel_size; }
  /// The number of offsets.
  int volume() const { return summary().volume; }
  /// Of an input and an output, over all offsets.
  std::int64_t pairs() const { return summary().pairs; }
  /// Beyond its coordinates.
  std::size_t bytes_held() const { return detail::conv::bytes_held(map_.get()); }

  /// A new table, whose element (k, i) is the input row at offset k of output row i, or -1.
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

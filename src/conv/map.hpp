// What quintet::KernelMap holds.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <quintet/kernel_map.hpp>

#include "conv/model/problem.hpp"
#include "conv/segments.hpp"
#include "conv/voxel_set.hpp"

namespace quintet::detail::conv {

struct Map {
  /// Its memory goes back to a workspace, whose next call follows only the work of its own stream.
  /// GCC 16 would inline this into other types' shared_ptrs on a guess, and then warn of overflow.
  [[gnu::noinline]] ~Map() {
    if (is_read_elsewhere) Kokkos::fence();
  }

  /// For any call that leaves work on the map running.
  template <class Exec>
  void note_reader(const Exec& exec) const {
    if (Device<Exec>::stream(exec) != stream) is_read_elsewhere = true;
  }

  MapSummary summary;
  /// Tells it from every other map that there has been.
  std::uint64_t serial = 0;
  MapEntries entries = {};
  TiledEntries tiled = {};
  MapFeatures features = {};
  Block memory = {};
  const void* stream = nullptr;  // that built it
  mutable std::atomic<bool> is_read_elsewhere = false;

  // What gather_scatter needs, which the first layer to choose it builds.
  mutable std::mutex mutex = {};
  mutable std::optional<PairPositions> positions = std::nullopt;
  mutable std::map<int, Segments> segments = {};  // by padding
};

/// Throws StateError if there is none.
const Map& built_map(const Map* map);

/// May wait for the instance.
template <class Exec>
const Segments& segments_of(Context<Exec>& context, const Map& map, int padding_percent);

/// Builds what the choice needs of the map. May wait for `exec`.
template <class Exec>
void prepare_map(const Exec& exec, Backend backend, const Workspace& workspace, const Map& map,
                 const Choice& choice) {
  if (choice.algorithm != ConvAlgorithm::gather_scatter) return;
  Context<Exec> context(exec, backend, workspace, nullptr);
  segments_of(context, map, choice.padding_percent);
}

}  // namespace quintet::detail::conv

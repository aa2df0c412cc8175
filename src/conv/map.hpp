// What quintet::KernelMap holds.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <quintet/kernel_map.hpp>

#include "conv/problem.hpp"
#include "conv/segments.hpp"
#include "conv/voxel_set.hpp"

namespace quintet::detail::conv {

struct Map {
  /// Its memory returns to a workspace, which reuses it in the order of one stream only. So readers
  /// on other streams must finish first.
  /// GCC 16 would inline this into other types' shared_ptrs on a guess, and then warn of overflow.
  [[gnu::noinline]] ~Map() {
    if (is_read_elsewhere) Kokkos::fence();
  }

  /// Call this before enqueuing work that reads the map.
  template <class Exec>
  void note_reader(const Exec& exec) const {
    if (Device<Exec>::stream(exec) != stream) is_read_elsewhere = true;
  }

  MapSummary summary;
  /// Unique among all maps, unlike its address.
  std::uint64_t serial = 0;
  MapEntries entries = {};
  TiledEntries tiled = {};
  MapFeatures features = {};
  Block memory = {};
  const void* stream = nullptr;  // that built it
  mutable std::atomic<bool> is_read_elsewhere = false;

  // For gather_scatter. The first layer that needs them builds them.
  mutable std::mutex mutex = {};
  mutable std::optional<PairPositions> positions = std::nullopt;
  mutable std::map<int, Segments> segments = {};  // by padding
};

/// Throws StateError if there is none.
const Map& built_map(const Map* map);

}  // namespace quintet::detail::conv

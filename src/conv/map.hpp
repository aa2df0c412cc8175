// What quintet::KernelMap holds.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <quintet/kernel_map.hpp>

#include "backends/common/conv/weight_gradient.hpp"
#include "conv/problem.hpp"
#include "conv/segments.hpp"
#include "conv/window.hpp"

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
    if (memory.bytes > 0 && Device<Exec>::stream(exec) != stream) is_read_elsewhere = true;
  }

  MapSummary summary;
  Window window = {};
  Backend backend = Backend::automatic;  // that was asked for
  /// Unique among all maps, unlike its address.
  std::uint64_t serial = 0;
  MapEntries entries = {};
  TiledEntries tiled = {};
  MapFeatures features = {};
  Block memory = {};
  const void* stream = nullptr;  // that built it
  mutable std::atomic<bool> is_read_elsewhere = false;

  /// The map that keeps this one as its transpose. Whoever holds either keeps both alive.
  const Map* owner = nullptr;

  // The first call that needs one of these builds it.
  mutable std::mutex mutex = {};
  mutable std::optional<PairPositions> positions = std::nullopt;  // for gather_scatter
  mutable std::map<int, Segments> segments = {};                  // likewise, by padding
  mutable std::unique_ptr<const Map> transposed = nullptr;
  mutable PairList pairs = {};
  mutable Block pairs_memory = {};
};

/// A map whose entries are still to be found: from those of `reversed`, or else by a search.
struct PendingMap {
  Map* map;
  const Map* reversed = nullptr;
};

/// Each comes after any that it reverses. Waits for the instance.
template <class Exec>
void fill_maps(Context<Exec>& context, const std::vector<PendingMap>& maps);

/// The transpose that the map keeps. The first call builds it, and waits.
template <class Exec>
const Map& kept_transpose(Context<Exec>& context, const Map& map);

/// Throws StateError if there is none.
const Map& built_map(const Map* map);

}  // namespace quintet::detail::conv

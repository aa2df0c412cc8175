// What quintet::KernelMap holds.
#pragma once

#include <map>
#include <mutex>
#include <quintet/kernel_map.hpp>

#include "conv/model/problem.hpp"
#include "conv/segments.hpp"
#include "conv/voxel_set.hpp"

namespace quintet::detail::conv {

struct Map {
  MapSummary summary;
  /// Tells it from every other map that there has been.
  std::uint64_t serial = 0;
  Links links = {};
  TiledLinks tiled = {};
  MapFeatures features = {};
  Block memory = {};

  // What gather_scatter needs, which the first layer to choose it builds.
  mutable std::mutex mutex = {};
  mutable std::optional<PairRanks> ranks = std::nullopt;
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

// What each step of a search has to do, and so what a whole search with known levels costs.
#pragma once

#include <quintet/bfs_options.hpp>

#include "backends/common/bfs/steps.hpp"
#include "matrix/tile_estimate.hpp"
#include "model/counting.hpp"
#include "model/rank.hpp"

namespace quintet::detail::bfs {

/// A tile takes as many bytes as 34 edges in a list, so this bounds what tiles can waste.
inline constexpr int least_tile_edges = 16;
inline constexpr int tile_shift = 5;

bool has_tiles(BfsAlgorithm algorithm);
bool needs_entering_edges(BfsAlgorithm algorithm);

struct Features {
  Index vertices = 0;
  Index edges = 0;
  Index with_in_edges = 0;  // vertices; all of them, until the entering edges are known
  model::TypeBytes bytes = {};
  TileEstimate survey = {};
  /// Of one search, which stands for all, with edges as its masks. It may have been cut short.
  std::vector<Level> levels = {};
  Index level_count = 0;
};

struct Problem {
  const Features& features;
  const DeviceProfile& profile;
  Backend backend;
};

/// What the device chooses each level's step by.
Rates rates_of(const Problem& problem, BfsAlgorithm algorithm);

model::Candidate count_work(const Problem& problem, BfsAlgorithm algorithm);

}  // namespace quintet::detail::bfs

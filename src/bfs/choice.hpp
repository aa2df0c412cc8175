// What a BFS plan chooses, and what it chooses by. Needs no Kokkos.
#pragma once

#include <functional>
#include <quintet/bfs_options.hpp>
#include <string>
#include <vector>

#include "backends/common/bfs/steps.hpp"
#include "matrix/tile_estimate.hpp"
#include "model/choose.hpp"
#include "model/counting.hpp"

namespace quintet::detail::bfs {

/// A tile takes as many bytes as 34 edges in a list, so this bounds what tiles can waste.
inline constexpr int least_tile_edges = 16;
inline constexpr int tile_shift = 5;

/// An algorithm is a layout of the graph, and the steps among which each level chooses.
struct Traits {
  bool has_tiles = false;
  bool pushes = false;
  bool sweeps = false;
  bool pulls = false;

  bool needs_in_edges() const { return sweeps || pulls; }
};

Traits traits_of(BfsAlgorithm algorithm);

struct Features {
  Index vertices = 0;
  Index edges = 0;
  Index with_in_edges = 0;  // vertices; all of them, until the graph has been transposed
  model::TypeBytes bytes = {};
  TileEstimate tiles = {};  // only where needs_tile_estimate
  /// The first levels of one probing search, which stands for all. Their masks are edges.
  std::vector<Level> levels = {};
  Index level_count = 0;
};

struct Problem {
  const Features& features;
  const DeviceProfile& profile;
  Backend backend;
};

/// What a plan needs for `autotune` and `tuning`.
struct Tuner {
  std::string device = {};
  std::uint64_t pattern_hash = 0;
  /// The seconds of the probing search.
  std::function<double(BfsAlgorithm)> time = {};
};

/// Throws unless the options are usable and the matrix is square.
void require_valid(const BfsOptions& options, Index rows, Index cols);

/// The tuned kernels take tiles only by name, by timing or by a saved tuning, and their other steps
/// hardly depend on how scattered the edges are.
bool needs_tile_estimate(const BfsOptions& options, Backend backend);

/// What the device chooses each level's step by.
Rates rates_of(const Problem& problem, BfsAlgorithm algorithm);

/// The cost of the probing search.
model::Candidate count_work(const Problem& problem, BfsAlgorithm algorithm);

model::Decision<BfsAlgorithm> decide(const Problem& problem, const BfsOptions& options,
                                     const Tuner& tuner = {});

void explain(Report& report, const Problem& problem, const model::Decision<BfsAlgorithm>& decision);

}  // namespace quintet::detail::bfs

#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <quintet/model.hpp>
#include <quintet/options.hpp>
#include <quintet/tuning.hpp>
#include <quintet/workspace.hpp>
#include <string_view>

namespace quintet {

/// How each level of a search is found.
enum class BfsAlgorithm {
  automatic,  ///< a plan chooses, by one search of its own
  frontier,   ///< top-down: follows the edges that leave the frontier
  bottom_up,  ///< each unvisited vertex looks for an edge from the frontier
  hybrid,     ///< direction-optimising: frontier or bottom_up, chosen at each level
  push_csc,   ///< frontier, on bitmask tiles
  push_csr,   ///< multiplies each tile that meets the frontier by its word of the frontier's bits
  pull_csc,   ///< bottom_up, on bitmask tiles
  tiles,      ///< push_csc, push_csr or pull_csc, chosen at each level
};

/// Every algorithm that can be forced.
inline constexpr std::array bfs_algorithms = {
    BfsAlgorithm::frontier, BfsAlgorithm::bottom_up, BfsAlgorithm::hybrid, BfsAlgorithm::push_csc,
    BfsAlgorithm::push_csr, BfsAlgorithm::pull_csc,  BfsAlgorithm::tiles};

/// The enumerator's name, as reports, flags and tunings spell it.
std::string_view to_string(BfsAlgorithm algorithm);

/// The options of `bfs` and `BfsPlan`.
struct BfsOptions {
  /// Forces one algorithm.
  BfsAlgorithm algorithm = BfsAlgorithm::automatic;
  /// Which kernels run.
  Backend backend = Backend::automatic;
  /// Makes each parent the least of those that a vertex could have, at the price of a second pass.
  bool deterministic = false;
  /// Replaces device_profile(exec) in the model's choice.
  std::optional<DeviceProfile> profile = std::nullopt;
  /// Where temporaries come from. Without one, each call that needs some allocates and frees them.
  std::optional<Workspace> workspace = std::nullopt;
  /// How many searches a plan's conversions have in which to repay themselves.
  std::int64_t expected_calls = 1000;
  /// Whether a plan keeps checksums of the graph, and throws if it changes.
  bool check_matrix = true;
  /// A plan times the model's best few candidates, and takes the fastest.
  bool autotune = false;
  /// Where a plan looks for a saved choice, and where `autotune` saves its own.
  std::optional<Tuning> tuning = std::nullopt;
};

}  // namespace quintet

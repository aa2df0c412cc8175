// Direction-optimising BFS: each level's kernel is chosen on the device, from linear costs that the
// model has predicted.
#pragma once

#include <cmath>

#include "backends/common/host_device.hpp"

namespace quintet::detail::bfs {

enum class Step {
  push,        // top-down
  push_alone,  // top-down by one team, which needs no launch for a level
  sweep,       // TileBFS's Push-CSR over all tiles, with a push of the other edges
  pull,        // bottom-up
};
inline constexpr int step_count = 4;

/// The tuned search starts on one block, until more edges than this leave a level.
inline constexpr int most_single_block_edges = 2048;

/// A level's vertices, and the masks that leave them.
struct Level {
  Index vertices = 0;
  Index masks = 0;
};

struct Progress {
  Index levels = 0;  // that are not empty, up to the frontier
  Level frontier;
  Level visited;              // the frontier included
  Index vertices_before = 0;  // in the level before the frontier

  QUINTET_FUNCTION void advance(const Level& found) {
    levels += found.vertices > 0 ? 1 : 0;
    vertices_before = frontier.vertices;
    frontier = found;
    visited = {visited.vertices + found.vertices, visited.masks + found.masks};
  }
};

/// What a step would have to read.
struct Load {
  float vertices;
  float masks;
};

/// In seconds. A step that may not be taken takes for ever.
struct Rate {
  float fixed = HUGE_VALF;
  float per_vertex = 0;
  float per_mask = 0;
};

struct Rates {
  Level whole;  // the vertices that have in-edges, and all masks
  Rate of[step_count];

  QUINTET_FUNCTION Load load(Step step, const Progress& now) const {
    const auto masks = static_cast<float>(now.frontier.masks);
    if (step != Step::pull) return {static_cast<float>(now.frontier.vertices), masks};
    const auto vertices = static_cast<float>(max(whole.vertices - now.visited.vertices, Index{0}));
    const auto unexplored = static_cast<float>(max(whole.masks - now.visited.masks, Index{0}));
    // A vertex of the next level stops at its first edge from the frontier, whose share of the
    // edges is known. Any other reads all of its own. The levels are taken to grow as they just
    // did.
    const auto frontier = static_cast<float>(now.frontier.vertices);
    const float next = frontier * frontier / static_cast<float>(max(now.vertices_before, Index{1}));
    const float found = min(next / (vertices + 1), 1.0F);
    const float until_found = min(unexplored, vertices * (unexplored + masks) / (masks + 1));
    return {vertices, found * until_found + (1 - found) * unexplored};
  }

  QUINTET_FUNCTION Step choose(const Progress& now) const {
    Step best = Step::push;
    float least = HUGE_VALF;
    QUINTET_UNROLL
    for (int i = 0; i < step_count; ++i) {
      if (of[i].fixed >= least) continue;  // which spares a narrow level the arithmetic
      const Load work = load(static_cast<Step>(i), now);
      const float seconds =
          of[i].fixed + of[i].per_vertex * work.vertices + of[i].per_mask * work.masks;
      if (seconds < least) {
        least = seconds;
        best = static_cast<Step>(i);
      }
    }
    return best;
  }
};

}  // namespace quintet::detail::bfs

#pragma once

#include <cstdint>
#include <quintet/detail/arrays.hpp>

namespace quintet::detail {

enum class GraphPattern {
  stencil,    // a box on a grid with `reach` points along a line
  mesh,       // an uneven share of such a box, as in an unstructured mesh
  window,     // columns anywhere within `reach` of the diagonal
  power_law,  // a few long rows, and columns that mostly name those
};

/// A synthetic square matrix with strictly sorted rows, for calibration.
struct GraphRecipe {
  GraphPattern pattern;
  Index rows;
  int length;  // of a typical row
  Index reach;
  std::uint64_t seed;
};

/// The entries that an experiment would like.
double graph_size(int experiment);

/// Stencils, bands, scattered graphs and power laws in turn, of about so many entries.
GraphRecipe graph_recipe(int experiment, double entries);

/// A small band, like a road network in that a search of it has many narrow levels.
GraphRecipe narrow_graph_recipe(int experiment);

}  // namespace quintet::detail

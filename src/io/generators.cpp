// Test matrices. They come from a hash, not from <random>, so every platform makes the same ones.
#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <memory>
#include <numeric>
#include <quintet/host_io.hpp>

#include "io/host_data.hpp"
#include "primitives/hash.hpp"
#include "runtime/text.hpp"

namespace quintet {
namespace detail::io {
namespace {

constexpr double most_entries = 1 << 30;

struct Stencil {
  std::string_view name;
  int dimensions;
  bool has_corners;  // the whole cube of neighbours, not only those along the axes
  int unknowns;      // at each grid point
};

constexpr std::array<Stencil, 4> stencils = {{{"grid2d5", 2, false, 1},
                                              {"grid3d7", 3, false, 1},
                                              {"grid3d27", 3, true, 1},
                                              {"fem3dof", 3, true, 3}}};

using Step = std::array<int, 3>;  // z, y, x

/// In the order of the columns they lead to.
std::vector<Step> steps_of(const Stencil& stencil) {
  std::vector<Step> steps;
  for (int i = 0; i < 27; ++i) {
    const Step step = {i / 9 - 1, i / 3 % 3 - 1, i % 3 - 1};
    const bool on_axis = std::abs(step[0]) + std::abs(step[1]) + std::abs(step[2]) <= 1;
    if ((stencil.dimensions == 3 || step[0] == 0) && (stencil.has_corners || on_axis)) {
      steps.push_back(step);
    }
  }
  return steps;
}

void require_within_limit(std::string_view recipe, double entries) {
  if (entries > most_entries) {
    throw ArgumentError("the generator ", quote(recipe), " would make about ", entries,
                        " entries, past the limit of ", static_cast<Index>(most_entries));
  }
}

HostMatrix stencil_pattern(std::string_view recipe, const Stencil& stencil, Index n) {
  const std::vector<Step> steps = steps_of(stencil);
  const Index unknowns = stencil.unknowns;
  const Index row_entries = std::ssize(steps) * unknowns;
  require_within_limit(
      recipe, std::pow(n, stencil.dimensions) * static_cast<double>(unknowns * row_entries));
  const Index layers = stencil.dimensions == 3 ? n : 1;
  const Index rows = layers * n * n * unknowns;

  HostMatrix A{rows, rows};
  A.columns.reserve(rows * row_entries);
  for (Index row = 0; row < rows; ++row) {
    const Index point = row / unknowns;
    const std::array<Index, 3> at = {point / (n * n), point / n % n, point % n};
    for (const Step& step : steps) {
      const Index z = at[0] + step[0];
      const Index y = at[1] + step[1];
      const Index x = at[2] + step[2];
      if (z < 0 || z >= layers || y < 0 || y >= n || x < 0 || x >= n) continue;
      for (Index u = 0; u < unknowns; ++u)
        A.columns.push_back(((z * n + y) * n + x) * unknowns + u);
    }
    A.row_offsets.push_back(A.nnz());
  }
  return A;
}

struct Edge {
  std::uint32_t row;
  std::uint32_t col;
};

/// Descends `scale` times into a quadrant, with the probabilities 0.57, 0.19, 0.19 and 0.05.
Edge rmat_edge(std::uint64_t seed, int scale) {
  constexpr int draw_bits = 16;
  constexpr int draws_per_hash = 64 / draw_bits;
  constexpr std::uint64_t range = 1 << draw_bits;
  constexpr std::array<std::uint64_t, 3> cuts = {range * 57 / 100, range * 76 / 100,
                                                 range * 95 / 100};
  Edge edge{0, 0};
  std::uint64_t bits = 0;
  for (int level = 0; level < scale; ++level, bits >>= draw_bits) {
    if (level % draws_per_hash == 0) bits = mix(seed, level);
    std::uint32_t quadrant = 0;
    for (const std::uint64_t cut : cuts) quadrant += bits % range >= cut ? 1 : 0;
    edge = {edge.row * 2 + quadrant / 2, edge.col * 2 + quadrant % 2};
  }
  return edge;
}

Edge uniform_edge(std::uint64_t seed, int scale) {
  const std::uint64_t mask = (std::uint64_t{1} << scale) - 1;
  return {static_cast<std::uint32_t>(seed & mask), static_cast<std::uint32_t>(seed >> 32 & mask)};
}

/// The drawn edges and the diagonal, with repeats merged.
template <class Draw>
HostMatrix graph_pattern(std::string_view recipe, Index scale, Index draws_per_row,
                         std::uint64_t seed, const Draw& draw) {
  require_within_limit(recipe, std::pow(2.0, scale) * (static_cast<double>(draws_per_row) + 1));
  const Index rows = Index{1} << scale;
  std::vector<Edge> edges(rows * draws_per_row);
  for (std::size_t e = 0; e < edges.size(); ++e)
    edges[e] = draw(mix(seed, e), static_cast<int>(scale));
  for (std::uint32_t row = 0; row < rows; ++row) edges.push_back({row, row});

  std::vector<Index> starts(rows + 1);
  for (const Edge& edge : edges) ++starts[edge.row];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<std::uint32_t> columns(edges.size());
  for (const Edge& edge : edges) columns[--starts[edge.row]] = edge.col;

  HostMatrix A{rows, rows};
  A.columns.reserve(columns.size());
  for (Index row = 0; row < rows; ++row) {
    const auto first = columns.begin() + starts[row];
    const auto last = columns.begin() + starts[row + 1];
    std::sort(first, last);
    A.columns.insert(A.columns.end(), first, std::unique(first, last));
    A.row_offsets.push_back(A.nnz());
  }
  return A;
}

/// Three regions, each with a block of the diagonal: the 27-point stencil on n^3 points, an R-MAT
/// graph with about half as many rows, and a few rows that hold every column.
HostMatrix mixed_pattern(std::string_view recipe, Index n, std::uint64_t seed) {
  constexpr Index graph_draws = 8;
  constexpr Index dense_rows = 4;
  constexpr double most_entries_a_point = 27 + (graph_draws + 1) + 2 * dense_rows;
  require_within_limit(recipe, std::pow(n, 3) * most_entries_a_point);
  HostMatrix A = stencil_pattern(recipe, {"", 3, true, 1}, n);
  const auto scale = static_cast<Index>(std::log2(A.rows / 2 + 1));
  const HostMatrix graph = graph_pattern(recipe, scale, graph_draws, seed, rmat_edge);
  for (Index row = 1; row <= graph.rows; ++row)
    A.row_offsets.push_back(A.nnz() + graph.row_offsets[row]);
  for (const Index col : graph.columns) A.columns.push_back(A.rows + col);
  A.cols = A.rows += graph.rows + dense_rows;
  for (Index row = 0; row < dense_rows; ++row) {
    for (Index col = 0; col < A.cols; ++col) A.columns.push_back(col);
    A.row_offsets.push_back(A.nnz());
  }
  return A;
}

/// Values in [-1, 1) that depend on the unordered pair of indices, so that a symmetric pattern
/// makes a symmetric matrix. With its diagonal that one is positive definite.
void fill_values(HostMatrix& A, std::uint64_t seed) {
  auto& values = A.values.parts;
  values.resize(A.columns.size());
  for (Index row = 0; row < A.rows; ++row) {
    Index diagonal = 0;
    double weight = 1;
    for (Index k = A.row_offsets[row]; k < A.row_offsets[row + 1]; ++k) {
      const Index col = A.columns[k];
      const std::uint64_t bits = mix(mix(~seed, std::min(row, col)), std::max(row, col));
      values[k] = static_cast<double>(bits >> 11) * 0x1p-52 - 1;
      weight += std::abs(values[k]);
      if (col == row) diagonal = k;
    }
    values[diagonal] = weight;
  }
}

[[noreturn]] void refuse(std::string_view recipe) {
  throw ArgumentError(
      "unknown generator ", quote(recipe),
      ": expected grid2d5:N, grid3d7:N, grid3d27:N, fem3dof:N, mixed:N, rmat:S:E or "
      "uniform:S:E, with positive whole numbers");
}

std::vector<Index> sizes_of(std::string_view recipe) {
  std::vector<Index> sizes;
  const char* end = std::to_address(recipe.end());
  for (const char* next = std::find(std::to_address(recipe.begin()), end, ':'); next != end;) {
    Index size = 0;
    const auto parsed = std::from_chars(next + 1, end, size);
    if (*next != ':' || parsed.ec != std::errc{} || size < 1) refuse(recipe);
    sizes.push_back(size);
    next = parsed.ptr;
  }
  return sizes;
}

HostMatrix pattern_of(std::string_view recipe, std::uint64_t seed) {
  const std::string name = lower_case(recipe.substr(0, recipe.find(':')));
  const std::vector<Index> sizes = sizes_of(recipe);
  for (const Stencil& stencil : stencils) {
    if (name == stencil.name && sizes.size() == 1)
      return stencil_pattern(recipe, stencil, sizes[0]);
  }
  if (name == "mixed" && sizes.size() == 1) return mixed_pattern(recipe, sizes[0], seed);
  if (sizes.size() == 2) {
    if (name == "rmat") return graph_pattern(recipe, sizes[0], sizes[1], seed, rmat_edge);
    if (name == "uniform") return graph_pattern(recipe, sizes[0], sizes[1], seed, uniform_edge);
  }
  refuse(recipe);
}

}  // namespace
}  // namespace detail::io

HostMatrix generate_matrix(std::string_view recipe, std::uint64_t seed) {
  return detail::naming_memory_errors(recipe, [&] {
    HostMatrix A = detail::io::pattern_of(recipe, seed);
    detail::io::fill_values(A, seed);
    return A;
  });
}

}  // namespace quintet

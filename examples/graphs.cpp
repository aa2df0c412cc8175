// Shortest paths, connected components and triangles, each in a few sparse products.
// Usage: graphs [A.mtx], where |A(i, j)| is the length of the edge from i to j
#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cmath>
#include <iostream>
#include <numeric>
#include <quintet/quintet.hpp>
#include <set>

using Exec = Kokkos::DefaultExecutionSpace;
using quintet::HostMatrix;
using quintet::Semiring;
using Values = std::vector<double>;

/// Carries the values that fell along the edges, until none falls. The host waits once in 8 steps.
Values spread(const HostMatrix& graph, Semiring semiring, const Values& start) {
  const Exec exec;
  const quintet::SpmspvPlan step(exec, quintet::to_device<double>(exec, graph),
                                 {.semiring = semiring});
  const auto totals =
      quintet::to_device<double>(exec, quintet::HostArray{graph.rows, 1, {false, start}});
  const auto values = Kokkos::subview(totals, Kokkos::ALL, 0);
  quintet::HostSparseVector all = {
      graph.rows, std::vector<std::int64_t>(graph.rows), {false, start}};
  std::iota(all.indices.begin(), all.indices.end(), 0);
  auto fallen = quintet::to_device<double>(exec, all);
  decltype(fallen) next(exec, graph.rows);
  while (fallen.size() > 0) {
    for (int i = 0; i < 8; ++i) {
      // Row i has the edges that leave i, so the transpose carries a value along them.
      step.accumulate(exec, quintet::Op::transpose, fallen, values, next);
      std::swap(fallen, next);
    }
  }
  return quintet::to_host(exec, values).values.parts;
}

/// The edges in both directions, or only those to a lower vertex. Loops are left out.
HostMatrix undirected(const HostMatrix& graph, bool is_lower) {
  std::vector<std::set<std::int64_t>> neighbours(graph.rows);
  for (std::int64_t i = 0; i < graph.rows; ++i) {
    for (std::int64_t k = graph.row_offsets[i]; k < graph.row_offsets[i + 1]; ++k) {
      const auto [low, high] = std::minmax(i, graph.columns[k]);
      if (low < high) neighbours[high].insert(low);
      if (low < high && !is_lower) neighbours[low].insert(high);
    }
  }
  HostMatrix edges = {graph.rows, graph.rows, {0}, {}, {}};
  for (const auto& row : neighbours) {
    edges.columns.insert(edges.columns.end(), row.begin(), row.end());
    edges.row_offsets.push_back(std::ssize(edges.columns));
  }
  edges.values.parts.assign(edges.columns.size(), 1);
  return edges;
}

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  try {
    auto graph = argc > 1 ? quintet::load_matrix(argv[1]) : quintet::generate_matrix("grid3d27:8");
    if (graph.rows != graph.cols || graph.rows == 0 || graph.values.is_complex) {
      throw quintet::Error("the matrix must be square, real and not empty");
    }
    for (double& length : graph.values.parts) length = std::abs(length);

    Values distances(graph.rows, HUGE_VAL);
    distances[0] = 0;
    distances = spread(graph, Semiring::min_plus, distances);
    std::erase(distances, HUGE_VAL);
    std::cout << distances.size() << " vertices are within " << std::ranges::max(distances)
              << " of the first\n";

    // Each vertex ends with the least number in its component.
    Values labels(graph.rows);
    std::iota(labels.begin(), labels.end(), 0);
    labels = spread(undirected(graph, false), Semiring::min_second, labels);
    std::cout << "components: " << std::set(labels.begin(), labels.end()).size() << '\n';

    // L * L counts the paths of two edges downwards, and the mask keeps those that an edge closes.
    const Exec exec;
    const auto L = quintet::to_device<double>(exec, undirected(graph, true));
    const auto closed = quintet::masked_spgemm(exec, L, L, L, {.semiring = Semiring::plus_pair});
    const Values counts = quintet::to_host(exec, closed).values.parts;
    std::cout << "triangles: " << std::llround(std::reduce(counts.begin(), counts.end())) << '\n';
    return 0;
  } catch (const quintet::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}

// Finds the distances from the first vertex by Bellman and Ford's method, where |A(i, j)| is the
// length of the edge from i to j. Each round is a min-plus product with the distances that fell.
// Usage: shortest_paths [A.mtx]
#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cmath>
#include <iostream>
#include <limits>
#include <quintet/quintet.hpp>
#include <vector>

using Exec = Kokkos::DefaultExecutionSpace;
using Distances = Kokkos::View<double*>;
using SparseVector = quintet::SparseVector<double, Exec::memory_space>;

constexpr double unreached = std::numeric_limits<double>::infinity();

/// Lowers the distances to the offers that beat them, and leaves those offers in `fallen`.
void accept(const Exec& exec, const SparseVector& offers, const Distances& distances,
            SparseVector& fallen) {
  const auto& vertices = offers.indices();
  const auto& lengths = offers.values();
  const auto& fallen_vertices = fallen.indices();
  const auto& fallen_lengths = fallen.values();
  int count = 0;
  Kokkos::parallel_scan(
      "accept", Kokkos::RangePolicy<Exec>(exec, 0, static_cast<int>(offers.size())),
      KOKKOS_LAMBDA(int i, int& place, bool is_final) {
        if (!(lengths(i) < distances(vertices(i)))) return;
        if (is_final) {
          fallen_vertices(place) = vertices(i);
          fallen_lengths(place) = lengths(i);
        }
        ++place;
      },
      count);
  Kokkos::parallel_for(
      "lower", Kokkos::RangePolicy<Exec>(exec, 0, count),
      KOKKOS_LAMBDA(int i) { distances(fallen_vertices(i)) = fallen_lengths(i); });
  fallen.resize(count);
}

quintet::HostArray distances_from_first(const quintet::HostMatrix& graph) {
  const Exec exec;
  const auto A = quintet::to_device<double>(exec, graph);
  const quintet::SpmspvPlan extend(exec, A, {.semiring = quintet::Semiring::min_plus});
  const Distances distances("distances", A.rows());
  Kokkos::deep_copy(exec, distances, unreached);

  SparseVector fallen(exec, A.rows());
  SparseVector offers(exec, A.rows());
  accept(exec,
         quintet::to_device<double>(exec, quintet::HostSparseVector{A.rows(), {0}, {false, {0}}}),
         distances, fallen);
  int rounds = 0;
  for (; fallen.size() > 0; ++rounds) {
    // Row i has the edges that leave i, so the transpose carries a distance along them.
    extend.apply(exec, quintet::Op::transpose, fallen, offers);
    accept(exec, offers, distances, fallen);
  }
  std::cout << rounds << " rounds\n";
  return quintet::to_host(exec, distances);
}

/// Whether each distance but the first is that of the best edge to its vertex.
bool are_shortest(const quintet::HostMatrix& graph, const std::vector<double>& distances) {
  std::vector<double> best(distances.size(), unreached);
  best[0] = 0;
  for (std::int64_t from = 0; from < graph.rows; ++from) {
    for (std::int64_t k = graph.row_offsets[from]; k < graph.row_offsets[from + 1]; ++k) {
      double& to = best[graph.columns[k]];
      to = std::min(to, distances[from] + graph.values.parts[k]);
    }
  }
  return best == distances;
}

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  try {
    auto graph = argc > 1 ? quintet::load_matrix(argv[1]) : quintet::generate_matrix("rmat:12:8");
    for (double& length : graph.values.parts) length = std::abs(length);
    std::vector<double> distances = distances_from_first(graph).values.parts;
    if (!are_shortest(graph, distances)) throw quintet::Error("the distances are not the shortest");
    std::erase(distances, unreached);
    std::cout << distances.size() << " vertices are within "
              << *std::max_element(distances.begin(), distances.end()) << " of the first\n";
    return 0;
  } catch (const quintet::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}

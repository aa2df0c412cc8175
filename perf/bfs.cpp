#include "bfs.hpp"

#include <algorithm>
#include <future>
#include <quintet/bfs.hpp>
#include <quintet/io.hpp>
#include <random>

#include "reference/inputs.hpp"

namespace quintet::perf {
namespace {

struct Search {
  std::int64_t source;
  reference::ExpectedSearch expected;
};

/// From the component of the vertex with the most edges.
reference::Vertices draw_sources(const HostMatrix& A, std::size_t count = 16) {
  const auto degree = [&](std::int64_t v) { return A.row_offsets[v + 1] - A.row_offsets[v]; };
  std::int64_t hub = 0;
  for (std::int64_t v = 1; v < A.rows; ++v) hub = degree(v) > degree(hub) ? v : hub;
  const reference::Vertices levels = reference::bfs(A, {hub}).levels;
  std::mt19937_64 engine(1);
  reference::Vertices sources;
  while (sources.size() < count) {
    const auto vertex = static_cast<std::int64_t>(engine() % levels.size());
    if (levels[vertex] >= 0) sources.push_back(vertex);
  }
  return sources;
}

std::vector<Search> make_searches(const Problem<double>& problem) {
  const HostMatrix& A = *problem.host_A;
  const auto search = [&A](std::int64_t source) {
    Search made = {source, reference::bfs(A, {source})};
    made.expected.least_parents = reference::Vertices();  // not checked, and large
    return made;
  };
  std::vector<std::future<Search>> making;
  // A grid is searched from a corner.
  for (const std::int64_t source :
       problem.input->is_stencil() ? reference::Vertices{0} : draw_sources(A)) {
    making.push_back(std::async(std::launch::async, search, source));
  }
  std::vector<Search> searches;
  searches.reserve(making.size());
  for (auto& future : making) searches.push_back(future.get());
  return searches;
}

/// The floor is every vertex's level, and one edge to each vertex that is reached.
void keep_facts(const std::vector<Search>& searches, std::int64_t vertices) {
  double levels = 0;
  double reached = 0;
  for (const Search& search : searches) {
    levels += static_cast<double>(search.expected.level_count);
    reached += static_cast<double>(search.expected.reached);
  }
  const auto count = static_cast<double>(searches.size());
  facts().levels = levels / count;
  facts().result_bytes = vertices * sizeof(int);
  facts().floor_bytes = (static_cast<double>(vertices) + reached / count) * sizeof(int);
}

Implementation planned_bfs(const std::string& name, BfsOptions options, bool has_parents = false) {
  options.expected_calls = many_calls;
  return {name, [=](const Problem<double>& problem) {
            const Exec exec;
            const Kokkos::View<int*> levels("levels", problem.A.rows());
            const Kokkos::View<int*> parents("parents", problem.A.rows());
            const auto plan = std::make_shared<BfsPlan<Exec>>(exec, problem.A, options);
            facts().take(plan->report());
            return call_searches(
                problem,
                [=](std::int64_t source) {
                  has_parents ? plan->run(exec, source, levels, parents)
                              : plan->run(exec, source, levels);
                },
                [=] {
                  const std::vector<int> found = detail::download(exec, levels);
                  return reference::Vertices(found.begin(), found.end());
                });
          }};
}

/// 64 searches in one call, of which every ninth is checked.
Call search_each(const Problem<double>& problem) {
  constexpr int count = 64;
  const Exec exec;
  const HostMatrix& A = *problem.host_A;
  const reference::Vertices drawn = draw_sources(A, count);
  const Kokkos::View<int*> sources("sources", count);
  detail::upload(exec, sources, [&](std::size_t i) { return drawn[i]; });
  const Kokkos::View<int**> levels("levels", A.rows, count);
  keep_check([=, &A] {
    std::string differences;
    const Kokkos::View<int*> column("column", A.rows);
    for (int i = 0; i < count; i += 9) {
      Kokkos::deep_copy(exec, column, Kokkos::subview(levels, Kokkos::ALL, i));
      const std::vector<int> found = detail::download(exec, column);
      differences += reference::bfs(A, {drawn[i]}).first_difference({found.begin(), found.end()});
    }
    return differences;
  });
  facts().floor_bytes = facts().result_bytes = levels.size() * sizeof(int);
  return call_with(BfsPlan<Exec>(exec, problem.A, {.expected_calls = many_calls}),
                   [=](const auto& plan) { plan.run_each(exec, sources, levels); });
}

HostMatrix undirected(const HostMatrix& A) {
  if (A.rows != A.cols) throw NotApplicable("the matrix is not square");
  return reference::symmetrised(A);
}

}  // namespace

Call call_searches(const Problem<double>& problem, const std::function<void(std::int64_t)>& search,
                   const std::function<reference::Vertices()>& levels) {
  const auto& searches = problem.once("searches", [&] { return make_searches(problem); });
  keep_facts(searches, problem.A.rows());
  keep_runs_a_call(static_cast<int>(searches.size()));
  keep_check([=, &searches] {
    std::string differences;
    for (const auto& [source, expected] : searches) {
      search(source);
      differences += expected.first_difference(levels());
    }
    return differences;
  });
  return [=, &searches] {
    for (const Search& one : searches) search(one.source);
  };
}

Operation bfs_operation() {
  std::vector all = {planned_bfs("quintet", {}), planned_bfs("quintet_parents", {}, true)};
  all.push_back(plan_alone([](const Problem<double>& problem) {
    const BfsOptions options = {.expected_calls = many_calls};
    return call_with(BfsPlan<Exec>(Exec(), problem.A, options), [](const auto&) {});
  }));
  all.emplace_back("quintet_each", search_each);
  if (is_gpu) all.push_back(planned_bfs("quintet_generic", {.backend = Backend::generic}));
  for (const BfsAlgorithm algorithm : bfs_algorithms) {
    const std::string name(to_string(algorithm));
    all.push_back(planned_bfs("quintet_" + name, {.algorithm = algorithm}));
    if (is_gpu) {
      all.push_back(planned_bfs("quintet_generic_" + name,
                                {.algorithm = algorithm, .backend = Backend::generic}));
    }
  }
#ifdef QUINTET_HAS_GRAPHBLAS
  add_graphblas_searches(all);
#endif
  return {"bfs", undirected, nullptr, all};
}

}  // namespace quintet::perf

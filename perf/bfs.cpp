#include "bfs.hpp"

#include <algorithm>
#include <quintet/bfs.hpp>
#include <quintet/io.hpp>
#include <random>

#include "reference/inputs.hpp"
#include "table.hpp"

namespace quintet::perf {
namespace {

struct Search {
  std::int64_t source;
  reference::ExpectedSearch expected;
};

/// From the component of the vertex with the most edges.
reference::Vertices draw_sources(const HostMatrix& A) {
  constexpr int count = 16;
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
  std::vector<Search> searches;
  // A grid is searched from a corner.
  for (const std::int64_t source : problem.is_stencil ? reference::Vertices{0} : draw_sources(A)) {
    searches.push_back({source, {reference::bfs(A, {source}).levels, {}}});
  }
  return searches;
}

Implementation planned(const std::string& name, BfsOptions options, bool has_parents = false) {
  options.expected_calls = many_calls;
  return {name, [=](const Problem<double>& problem) {
            const Exec exec;
            const Kokkos::View<int*> levels("levels", problem.A.rows());
            const Kokkos::View<int*> parents("parents", problem.A.rows());
            const auto plan = std::make_shared<BfsPlan<Exec>>(exec, problem.A, options);
            keep_report(plan->report());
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

HostMatrix undirected(const HostMatrix& A) {
  if (A.rows != A.cols) throw NotApplicable("the matrix is not square");
  return reference::symmetrised(A);
}

}  // namespace

Call call_searches(const Problem<double>& problem, const std::function<void(std::int64_t)>& search,
                   const std::function<reference::Vertices()>& levels) {
  const auto& searches = problem.once("searches", [&] { return make_searches(problem); });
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
  std::vector all = {planned("quintet", {}), planned("quintet_parents", {}, true)};
  if (is_gpu) all.push_back(planned("quintet_generic", {.backend = Backend::generic}));
  for (const BfsAlgorithm algorithm : bfs_algorithms) {
    const std::string name(to_string(algorithm));
    all.push_back(planned("quintet_" + name, {.algorithm = algorithm}));
    if (is_gpu) {
      all.push_back(planned("quintet_generic_" + name,
                            {.algorithm = algorithm, .backend = Backend::generic}));
    }
  }
#ifdef QUINTET_HAS_GRAPHBLAS
  add_graphblas_searches(all);
#endif
  return {"bfs", undirected, nullptr, all};
}

void print_bfs_summary(std::ostream& out, const std::vector<Input>& inputs) {
  for (const InputSet& set : sets_of("bfs", inputs)) {
    if (set.names.empty()) continue;
    print_header(out, {set.title, "Choice", "Quintet", "Generic", "GraphBLAS", "Speed-up", "Plan",
                       "Bytes held"});
    Means means;
    for (const std::string& input : set.names) {
      const Record& record = record_of("bfs", input);
      const Report& report = record.reports.at("quintet");
      const double ours = fastest("bfs/" + input, {"quintet"});
      const double peer = fastest("bfs/" + input, {"graphblas_push", "graphblas_push_pull"});
      out << "| " << input << " | " << report.algorithm << " |";
      for (const double time : {ours, fastest("bfs/" + input, {"quintet_generic"}), peer}) {
        print_cell(out, time, 0);
      }
      print_cell(out, means.add(peer / ours), 2);
      print_cell(out, report.plan_seconds * 1e6, 0);
      print_cell(out, record.held_share(), 2);
      out << '\n';
    }
    print_cell(out << "| **Geometric mean** | | | | |", means.geometric(), 2);
    out << " | |\n";
  }
}

}  // namespace quintet::perf

#include "reference/bfs.hpp"

#include <quintet/detail/timing.hpp>
#include <quintet/quintet.hpp>

#include "bfs/choice.hpp"
#include "ending.hpp"
#include "input.hpp"
#include "scalar_choice.hpp"

namespace quintet::cli {
namespace {

using reference::Vertices;

struct Found {
  Vertices levels;
  Vertices parents;
};

Vertices sources_from_zero(const BfsArguments& arguments, std::int64_t vertices) {
  Vertices sources;
  for (const std::int64_t source : arguments.sources) {
    if (source < 1 || source > vertices) {
      throw ArgumentError("the source ", source, " is no vertex: ", arguments.matrix, " has ",
                          vertices, ", counted from 1");
    }
    sources.push_back(source - 1);
  }
  return sources;
}

/// Adds the report and the timings to `result`.
Found search(const BfsOptions& options, const HostMatrix& host_A, const Vertices& host_sources,
             bool has_parents, Result& result) {
  const Progress progress("planning and timing");
  const Exec exec;
  const auto A = to_device<double>(exec, host_A);
  const Kokkos::View<int*> sources("sources", host_sources.size());
  detail::upload(exec, sources, [&](std::size_t i) { return host_sources[i]; });
  const Kokkos::View<int*> levels("levels", host_A.rows);
  const Kokkos::View<int*> parents("parents", has_parents ? host_A.rows : 0);

  if (loads_kernels_lazily) const BfsPlan warming(exec, A, options);
  const BfsPlan plan(exec, A, options);
  BfsResult found;
  const auto search_from = [&](const auto& start) {
    found = has_parents ? plan.run(exec, start, levels, parents) : plan.run(exec, start, levels);
  };
  const double run_seconds = detail::seconds_per_call(exec, batch_seconds, [&] {
    host_sources.size() == 1 ? search_from(host_sources.front()) : search_from(sources);
  });

  result.report = plan.report();
  result.facts.insert(result.facts.end(), {{"reached", found.reached},
                                           {"levels", found.levels},
                                           {"plan_seconds", result.report->plan_seconds},
                                           {"run_seconds", run_seconds}});
  const auto on_host = [&](const Kokkos::View<int*>& view) {
    const std::vector<int> elements = detail::download(exec, view);
    return Vertices(elements.begin(), elements.end());
  };
  return {on_host(levels), on_host(parents)};
}

/// Adds `base` to all but the -1 of a vertex that was not reached.
HostArray as_column(const Vertices& numbers, int base) {
  HostArray column = {std::ssize(numbers), 1};
  for (const std::int64_t number : numbers) {
    column.values.parts.push_back(static_cast<double>(number < 0 ? number : number + base));
  }
  return column;
}

}  // namespace

void run(const BfsArguments& arguments) {
  BfsOptions options = arguments.options;
  if (!arguments.profile.empty()) options.profile = load_profile(Exec(), arguments.profile);
  const bool has_parents = !arguments.parents.empty();
  if (has_parents) require_place_for(arguments.parents);
  HostMatrix A = matrix_from(arguments.matrix, arguments.reading);
  detail::bfs::require_valid(options, A.rows, A.cols);
  const Vertices sources = sources_from_zero(arguments, A.rows);

  Result result;
  describe(result, arguments.matrix, A);
  A.values = {false, std::vector<double>(A.columns.size())};  // which may have been complex
  const Found found = search(options, A, sources, has_parents, result);
  print_checked(arguments, arguments.json, result, [&] {
    const reference::ExpectedSearch expected = reference::bfs(A, sources);
    const std::string difference = expected.first_difference(found.levels);
    return has_parents && difference.empty() ? expected.first_false_parent(A, found.parents)
                                             : difference;
  });
  const WriteOptions integers = {.field = MarketField::integer};
  save_output(arguments, as_column(found.levels, 0), integers);
  if (has_parents) save(arguments.parents, as_column(found.parents, 1), integers);
}

}  // namespace quintet::cli

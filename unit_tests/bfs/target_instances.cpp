#include "bfs/targets.hpp"
#include "instances.hpp"
#include "support/guarded.hpp"
#include "support/own_instance.hpp"

namespace quintet::test {
namespace {

template <class Exec, class Ordinal, class Offset>
std::vector<SearchResult> search(const SearchProblem& p, const BfsOptions& options, Route route) {
  using View = Kokkos::View<Ordinal*, typename Exec::memory_space>;
  const Exec exec = thread_instance<Exec>();
  HostMatrix pattern = p.A;
  pattern.values = {false, std::vector<double>(p.A.columns.size())};
  const GuardedMatrix<Exec, double, Ordinal, Offset> A(exec, pattern);
  const auto unset = [](std::size_t /*i*/) { return 12345; };
  const Guarded<Exec, Ordinal> level_memory(exec, p.A.rows, unset);
  const Guarded<Exec, Ordinal> parent_memory(exec, p.A.rows, unset);
  const View levels(level_memory.data(), p.A.rows);
  const View parents(parent_memory.data(), p.A.rows);
  const auto on_host = [&](const View& view) {
    const std::vector<Ordinal> elements = detail::download(exec, view);
    return Vertices(elements.begin(), elements.end());
  };

  BfsPlan<Exec, Ordinal, Offset> plan;
  if (route == Route::plan) plan = BfsPlan(exec, A.matrix(exec), options);
  const auto run = [&](const auto& start, const auto&... outputs) {
    if (route == Route::plan) return plan.run(exec, start, outputs...);
    return bfs(exec, A.matrix(exec), start, outputs..., options);
  };
  const auto run_from = [&](const auto& start) {
    return p.has_parents ? run(start, levels, parents) : run(start, levels);
  };
  std::vector<SearchResult> results;
  for (const Vertices& sources : p.sources) {
    const Guarded<Exec, Ordinal> listed(exec, sources.size(),
                                        [&](std::size_t i) { return sources[i]; });
    const BfsResult found = sources.size() == 1 ? run_from(sources.front())
                                                : run_from(View(listed.data(), sources.size()));
    EXPECT_TRUE(listed.is_unchanged(exec));
    results.push_back({on_host(levels), on_host(parents), found.reached, found.levels});
  }
  EXPECT_TRUE(A.is_unchanged(exec) && level_memory.has_its_guards(exec) &&
              parent_memory.has_its_guards(exec));
  return results;
}

}  // namespace

std::vector<SearchTarget> search_targets() {
#define QUINTET_INSTANTIATE(Exec, Ordinal, Offset) \
  SearchTarget{traits_of<Exec, double, Ordinal, Offset>(), search<Exec, Ordinal, Offset>},
  return {QUINTET_FOR_SPACE_ORDINAL_OFFSET(QUINTET_INSTANTIATE)};
}

}  // namespace quintet::test

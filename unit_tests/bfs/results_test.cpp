// Searches against the sequential reference, for every space, index type, backend and algorithm.
#include <algorithm>
#include <numeric>

#include "bfs/targets.hpp"
#include "reference/inputs.hpp"
#include "support/matrices.hpp"

namespace quintet::test {
namespace {

using Size = std::int64_t;

HostMatrix graph(Size vertices, const std::function<Columns(Size)>& targets_of) {
  return matrix_by_rows(vertices, vertices, targets_of);
}

Vertices every(Size first, Size end) {
  Vertices vertices(end - first);
  std::iota(vertices.begin(), vertices.end(), first);
  return vertices;
}

QUINTET_SUITE_ON(BfsResults, search_targets());

TEST_P(BfsResults, EveryStructureFromAnySources) {
  for (const auto& [name, given] : awkward_matrices()) {
    SearchProblem problem = {squared(given), {{}}};
    if (const Size n = problem.A.rows; n > 0) {
      problem.sources = {{0}, {n - 1}, {}, {n / 2, 0, n / 2, n / 3}};
    }
    EXPECT_TRUE(GetParam().agrees(problem)) << name;
  }
}

TEST_P(BfsResults, EdgesAreFollowedOnlyTheirOwnWay) {
  // Each vertex has a loop, and edges to the next few of its own component.
  const HostMatrix A =
      graph(300, [](Size v) { return every(v, std::min(v + 6, (v / 100 + 1) * 100)); });
  const SearchProblem problem = {A, {{150}, {199}, {0, 299}}};
  EXPECT_TRUE(GetParam().agrees(problem));
  const SearchResult found = GetParam().search(problem, {}, Route::plan).front();
  EXPECT_EQ(found.reached, 50);
  EXPECT_EQ(found.levels[149], -1);
  EXPECT_EQ(found.levels[199], 10);
}

TEST_P(BfsResults, ManyLevelsOfOneVertex) {
  constexpr Size n = 700;
  const HostMatrix ring = graph(n, [](Size v) { return Columns{(v + 37) % n}; });
  EXPECT_TRUE(GetParam().agrees({ring, {{5}}}));
}

TEST_P(BfsResults, LevelsOnBothSidesOfWhatOneBlockTakes) {
  // A path leads to a fan whose blades have two edges each, and from that another path on.
  constexpr Size path = 5;
  for (const Size blades : {1024, 1025, 2048, 2049}) {
    const Size fan_end = path + blades;
    const HostMatrix A = graph(fan_end + path, [&](Size v) {
      if (v == path - 1) return every(path, fan_end);
      return v >= path && v < fan_end ? Columns{0, fan_end} : Columns{(v + 1) % (fan_end + path)};
    });
    EXPECT_TRUE(GetParam().agrees({A, {{0}, {path}}})) << blades;
  }
}

TEST_P(BfsResults, LevelsOfEverySizeWithAndWithoutParents) {
  const HostMatrix directed = generate_matrix("rmat:13:12");
  for (const HostMatrix& A :
       {directed, reference::symmetrised(directed), generate_matrix("grid3d27:22")}) {
    EXPECT_TRUE(GetParam().agrees({A, {{77}, {0}, every(100, 6000)}}));
    EXPECT_TRUE(GetParam().agrees({A, {{4096}}, false}, Route::one_shot));
  }
}

TEST_P(BfsResults, AHubWhoseLevelOutgrowsEveryBuffer) {
  constexpr Size n = 60'000;
  // Only the last of the many edges that enter the last vertex comes from one that is reached.
  const HostMatrix A = graph(n, [](Size v) {
    if (v == 3) return every(10'000, n - 1);
    return v < 10'000 || v == n - 2 ? Columns{n - 1} : Columns{};
  });
  EXPECT_TRUE(GetParam().agrees({A, {{3}, every(0, n)}}));
}

QUINTET_SUITE_ON(BfsProperties, search_targets());

TEST_P(BfsProperties, RandomGraphsAgreeWithAQueue) {
  for (std::uint64_t seed = 0; seed < 16; ++seed) {
    EXPECT_TRUE(GetParam().agrees(random_search(seed), Route::plan, seed % 2 == 0))
        << "seed " << seed;
  }
}

TEST(BfsData, RealGraphsUnderEveryAlgorithm) {
  const auto files = reference::data_files("matrices");
  if (files.empty()) GTEST_SKIP() << "$QUINTET_DATA/matrices is missing";
  for (const auto& file : files) {
    const HostMatrix A = load_matrix(file);
    if (A.rows != A.cols || A.nnz() > 1'000'000) continue;  // the benchmarks check the large
    for (const SearchTarget& target : search_targets()) {
      if (!target.takes_file({})) continue;
      EXPECT_TRUE(target.agrees({A, {{A.rows / 2}}})) << file << ' ' << target;
    }
  }
}

TEST(BfsReference, MatchesASearchWorkedByHandAndNoticesErrors) {
  const std::vector<Columns> targets = {{1}, {3, 2}, {4, 2}, {4}, {}};
  const HostMatrix A = graph(5, [&](Size v) { return targets[v]; });
  const reference::ExpectedSearch expected = reference::bfs(A, {1});
  EXPECT_EQ(expected.levels, (Vertices{-1, 0, 1, 1, 2}));
  EXPECT_EQ(expected.least_parents, (Vertices{-1, 1, 1, 1, 2}));
  EXPECT_EQ(expected.reached, 4);
  EXPECT_EQ(expected.level_count, 3);
  EXPECT_NE(expected.first_difference({1, 0, 1, 1, 2}), "");
  EXPECT_EQ(expected.first_false_parent(A, {-1, 1, 1, 1, 3}), "");
  EXPECT_NE(expected.first_false_parent(A, {-1, 1, 2, 1, 3}), "");
  EXPECT_NE(expected.first_false_parent(A, {-1, 0, 1, 1, 3}), "");
}

}  // namespace
}  // namespace quintet::test

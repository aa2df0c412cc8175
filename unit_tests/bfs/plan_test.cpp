// A plan's life, its errors, and what a profiler sees of it.
#include <algorithm>

#include "bfs/targets.hpp"
#include "model/tuning_table.hpp"
#include "support/errors.hpp"
#include "support/matrices.hpp"
#include "support/own_instance.hpp"
#include "support/spaces.hpp"
#include "support/tool_events.hpp"

namespace quintet::test {
namespace {

using Ints = std::vector<int>;

template <class Exec>
class BfsPlans : public OnSpace<Exec> {
 public:
  /// 2 -> 0 -> 1, with values of a type that no product has.
  auto path() const {
    return CsrMatrix(3, ints({0, 1, 1, 2}), ints({1, 0}), this->template view_of<char>({0, 0}));
  }

  auto ints(const Ints& elements) const { return this->view_of(elements); }

  std::vector<BfsOptions> configurations = search_configurations(backends_of<Exec>());
};
TYPED_TEST_SUITE(BfsPlans, Spaces, SpaceName);

TYPED_TEST(BfsPlans, WritesInterleavedColumnsAndKeepsItsMatrixAlive) {
  const auto& exec = this->instance;
  const Kokkos::View<int**, Kokkos::LayoutRight, typename TypeParam::memory_space> both("both", 3,
                                                                                        2);
  for (const BfsOptions& options : this->configurations) {
    BfsPlan<TypeParam> plan;
    plan = BfsPlan(exec, this->path(), options);
    const BfsResult result = plan.run(exec, 2, Kokkos::subview(both, Kokkos::ALL, 0),
                                      Kokkos::subview(both, Kokkos::ALL, 1));
    EXPECT_EQ(detail::download(exec, both), (Ints{1, 2, 2, 0, 0, 2}));
    EXPECT_EQ(result.levels, 3);
    EXPECT_NO_THROW(plan.validate(exec, this->path()));
  }
}

// The grid has too many levels to share, and the tail too many where the plan does not expect it.
TYPED_TEST(BfsPlans, EachSourceGetsAColumnOfLevels) {
  const auto& exec = this->instance;
  using Memory = typename TypeParam::memory_space;
  const HostMatrix with_tail = matrix_by_rows(400, 400, [](std::int64_t v) {
    return v < 300 ? Columns{v * 7 % 300, v / 2, (v + 11) % 300} : Columns{v - 1};
  });
  for (const HostMatrix& host_A : {generate_matrix("rmat:10:8"), generate_matrix("fem3dof:5"),
                                   generate_matrix("grid2d5:40"), with_tail}) {
    const auto A = to_device<double>(exec, host_A);
    const CsrGraph graph(A.cols(), A.row_offsets(), A.columns());
    Ints sources(139);
    Doubles expected;
    BfsResult all;
    for (std::size_t i = 0; i < sources.size(); ++i) {
      sources[i] = static_cast<int>(i / 2 * 37 % host_A.rows);
      const auto one = reference::bfs(host_A, {sources[i]});
      expected.insert(expected.end(), one.levels.begin(), one.levels.end());
      all = {all.reached + one.reached, std::max(all.levels, one.level_count)};
    }
    const auto check = [&](const auto& levels, BfsAlgorithm algorithm) {
      const BfsResult result = BfsPlan(exec, graph, {.algorithm = algorithm})
                                   .run_each(exec, this->ints(sources), levels);
      const auto found = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), levels);
      std::int64_t wrong = 0;
      for (std::size_t i = 0; i < expected.size(); ++i) {
        wrong += found(i % host_A.rows, i / host_A.rows) != expected[i] ? 1 : 0;
      }
      EXPECT_EQ(wrong, 0) << host_A.rows << " vertices, " << to_string(algorithm);
      EXPECT_EQ(std::pair(result.reached, result.levels), std::pair(all.reached, all.levels));
    };
    for (const auto algorithm :
         {BfsAlgorithm::frontier, BfsAlgorithm::hybrid, BfsAlgorithm::tiles}) {
      check(Kokkos::View<int**, Kokkos::LayoutLeft, Memory>("left", A.rows(), sources.size()),
            algorithm);
      check(Kokkos::View<int**, Kokkos::LayoutRight, Memory>("right", A.rows(), sources.size()),
            algorithm);
    }
  }
  const Kokkos::View<int**, Memory> levels("levels", 3, 2);
  const BfsPlan plan(exec, this->path());
  EXPECT_TRUE(
      throws<ShapeError>([&] { plan.run_each(exec, this->ints({0}), levels); }, {"2 columns"}));
  EXPECT_TRUE(throws<ArgumentError>(
      [&] {
        plan.run_each(exec, this->ints({0, 3}), levels);
      },
      {"source 3"}));
}

TYPED_TEST(BfsPlans, BadOperandsNameTheirCauseAndWriteNothing) {
  const auto& exec = this->instance;
  const auto A = this->path();
  const BfsPlan plan(exec, A);
  const auto levels = this->ints({7, 7, 7});
  for (const std::int64_t source : {-1LL, 3LL, 1LL << 32}) {
    EXPECT_TRUE(throws<ArgumentError>([&] { plan.run(exec, source, levels); },
                                      {detail::concat("source ", source), "has 3"}));
  }
  EXPECT_TRUE(throws<ArgumentError>(
      [&] {
        bfs(exec, A, this->ints({0, 9}), levels);
      },
      {"source 9"}));
  EXPECT_TRUE(
      throws<ShapeError>([&] { plan.run(exec, 0, levels, this->ints({0})); }, {"parents has 1"}));
  EXPECT_TRUE(throws<AliasError>([&] { plan.run(exec, 0, levels, levels); }, {"the parents"}));
  EXPECT_TRUE(throws<AliasError>([&] { plan.run(exec, levels, levels); }, {"the sources"}));
  EXPECT_TRUE(throws<ShapeError>([&] { return BfsPlan(exec, this->small_matrix()); }, {"2 x 3"}));
  EXPECT_TRUE(throws<StateError>([&] { BfsPlan<TypeParam>().run(exec, 0, levels); }, {"empty"}));
  EXPECT_EQ(detail::download(exec, levels), (Ints{7, 7, 7}));
}

TYPED_TEST(BfsPlans, StaysOnItsInstanceAndWarmCallsAllocateNothing) {
  const OwnInstance<TypeParam> own;
  const TypeParam& exec = own.exec;
  const auto A = to_device<double>(exec, generate_matrix("rmat:8:16"));
  const auto levels = this->ints(Ints(A.rows()));
  for (BfsOptions options : this->configurations) {
    const ToolEvents events;
    {
      options.workspace = Workspace();
      const BfsPlan plan(exec, A, options);
      std::size_t allocated = 0;
      for (int round = 0; round < 3; ++round) {
        allocated = events.allocations.size();
        bfs(exec, A, 1, levels, options);
        plan.run(exec, 1, levels);
      }
      EXPECT_EQ(events.allocations.size(), allocated) << name_of(options);
      if (options.algorithm != BfsAlgorithm::automatic) {
        EXPECT_EQ(plan.report().algorithm, to_string(options.algorithm));
      }
      options.workspace.reset();
    }
    events.expect_tidy("bfs", Kokkos::Tools::Experimental::device_id(exec));
  }
}

TYPED_TEST(BfsPlans, ThousandsOfNarrowLevelsTakeAFewLaunches) {
  constexpr int n = 5000;
  const auto& exec = this->instance;
  const auto A = to_device<double>(
      exec, matrix_by_rows(n, n, [](std::int64_t v) { return Columns{(v + 1) % n}; }));
  const auto levels = this->ints(Ints(n));
  for (const Backend backend : backends_of<TypeParam>()) {
    const BfsPlan plan(exec, A, {.backend = backend});
    const ToolEvents events;
    EXPECT_EQ(plan.run(exec, 1, levels).levels, n);
    EXPECT_LT(events.kernels.size(), 100U) << to_string(backend);
  }
}

TYPED_TEST(BfsPlans, TransposesOnlyForWideLevelsAndEnoughCalls) {
  const auto& exec = this->instance;
  const auto scattered = to_device<double>(exec, generate_matrix("uniform:14:8"));
  constexpr int n = 500;
  const auto ring = to_device<double>(
      exec, matrix_by_rows(n, n, [](std::int64_t v) { return Columns{(v + 97) % n}; }));
  for (const Backend backend : backends_of<TypeParam>()) {
    const auto chosen = [&](const auto& A, std::int64_t calls) {
      return BfsPlan(exec, A, {.backend = backend, .expected_calls = calls}).report().algorithm;
    };
    // The generic kernels may do better still with tiles, which need the transpose too.
    const std::string for_many = chosen(scattered, 1'000'000);
    EXPECT_TRUE(for_many == "hybrid" || (backend == Backend::generic && for_many == "tiles"))
        << for_many;
    EXPECT_EQ(chosen(scattered, 1), "frontier");
    EXPECT_EQ(chosen(ring, 1'000'000), "frontier");
  }
}

TYPED_TEST(BfsPlans, ATimedChoiceIsRightAndIsRecalledWithNoTiming) {
  const auto& exec = this->instance;
  const HostMatrix host = generate_matrix("grid3d27:7");
  const auto A = to_device<double>(exec, host);
  const auto levels = this->ints(Ints(A.rows()));
  const auto launches_of_searches = [](const auto& action) {
    const ToolEvents events;
    action();
    return std::ranges::count_if(events.kernels, [](const auto& one) {
      return one.label == "quintet::bfs::start" || one.label == "quintet::bfs::search";
    });
  };
  for (const Backend backend : backends_of<TypeParam>()) {
    const BfsOptions options = {.backend = backend, .autotune = true, .tuning = Tuning()};
    const auto of_one =
        launches_of_searches([&] { bfs(exec, A, 0, levels, {.backend = backend}); });
    EXPECT_EQ(launches_of_searches([&] { bfs(exec, A, 0, levels, options); }), of_one);
    BfsPlan<TypeParam> timed;
    BfsPlan<TypeParam> recalled;
    EXPECT_GT(launches_of_searches([&] { timed = BfsPlan(exec, A, options); }), of_one);
    EXPECT_EQ(launches_of_searches([&] { recalled = BfsPlan(exec, A, options); }), of_one);
    EXPECT_GT(timed.report().ranking.front().measured_seconds.value_or(0), 0);
    EXPECT_EQ(recalled.report().reason, "saved by an earlier tuning");
    EXPECT_EQ(recalled.report().algorithm, timed.report().algorithm);
    for (const auto* plan : {&timed, &recalled}) {
      plan->run(exec, 5, levels);
      const Ints found = detail::download(exec, levels);
      EXPECT_EQ(reference::bfs(host, {5}).first_difference({found.begin(), found.end()}), "");
    }

    auto& table = options.tuning->table();
    const auto key = table.entries().begin()->first;
    table.set(key, detail::model::TuningEntry{{detail::model::SavedSetting{"sideways"}}});
    EXPECT_TRUE(throws<ArgumentError>([&] { return BfsPlan(exec, A, options); },
                                      {key.problem, "damaged", "sideways"}));
  }
}

TYPED_TEST(BfsPlans, ScatteredEdgesTakeNoTiles) {
  const auto A = to_device<double>(this->instance, generate_matrix("uniform:14:8"));
  for (const BfsOptions& options : this->configurations) {
    // Each edge and each offset twice, and a few words for each vertex.
    EXPECT_LE(BfsPlan(this->instance, A, options).report().bytes_held,
              static_cast<std::size_t>(8 * A.nnz() + 32 * A.rows()))
        << name_of(options);
  }
}

}  // namespace
}  // namespace quintet::test

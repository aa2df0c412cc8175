// What the calls promise beside their results: errors, memory and instances.
#include <algorithm>
#include <quintet/quintet.hpp>

#include "model/tuning_table.hpp"
#include "spgemm/factors.hpp"
#include "support/errors.hpp"
#include "support/own_instance.hpp"
#include "support/spaces.hpp"
#include "support/tool_events.hpp"

namespace quintet::test {
namespace {

using Size = std::int64_t;

QUINTET_SPACE_SUITE(SpgemmPlans);

TYPED_TEST(SpgemmPlans, MultipliesByATransposeAndRefreshesBoth) {
  const auto& exec = this->instance;
  const auto A = this->small_matrix();
  const TransposePlan transposing(exec, A);
  const auto T = transposing.transpose(exec, A);
  const SpgemmPlan plan(exec, A, T);
  const auto C = plan.multiply(exec, A, T);
  EXPECT_TRUE(to_host(exec, C) ==
              (HostMatrix{2, 2, {0, 2, 4}, {0, 1, 0, 1}, {false, {5, 8, 8, 25}}}));
  EXPECT_TRUE(to_host(exec, spgemm(exec, A, T)) == to_host(exec, C));

  Kokkos::deep_copy(exec, A.values(), 2.0);
  transposing.transpose(exec, A, T);
  plan.multiply(exec, A, T, C);
  EXPECT_EQ(this->elements(C.values()), (Doubles{8, 4, 4, 8}));

  const auto wide = spgemm<Size>(exec, A, T);
  static_assert(sizeof(wide.row_offsets()(0)) == sizeof(Size));
  EXPECT_TRUE(to_host(exec, wide) == to_host(exec, C));
  EXPECT_TRUE(to_host(exec, plan.template multiply<Size>(exec, A, T)) == to_host(exec, C));
}

TYPED_TEST(SpgemmPlans, RefusesFactorsThatDoNotFitTogether) {
  const auto& exec = this->instance;
  const auto A = this->small_matrix();
  EXPECT_TRUE(throws<ShapeError>([&] { spgemm(exec, A, A); }, {"A is 2 x 3 and B is 2 x 3"}));
  EXPECT_TRUE(throws<ShapeError>([&] { SpgemmPlan(exec, A, A); }, {"a column for each row of B"}));
  auto T = transpose(exec, A);
  EXPECT_TRUE(throws<ArgumentError>([&] { spgemm(exec, A, T, {.workspace_limit = 100}); },
                                    {"workspace_limit is 100", "65536"}));
  EXPECT_TRUE(throws<ShapeError>([&] { spgemm(exec, A, T, [&](Size /*entries*/) { return T; }); },
                                 {"the result is 2 x 2 with 4", "is 3 x 2"}));
}

TYPED_TEST(SpgemmPlans, NamesTheFactorThatIsMalformed) {
  const auto& exec = this->instance;
  using Ints = std::vector<int>;
  const auto matrix = [&](const Ints& offsets, const Ints& columns) {
    return CsrMatrix(2, this->view_of(offsets), this->view_of(columns), this->vector({1, 2, 3}));
  };
  constexpr int most = std::numeric_limits<int>::max();
  const auto good = matrix({0, 2, 3}, {0, 1, 1});
  for (const auto& bad : {matrix({0, 2, 3}, {0, 2, 1}), matrix({0, 2, 3}, {0, 1, -1}),
                          matrix({0, 2, 3}, {-most - 1, most, 0}), matrix({1, 2, 3}, {0, 1, 1}),
                          matrix({0, 4, 3}, {0, 1, 1}), matrix({0, -most, 3}, {0, 1, 1}),
                          matrix({0, 2, most}, {0, 1, 1}), matrix({0, 1, 4}, {0, 1, 1})}) {
    for (const Backend backend : backends_of<TypeParam>()) {
      EXPECT_TRUE(throws<StructureError>([&] { spgemm(exec, bad, good, {.backend = backend}); },
                                         {"in A, "}));
      EXPECT_TRUE(throws<StructureError>([&] { SpgemmPlan(exec, good, bad, {.backend = backend}); },
                                         {"in B, "}));
    }
    EXPECT_THROW(transpose(exec, bad), StructureError);
  }
}

TYPED_TEST(SpgemmPlans, RefusesOperandsThatAreNotItsOwn) {
  const auto& exec = this->instance;
  const HostMatrix host = generate_matrix("grid2d5:4");
  const auto A = to_device<double>(exec, host);
  const auto other = to_device<double>(exec, scattered_matrix(16, 16, [](Size) { return 3; }));
  SpgemmPlan plan(exec, A, A);
  const auto C = plan.multiply(exec, A, A);
  EXPECT_TRUE(throws<ShapeError>([&] { plan.multiply(exec, other, A, C); },
                                 {"64 entries", "A is 16 x 16 with 48"}));
  EXPECT_TRUE(
      throws<ShapeError>([&] { plan.multiply(exec, A, this->small_matrix()); }, {"B is 2 x 3"}));
  EXPECT_TRUE(throws<ShapeError>([&] { plan.fill(exec, A, A, other); }, {"the result is 16 x 16"}));

  HostMatrix moved = host;
  std::swap(moved.columns[0], moved.columns[1]);
  plan.validate(exec, A, A);
  EXPECT_TRUE(
      throws<StructureError>([&] { plan.validate(exec, A, to_device<double>(exec, moved)); },
                             {"B has the plan's size", "another pattern"}));

  const auto in_place =
      wrap_csr(exec, 16, 16, 64, A.row_offsets().data(), A.columns().data(), C.values().data());
  EXPECT_TRUE(throws<AliasError>([&] { plan.multiply(exec, A, in_place, C); },
                                 {"share memory with an input"}));

  const auto taker = std::move(plan);
  EXPECT_EQ(taker.nnz(), C.nnz());
  EXPECT_THROW((SpgemmPlan<TypeParam, double>().multiply(exec, A, A)), StateError);
}

TYPED_TEST(SpgemmPlans, ATransposePlanRefusesOperandsThatAreNotItsOwn) {
  const auto& exec = this->instance;
  const auto A = this->small_matrix();
  const TransposePlan plan(exec, A);
  const auto T = plan.transpose(exec, A);
  EXPECT_TRUE(throws<ShapeError>([&] { plan.transpose(exec, T); }, {"the matrix is 3 x 2"}));
  EXPECT_TRUE(throws<ShapeError>([&] { plan.transpose(exec, A, A); }, {"the result is 3 x 2"}));
  const CsrMatrix shared(2, T.row_offsets(), T.columns(), A.values());
  EXPECT_THROW(plan.transpose(exec, A, shared), AliasError);
  plan.validate(exec, A);
  const CsrMatrix other(3, A.row_offsets(), T.columns(), A.values());
  EXPECT_THROW(plan.validate(exec, other), StructureError);
}

template <class Exec>
class SpgemmHuge : public SpgemmPlans<Exec> {};
TYPED_TEST_SUITE(SpgemmHuge, Spaces, SpaceName);

TYPED_TEST(SpgemmHuge, MoreEntriesThanOffsetsCanNumberAreCountedAndRefused) {
  if (detail::is_host<TypeParam> && TypeParam().concurrency() < 8) {
    GTEST_SKIP() << "counting 2^31 entries takes a CPU with fewer than 8 threads too long";
  }
  // A column times a row.
  constexpr Size rows = 1 << 16;
  constexpr Size cols = 1 << 15;
  const auto& exec = this->instance;
  const auto A = to_device<double>(exec, scattered_matrix(rows, 1, [](Size) { return 1; }));
  const auto B =
      transpose(exec, to_device<double>(exec, scattered_matrix(cols, 1, [](Size) { return 1; })));
  for (const Backend backend : backends_of<TypeParam>()) {
    const SpgemmPlan plan(exec, A, B, {.backend = backend});
    EXPECT_EQ(plan.nnz(), rows * cols);
    EXPECT_TRUE(
        throws<OverflowError>([&] { plan.multiply(exec, A, B); }, {"2147483648", "std::int64_t"}));
    EXPECT_TRUE(
        throws<OverflowError>([&] { spgemm(exec, A, B, {.backend = backend}); }, {"2147483648"}));
  }
}

TYPED_TEST(SpgemmPlans, RepeatedCallsAllocateNothing) {
  const auto& exec = this->instance;
  const auto A = to_device<double>(exec, generate_matrix("rmat:8:8"));
  for (SpgemmOptions options : product_configurations(backends_of<TypeParam>())) {
    options.workspace = Workspace();
    const SpgemmPlan plan(exec, A, A, options);
    const auto C = spgemm(exec, A, A, options);
    const ToolEvents events;
    spgemm(
        exec, A, A, [pool = C](Size /*entries*/) mutable { return std::exchange(pool, {}); },
        options);
    plan.fill(exec, A, A, C);
    plan.multiply(exec, A, A, C);
    EXPECT_EQ(events.allocations, std::vector<std::string>{}) << name_of(options);
    EXPECT_EQ(events.kernels.back().label, "quintet::spgemm::numeric_reuse");
  }
}

TYPED_TEST(SpgemmPlans, TheWorkspaceKeepsWithinItsLimit) {
  const auto& exec = this->instance;
  const auto length = [](Size row) { return row % 9000 == 0 ? 30 : row % 3; };
  const HostMatrix host_B = even_factors(1, 100, 6, 3000).B;
  const auto A = to_device<double>(exec, scattered_matrix(30'000, host_B.rows, length));
  const auto B = to_device<double>(exec, host_B);
  for (SpgemmOptions options : product_configurations(backends_of<TypeParam>())) {
    for (const std::size_t limit : {1U << 16, 300'001U}) {
      options.workspace_limit = limit;
      const Workspace workspace = options.workspace.emplace();
      spgemm(exec, A, B, options);
      EXPECT_LE(workspace.bytes(), limit) << name_of(options);
    }
  }
}

TYPED_TEST(SpgemmPlans, ARowTooLongForTheLimitNamesOneThatIsEnough) {
  const auto& exec = this->instance;
  const Factors factors = even_factors(1, 1100, 100, 2'000'000'000);
  const auto A = to_device<double>(exec, factors.A);
  const auto B = to_device<double>(exec, factors.B);
  for (const Backend backend : backends_of<TypeParam>()) {
    const auto multiply = [&](std::size_t limit) {
      return spgemm(exec, A, B, {.backend = backend, .workspace_limit = limit});
    };
    // The two phases name their needs in turn.
    std::size_t limit = 1 << 16;
    for (const char* phase : {"is enough to count", "is enough to fill"}) {
      try {
        multiply(limit);
        ADD_FAILURE() << limit << " was not refused";
      } catch (const OutOfMemoryError& error) {
        const std::string message = error.what();
        EXPECT_NE(message.find(phase), std::string::npos) << message;
        limit = std::stoull(message.substr(message.find(';') + 1));
      }
    }
    EXPECT_EQ(
        reference::spgemm(factors.A, factors.B).first_difference(to_host(exec, multiply(limit))),
        "");
  }
}

TYPED_TEST(SpgemmPlans, WithNoLimitTheWorkspaceIsSmallBesideTheResult) {
  const auto& exec = this->instance;
  const auto A = to_device<double>(exec, generate_matrix("rmat:12:8"));
  for (const Backend backend : backends_of<TypeParam>()) {
    const Workspace workspace;
    const auto C = spgemm(exec, A, A, {.backend = backend, .workspace = workspace});
    EXPECT_LE(workspace.bytes(), C.nnz() * (sizeof(double) + sizeof(int)) / 2);
  }
}

TYPED_TEST(SpgemmPlans, AOneShotProductHasARegionForEachPhase) {
  const auto& exec = this->instance;
  const auto A = to_device<double>(exec, generate_matrix("grid2d5:9"));
  const ToolEvents events;
  spgemm(exec, A, A);
  std::vector<std::string> regions = events.regions;
  std::erase_if(regions,
                [](const std::string& label) { return label.starts_with("quintet::core::"); });
  EXPECT_EQ(regions,
            (std::vector<std::string>{"quintet::spgemm::once", "quintet::spgemm::row_analysis",
                                      "quintet::spgemm::symbolic", "quintet::spgemm::allocate",
                                      "quintet::spgemm::numeric"}));
}

TYPED_TEST(SpgemmPlans, AllocateMayCallQuintetWithTheSameWorkspace) {
  const auto& exec = this->instance;
  const HostMatrix host_B = even_factors(1, 60, 4, 500).B;
  const HostMatrix host_A =
      scattered_matrix(9000, host_B.rows, [](Size row) { return row % 999 == 0 ? 60 : row % 3; });
  // Its row sizes and bins differ, so that it would spoil the outer call's if it overwrote them.
  const HostMatrix host_other = generate_matrix("rmat:8:8");
  const auto expected = reference::spgemm(host_A, host_B);
  const auto expected_other = reference::spgemm(host_other, host_other);
  const auto A = to_device<double>(exec, host_A);
  const auto B = to_device<double>(exec, host_B);
  const auto other = to_device<double>(exec, host_other);
  for (const Backend backend : backends_of<TypeParam>()) {
    for (const auto limit : {std::optional<std::size_t>(), std::optional<std::size_t>(1 << 16)}) {
      const Workspace workspace;
      const auto allocate = [&](Size entries) {
        const auto inner = spgemm(exec, other, other, {.backend = backend, .workspace = workspace});
        EXPECT_EQ(expected_other.first_difference(to_host(exec, inner)), "");
        return detail::allocate_matrix<std::remove_const_t<decltype(inner)>>(exec, "C", host_A.rows,
                                                                             host_B.cols, entries);
      };
      const auto C = spgemm(exec, A, B, allocate,
                            {.backend = backend, .workspace = workspace, .workspace_limit = limit});
      EXPECT_EQ(expected.first_difference(to_host(exec, C)), "");
    }
  }
}

bool has_run_numeric_reuse(const ToolEvents& events) {
  return std::ranges::count(events.kernels, "quintet::spgemm::numeric_reuse",
                            &ToolEvents::Kernel::label) > 0;
}

TYPED_TEST(SpgemmPlans, OnlyAPlanWithAutotuneAndNoSavedChoiceTimesAnything) {
  const auto& exec = this->instance;
  const auto A = to_device<double>(exec, generate_matrix("rmat:8:8"));
  const Tuning tuning;
  const SpgemmOptions timed = {.autotune = true, .tuning = tuning};
  {
    const ToolEvents events;
    spgemm(exec, A, A, timed);
    const Report plain = SpgemmPlan(exec, A, A).report();
    const Report unsaved = SpgemmPlan(exec, A, A, {.tuning = tuning}).report();
    EXPECT_EQ(unsaved.reason, plain.reason);
    EXPECT_EQ(unsaved.predicted_seconds, plain.predicted_seconds);
    EXPECT_FALSE(has_run_numeric_reuse(events));
    EXPECT_EQ(tuning.size(), 0U);
  }
  Report first;
  {
    const ToolEvents events;
    first = SpgemmPlan(exec, A, A, timed).report();
    EXPECT_TRUE(has_run_numeric_reuse(events));
  }
  const ToolEvents events;
  const Report again = SpgemmPlan(exec, A, A, timed).report();
  EXPECT_FALSE(has_run_numeric_reuse(events));
  EXPECT_EQ(again.reason, "saved by an earlier tuning");
  EXPECT_EQ(again.ranking.front().candidate, first.ranking.front().candidate);
  EXPECT_EQ(again.ranking.front().measured_seconds, first.ranking.front().measured_seconds);
  EXPECT_EQ(again.layout, first.layout);
}

TYPED_TEST(SpgemmPlans, ASavedChoiceIsForOnePairOfPatternsAndOneSetOfOptions) {
  const auto& exec = this->instance;
  HostMatrix host = generate_matrix("grid2d5:4");
  const auto A = to_device<double>(exec, host);
  std::swap(host.columns[0], host.columns[1]);
  const auto moved = to_device<double>(exec, host);
  const Tuning tuning;
  const auto entries_after = [&](const auto& left, const auto& right, SpgemmOptions options) {
    options.autotune = true;
    options.tuning = tuning;
    const SpgemmPlan<TypeParam, double> plan(exec, left, right, options);
    return tuning.size();
  };
  EXPECT_EQ(entries_after(A, A, SpgemmOptions{}), 1U);
  EXPECT_EQ(entries_after(A, A, SpgemmOptions{.check_matrix = false}), 1U);
  EXPECT_EQ(entries_after(moved, A, SpgemmOptions{}), 2U);
  EXPECT_EQ(entries_after(A, moved, SpgemmOptions{}), 3U);
  EXPECT_EQ(entries_after(A, A, SpgemmOptions{.deterministic = true}), 4U);
  EXPECT_EQ(entries_after(A, A, SpgemmOptions{.workspace_limit = 1 << 20}), 5U);
  EXPECT_EQ(entries_after(A, A, SpgemmOptions{.algorithm = SpgemmAlgorithm::reg_sort}), 6U);
}

TYPED_TEST(SpgemmPlans, ADamagedSavedChoiceIsRefusedByName) {
  using detail::model::SavedSetting;
  const auto& exec = this->instance;
  HostMatrix host = generate_matrix("grid2d5:4");
  std::swap(host.columns[0], host.columns[1]);  // so that no merge applies
  const auto A = to_device<double>(exec, host);
  const Tuning tuning;
  const SpgemmPlan timed(exec, A, A, {.autotune = true, .tuning = tuning});
  const auto key = tuning.table().entries().begin()->first;
  const auto is_refused = [&](const std::vector<SavedSetting>& choice, const char* cause) {
    tuning.table().set(key, {choice, 1});
    return throws<ArgumentError>([&] { SpgemmPlan(exec, A, A, {.tuning = tuning}); },
                                 {"the entry for '16 x 16, 64 entries", "is damaged", cause});
  };
  EXPECT_TRUE(is_refused({SavedSetting{"fastest"}}, "there is no algorithm"));
  EXPECT_TRUE(is_refused({SavedSetting{"reg_merge"}}, "reg_merge does not apply"));
  EXPECT_TRUE(is_refused({SavedSetting{"bitmap", {{"threads", 32}}}}, "there is no parameter"));
  EXPECT_TRUE(is_refused({SavedSetting{"bitmap"}, SavedSetting{"bitmap"}}, "2 settings"));
}

TYPED_TEST(SpgemmPlans, AllWorkIsLabelledAndOnTheCallersInstance) {
  const OwnInstance<TypeParam> own;
  const auto A = to_device<double>(own.exec, generate_matrix("rmat:8:8"));
  for (const SpgemmOptions& options : product_configurations(backends_of<TypeParam>())) {
    const ToolEvents events;
    {
      const auto C = spgemm(own.exec, A, A, options);
      const SpgemmPlan plan(own.exec, A, A, options);
      plan.multiply(own.exec, A, A, C);
      own.exec.fence();
    }
    events.expect_tidy("spgemm", Kokkos::Tools::Experimental::device_id(own.exec));
  }
}

}  // namespace
}  // namespace quintet::test

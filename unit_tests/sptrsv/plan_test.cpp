// A plan's life, its errors, and what a profiler sees of it.
#include <map>

#include "reference/inputs.hpp"
#include "sptrsv/targets.hpp"
#include "sptrsv/triangles.hpp"
#include "support/errors.hpp"
#include "support/own_instance.hpp"
#include "support/spaces.hpp"
#include "support/tool_events.hpp"

namespace quintet::test {
namespace {

template <class Exec>
class SptrsvPlans : public OnSpace<Exec> {
 public:
  /// [2 7 0]
  /// [1 4 5]
  /// [0 3 8]
  auto factors(const Doubles& values = {2, 7, 1, 4, 5, 3, 8}) const {
    return CsrMatrix(3, this->template view_of<int>({0, 2, 5, 7}),
                     this->template view_of<int>({0, 1, 0, 1, 2, 1, 2}), this->vector(values));
  }

  template <class Plan>
  Doubles solved(const Plan& plan, const Doubles& b, Op op = Op::none) const {
    const auto x = this->vector(b);
    plan.solve(this->instance, op, x, x);
    return this->elements(x);
  }

  std::vector<SptrsvOptions> configurations = solve_configurations(backends_of<Exec>());
};
TYPED_TEST_SUITE(SptrsvPlans, Spaces, SpaceName);

const Doubles one_two_three = {1, 2, 3};

template <class Expected, class Exec, class Matrix>
void expect_refusal(const OnSpace<Exec>& test, const Matrix& A, const SptrsvOptions& options,
                    const char* phrase) {
  const auto x = test.vector({1, 1, 1});
  EXPECT_TRUE(throws<Expected>([&] { return SptrsvPlan(test.instance, A, options); }, {phrase}));
  EXPECT_TRUE(throws<Expected>([&] { sptrsv(test.instance, A, x, x, options); }, {phrase}));
}

TYPED_TEST(SptrsvPlans, OneCombinedFactorServesBothSolvesInAnyOrder) {
  const auto LU = this->factors();
  const SptrsvPlan lower(this->instance, LU, {.diagonal = Diagonal::unit});
  const SptrsvPlan upper(this->instance, LU, {.triangle = Triangle::upper});
  for (int round = 0; round < 2; ++round) {
    EXPECT_EQ(this->solved(upper, this->solved(lower, {16, 39, 93})), one_two_three);
    EXPECT_EQ(this->solved(upper, {2, 15, 34}, Op::transpose), one_two_three);
    EXPECT_EQ(this->solved(lower, {3, 11, 3}, Op::transpose), one_two_three);
  }
}

TYPED_TEST(SptrsvPlans, MovesAndKeepsItsMatrixAlive) {
  SptrsvPlan<TypeParam, double> plan;
  EXPECT_TRUE(throws<StateError>([&] { this->solved(plan, {1, 1, 1}); }, {"empty"}));
  plan = SptrsvPlan(this->instance, this->factors());
  EXPECT_EQ(this->solved(plan, {2, 9, 30}), one_two_three);
}

TYPED_TEST(SptrsvPlans, AnUpdateDoesNoAnalysisAndAZeroPivotStopsThePlanUntilTheNext) {
  const auto& exec = this->instance;
  for (const SptrsvOptions& options : this->configurations) {
    SptrsvPlan plan(exec, this->factors({9, 9, 9, 9, 9, 9, 9}), options);
    plan.prepare(exec, Op::transpose);
    try {
      plan.update_values(exec, this->factors({2, 7, 1, 0, 5, 3, 0}));
      ADD_FAILURE() << "nothing was thrown";
    } catch (const SingularError& error) {
      EXPECT_EQ(error.row(), 1);
      EXPECT_FALSE(error.is_missing());
    }
    EXPECT_TRUE(throws<StateError>([&] { this->solved(plan, {2, 9, 30}); }, {"update_values"}));

    const auto A = this->factors();
    {
      const ToolEvents events;
      plan.update_values(exec, A);
      EXPECT_EQ(events.allocations, std::vector<std::string>{});
      for (const ToolEvents::Kernel& kernel : events.kernels) {
        EXPECT_TRUE(kernel.label.ends_with("load_values") ||
                    kernel.label.ends_with("load_diagonal") || kernel.label.ends_with("fetch"))
            << kernel.label;
      }
    }
    EXPECT_EQ(this->solved(plan, {2, 9, 30}), one_two_three) << name_of(options);
    EXPECT_EQ(this->solved(plan, {4, 17, 24}, Op::transpose), one_two_three) << name_of(options);
  }
}

TYPED_TEST(SptrsvPlans, RefusesBadMatricesAndOptions) {
  const auto A = this->factors();
  const CsrMatrix stray(3, A.row_offsets(), this->template view_of<int>({0, 1, -1, 1, 2, 1, 2}),
                        A.values());
  expect_refusal<ShapeError>(*this, this->small_matrix(), {}, "this one is 2 x 3");
  expect_refusal<StructureError>(*this, stray, {}, "row 1 has an entry in column -1");
  expect_refusal<ArgumentError>(*this, A, {.bands = -1}, "bands is -1");
  expect_refusal<ArgumentError>(*this, A, {.expected_calls = 0}, "expected_calls is 0");
  expect_refusal<ArgumentError>(*this, A, {.triangle = Triangle{2}}, "no Triangle");
}

TYPED_TEST(SptrsvPlans, RefusesVectorsThatDoNotFitOrPartlyOverlap) {
  const auto& exec = this->instance;
  const auto A = this->factors();
  const SptrsvPlan plan(exec, A);
  const auto four = this->vector({1, 1, 1, 1});
  const auto part = [&](const auto& view, int first) {
    return Kokkos::subview(view, Kokkos::make_pair(first, first + 3));
  };
  const Kokkos::View<double**, typename TypeParam::memory_space> two("two", 3, 2);
  EXPECT_TRUE(throws<ShapeError>([&] { plan.solve(exec, four, part(four, 0)); }, {"b has 4"}));
  EXPECT_TRUE(throws<ShapeError>([&] { plan.solve(exec, two, part(four, 0)); }, {"b holds 2"}));
  EXPECT_TRUE(throws<AliasError>([&] { plan.solve(exec, part(four, 0), part(four, 1)); },
                                 {"not the same vectors"}));
  EXPECT_TRUE(throws<AliasError>([&] { plan.solve(exec, part(four, 0), part(A.values(), 1)); },
                                 {"with the matrix"}));
}

TYPED_TEST(SptrsvPlans, AllWorkIsLabelledOnTheGivenInstanceAndFreed) {
  const OwnInstance<TypeParam> own;
  const TypeParam& exec = own.exec;
  const auto A = to_device<double>(this->instance, generate_matrix("grid3d27:5"));
  const CsrMatrix singular(A.cols(), A.row_offsets(), A.columns(), this->vector(Doubles(A.nnz())));
  const auto x = this->vector(Doubles(A.rows()));
  for (const SptrsvOptions& options : this->configurations) {
    const ToolEvents events;
    {
      SptrsvPlan plan(exec, A, options);
      for (const Op op : {Op::none, Op::transpose}) {
        plan.solve(exec, op, x, x);
        sptrsv(exec, op, A, x, x, options);
      }
      plan.update_values(exec, A);
      EXPECT_EQ(events.live_bytes, static_cast<std::int64_t>(plan.report().bytes_held));
    }
    EXPECT_THROW(SptrsvPlan(exec, singular, options), SingularError);
    exec.fence();
    events.expect_tidy("sptrsv", Kokkos::Tools::Experimental::device_id(exec));
  }
}

TYPED_TEST(SptrsvPlans, AForcedAlgorithmRunsItsOwnKernelAndWarmCallsAllocateNothing) {
  const auto& exec = this->instance;
  const auto A = to_device<double>(exec, generate_matrix("grid3d27:5"));
  const auto x = this->vector(Doubles(A.rows()));
  for (SptrsvOptions options : this->configurations) {
    options.workspace = Workspace();
    const SptrsvPlan plan(exec, A, options);
    const auto every_call = [&] {
      sptrsv(exec, Op::transpose, A, x, x, options);
      plan.solve(exec, Op::transpose, x, x);
      plan.solve(exec, x, x);
    };
    every_call();
    const ToolEvents events;
    every_call();
    EXPECT_EQ(events.allocations, std::vector<std::string>{}) << name_of(options);
    const std::string algorithm = plan.report().algorithm;
    EXPECT_EQ(events.kernels.back().label, "quintet::sptrsv::" + algorithm);
    if (options.algorithm == SptrsvAlgorithm::automatic) continue;
    EXPECT_EQ(algorithm, to_string(options.algorithm));
  }
}

TYPED_TEST(SptrsvPlans, OnlyTheAlgorithmsByLevelLookForLevels) {
  const auto A = to_device<double>(this->instance, generate_matrix("grid2d5:10"));
  for (const SptrsvOptions& options : this->configurations) {
    if (options.algorithm == SptrsvAlgorithm::automatic) continue;
    const Report report = SptrsvPlan(this->instance, A, options).report();
    std::map<std::string, double> features;
    for (const auto& [name, value] : report.features) features[name] = value;
    EXPECT_EQ(features["dependencies"], 180);
    EXPECT_EQ(features["levels"], report.algorithm.starts_with("level_") ? 19 : 0);
  }
}

TYPED_TEST(SptrsvPlans, HoldsAtMostTwiceTheTriangleBeyondWhatItsRowsTake) {
  constexpr std::int64_t row_bytes = 64;
  for (const HostMatrix& whole :
       {generate_matrix("grid3d27:20"), generate_matrix("rmat:13:16"), chain(5000)}) {
    const HostMatrix L = reference::with_dominant_diagonal(whole, false);
    const auto A = to_device<double>(this->instance, L);
    const std::int64_t bytes = L.nnz() * std::int64_t{sizeof(double) + sizeof(int)};
    for (const SptrsvOptions& options : this->configurations) {
      EXPECT_LE(SptrsvPlan(this->instance, A, options).report().bytes_held,
                static_cast<std::size_t>(2 * bytes + row_bytes * L.rows))
          << name_of(options);
    }
  }
}

int solves_among(const ToolEvents& events) {
  int solves = 0;
  for (const SptrsvAlgorithm algorithm : sptrsv_algorithms) {
    const std::string label = detail::concat("quintet::sptrsv::", to_string(algorithm));
    for (const ToolEvents::Kernel& kernel : events.kernels) solves += kernel.label == label ? 1 : 0;
  }
  return solves;
}

TYPED_TEST(SptrsvPlans, ATimedChoiceIsRightAndIsRecalledWithNoTiming) {
  const auto& exec = this->instance;
  const HostMatrix host = generate_matrix("grid3d7:12");
  const HostArray host_b = reference::random_array(host.rows, 1, false, 1);
  const auto A = to_device<double>(exec, host);
  const auto b = to_device<double>(exec, host_b);
  for (const Backend backend : backends_of<TypeParam>()) {
    const SptrsvOptions options = {.backend = backend, .autotune = true, .tuning = Tuning()};
    SptrsvPlan timed(exec, A, options);
    timed.prepare(exec, Op::transpose);
    EXPECT_EQ(options.tuning->size(), 2U);
    SptrsvPlan<TypeParam, double> again;
    {
      const ToolEvents events;
      again = SptrsvPlan(exec, A, options);
      again.prepare(exec, Op::transpose);
      EXPECT_EQ(solves_among(events), 0);
    }
    for (const Op op : {Op::none, Op::transpose}) {
      EXPECT_TRUE(timed.report(op).reason.starts_with("least measured time"));
      EXPECT_TRUE(timed.report(op).ranking.front().measured_seconds.has_value());
      EXPECT_EQ(again.report(op).reason, "saved by an earlier tuning");
      EXPECT_EQ(again.report(op).algorithm, timed.report(op).algorithm);
      EXPECT_EQ(again.report(op).layout, timed.report(op).layout);
      const auto expected = reference::sptrsv({.A = host, .b = host_b, .op = op});
      for (const auto* plan : {&timed, &again}) {
        const auto x = to_device<double>(exec, host_b);
        plan->solve(exec, op, b, x);
        EXPECT_EQ(expected.first_difference(to_host(exec, x)), "");
      }
    }
    EXPECT_EQ(again.report().bytes_held, timed.report().bytes_held);
  }
}

TYPED_TEST(SptrsvPlans, ATuningHasAnEntryForEachProblemAndOneShotCallsAddNone) {
  const auto& exec = this->instance;
  const auto A = this->factors();
  const CsrMatrix reordered(3, A.row_offsets(), this->template view_of<int>({1, 0, 0, 1, 2, 1, 2}),
                            A.values());
  const Tuning tuning;
  const auto entries_after = [&](const auto& matrix, SptrsvOptions options) {
    options.autotune = true;
    options.tuning = tuning;
    const SptrsvPlan plan(exec, matrix, options);
    return tuning.size();
  };
  const auto x = this->vector({2, 9, 30});
  sptrsv(exec, A, x, x, SptrsvOptions{.autotune = true, .tuning = tuning});
  EXPECT_EQ(this->elements(x), one_two_three);
  EXPECT_EQ(tuning.size(), 0U);
  EXPECT_EQ(entries_after(A, {}), 1U);
  EXPECT_EQ(entries_after(A, SptrsvOptions{.triangle = Triangle::lower}), 1U);
  EXPECT_EQ(entries_after(A, SptrsvOptions{.triangle = Triangle::upper}), 2U);
  EXPECT_EQ(entries_after(A, SptrsvOptions{.diagonal = Diagonal::unit}), 3U);
  EXPECT_EQ(entries_after(A, SptrsvOptions{.algorithm = SptrsvAlgorithm::level_bands}), 4U);
  EXPECT_EQ(entries_after(A, SptrsvOptions{.bands = 2}), 5U);
  EXPECT_EQ(entries_after(reordered, {}), 6U);
}

}  // namespace
}  // namespace quintet::test

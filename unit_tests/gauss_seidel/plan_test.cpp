// A plan's life, its errors, and what a profiler sees of it.
#include "gauss_seidel/targets.hpp"
#include "reference/inputs.hpp"
#include "support/errors.hpp"
#include "support/own_instance.hpp"
#include "support/spaces.hpp"
#include "support/tool_events.hpp"

namespace quintet::test {
namespace {

template <class Exec>
class GaussSeidelPlans : public OnSpace<Exec> {
 public:
  /// [2 1 1]
  /// [1 4 0]
  auto matrix(const Doubles& values = {2, 1, 1, 1, 4},
              const std::vector<int>& columns = {0, 1, 2, 0, 1}) const {
    return CsrMatrix(3, this->template view_of<int>({0, 3, 5}), this->view_of(columns),
                     this->vector(values));
  }

  Doubles swept(const GaussSeidelPlan<Exec, double>& plan, Sweep sweep = Sweep::symmetric,
                double omega = 1) const {
    const auto x = this->vector({0, 4, 2});
    plan.sweep(this->instance, sweep, omega, this->vector({14, 12}), x);
    return this->elements(x);
  }

  Doubles after_both = {5, 2, 2};
  std::vector<GaussSeidelOptions> configurations =
      configurations_of<GaussSeidelOptions>(backends_of<Exec>());
};
TYPED_TEST_SUITE(GaussSeidelPlans, Spaces, SpaceName);

TYPED_TEST(GaussSeidelPlans, MovesAndKeepsItsMatrixAlive) {
  GaussSeidelPlan<TypeParam, double> plan;
  EXPECT_TRUE(throws<StateError>([&] { this->swept(plan); }, {"empty"}));
  plan = GaussSeidelPlan(this->instance, this->matrix());
  EXPECT_EQ(this->swept(plan), this->after_both);
  EXPECT_NO_THROW(plan.validate(this->instance, this->matrix()));
  EXPECT_THROW(plan.validate(this->instance, this->matrix(Doubles(5, 1), {0, 1, 2, 2, 1})),
               StructureError);
}

TYPED_TEST(GaussSeidelPlans, AZeroDiagonalStopsThePlanUntilTheNextUpdate) {
  const auto& exec = this->instance;
  for (const GaussSeidelOptions& options : this->configurations) {
    GaussSeidelPlan plan(exec, this->matrix({9, 9, 9, 9, 9}), options);
    EXPECT_TRUE(throws<SingularError>(
        [&] {
          plan.update_values(exec, this->matrix({2, 1, 1, 1, 0}));
        },
        {"row 1,"}));
    EXPECT_TRUE(throws<StateError>([&] { this->swept(plan); }, {"update_values"}));
    plan.update_values(exec, this->matrix());
    EXPECT_EQ(this->swept(plan), this->after_both) << name_of(options);
  }
}

TYPED_TEST(GaussSeidelPlans, RefusesBadMatricesAndOptions) {
  const auto building = [&](const auto& A, const GaussSeidelOptions& options) {
    return [this, A, options] { return GaussSeidelPlan(this->instance, A, options); };
  };
  const auto A = this->matrix();
  const auto tall =
      to_device<double>(this->instance, HostMatrix{2, 1, {0, 1, 2}, {0, 0}, {false, {1, 1}}});
  const auto stray = this->matrix(Doubles(5, 1), {0, 1, 3, 0, 1});
  EXPECT_TRUE(throws<ShapeError>(building(tall, {}), {"2 x 1"}));
  EXPECT_TRUE(throws<StructureError>(building(stray, {}), {"row 0 has an entry in column 3"}));
  EXPECT_TRUE(throws<ArgumentError>(building(A, {.bands = -1}), {"bands is -1"}));
  EXPECT_TRUE(throws<ArgumentError>(building(A, {.expected_calls = 0}), {"expected_calls is 0"}));
}

TYPED_TEST(GaussSeidelPlans, RefusesBadSweepsAndVectorsThatDoNotFitOrOverlap) {
  const auto& exec = this->instance;
  const auto A = this->matrix();
  const GaussSeidelPlan plan(exec, A);
  const auto sweep = [&](const auto& b, const auto& x) {
    plan.sweep(exec, Sweep::forward, 1, b, x);
  };
  const auto b = this->vector({1, 1});
  const auto x = this->vector({1, 1, 1});
  const Kokkos::View<double**, typename TypeParam::memory_space> two("two", 2, 2);
  EXPECT_THROW(sweep(b, this->vector({1, 1})), ShapeError);
  EXPECT_THROW(sweep(this->vector({1, 1, 1}), x), ShapeError);
  EXPECT_THROW(sweep(two, x), ShapeError);
  EXPECT_THROW(sweep(Kokkos::subview(x, Kokkos::make_pair(0, 2)), x), AliasError);
  EXPECT_THROW(sweep(b, Kokkos::subview(A.values(), Kokkos::make_pair(0, 3))), AliasError);
  EXPECT_TRUE(throws<ArgumentError>([&] { this->swept(plan, Sweep{7}); }, {"Sweep"}));
  for (const double omega : {0.0, infinity, not_a_number})
    EXPECT_TRUE(
        throws<ArgumentError>([&] { this->swept(plan, Sweep::forward, omega); }, {"omega"}));
  EXPECT_EQ(this->swept(plan), this->after_both);
}

TYPED_TEST(GaussSeidelPlans, AllWorkIsLabelledOnTheGivenInstanceAndFreed) {
  const OwnInstance<TypeParam> own;
  const TypeParam& exec = own.exec;
  const auto A = to_device<double>(this->instance, with_ghosts(generate_matrix("grid3d27:5"), 9));
  const CsrMatrix singular(A.cols(), A.row_offsets(), A.columns(), this->vector(Doubles(A.nnz())));
  const auto b = this->vector(Doubles(A.rows()));
  const auto x = this->vector(Doubles(A.cols()));
  for (const GaussSeidelOptions& options : this->configurations) {
    const ToolEvents events;
    {
      GaussSeidelPlan plan(exec, A, options);
      plan.sweep(exec, Sweep::symmetric, 1, b, x);
      plan.update_values(exec, A);
      EXPECT_EQ(events.live_bytes, static_cast<std::int64_t>(plan.report().bytes_held));
    }
    EXPECT_THROW(GaussSeidelPlan(exec, singular, options), SingularError);
    exec.fence();
    events.expect_tidy("sptrsv", Kokkos::Tools::Experimental::device_id(exec));
  }
}

TYPED_TEST(GaussSeidelPlans, NeitherAnUpdateNorASweepAllocatesAndASweepDoesNotWait) {
  using Block = Kokkos::View<double**, typename TypeParam::memory_space>;
  const auto& exec = this->instance;
  const auto A = to_device<double>(exec, with_ghosts(generate_matrix("grid3d27:5"), 9));
  for (const GaussSeidelOptions& options : this->configurations) {
    SCOPED_TRACE(name_of(options));
    GaussSeidelPlan plan(exec, A, options);
    for (const int vectors : {1, 33}) {
      const Block b("b", A.rows(), vectors);
      const Block x("x", A.cols(), vectors);
      const ToolEvents events;
      for (const Sweep sweep : all_sweeps) plan.sweep(exec, sweep, 1.25, b, x);
      EXPECT_EQ(events.fences, std::vector<std::string>{});
      plan.update_values(exec, A);
      EXPECT_EQ(events.allocations, std::vector<std::string>{});
    }
    if (options.algorithm == SptrsvAlgorithm::automatic) continue;
    EXPECT_NE(plan.report().algorithm.find(to_string(options.algorithm)), std::string::npos);
  }
}

TYPED_TEST(GaussSeidelPlans, ATimedChoiceIsRightAndIsSaved) {
  const GaussSeidelOptions options = {.autotune = true, .tuning = Tuning()};
  EXPECT_EQ(this->swept(GaussSeidelPlan(this->instance, this->matrix(), options)),
            this->after_both);
  const std::size_t saved = options.tuning->size();
  EXPECT_GT(saved, 0U);
  EXPECT_EQ(this->swept(GaussSeidelPlan(this->instance, this->matrix(), options)),
            this->after_both);
  EXPECT_EQ(options.tuning->size(), saved);
}

}  // namespace
}  // namespace quintet::test

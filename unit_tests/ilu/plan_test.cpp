// A plan's life, its errors, and what a profiler sees of it.
#include "ilu/targets.hpp"
#include "reference/inputs.hpp"
#include "support/errors.hpp"
#include "support/own_instance.hpp"
#include "support/spaces.hpp"
#include "support/tool_events.hpp"

namespace quintet::test {
namespace {

template <class Exec>
class IluPlans : public OnSpace<Exec> {
 public:
  /// [4 2 2]
  /// [2 5 0], whose factors give (14, 15, 13) from (1, 2, 3).
  /// [2 0 3]
  auto matrix(const Doubles& values = {4, 2, 2, 2, 5, 2, 3},
              const std::vector<int>& columns = {0, 1, 2, 0, 1, 0, 2}) const {
    return CsrMatrix(3, this->template view_of<int>({0, 3, 5, 7}), this->view_of(columns),
                     this->vector(values));
  }

  Doubles applied(const IluPlan<Exec, double>& plan) const {
    const auto z = this->vector({14, 15, 13});
    plan.apply(this->instance, z, z);
    return this->elements(z);
  }

  Doubles solution = {1, 2, 3};
  std::vector<IluOptions> configurations = configurations_of<IluOptions>(backends_of<Exec>());
};
TYPED_TEST_SUITE(IluPlans, Spaces, SpaceName);

TYPED_TEST(IluPlans, MovesAndOwnsItsFactors) {
  const auto& exec = this->instance;
  IluPlan<TypeParam, double> plan;
  EXPECT_TRUE(throws<StateError>([&] { this->applied(plan); }, {"empty"}));
  EXPECT_THROW(plan.factors(), StateError);
  const auto A = this->matrix();
  plan = IluPlan(exec, A);
  Kokkos::deep_copy(exec, A.values(), 0.0);
  Kokkos::deep_copy(exec, A.columns(), 0);
  for (int call = 0; call < 20; ++call) EXPECT_EQ(this->applied(plan), this->solution);
  EXPECT_NO_THROW(plan.check(exec));
  EXPECT_EQ(this->elements(plan.factors().values()), (Doubles{4, 2, 2, 0.5, 4, 0.5, 2}));
}

TYPED_TEST(IluPlans, ItsFactorsServeTriangularSolves) {
  const auto& exec = this->instance;
  const IluPlan plan(exec, this->matrix());
  const auto z = this->vector({14, 15, 13});
  sptrsv(exec, plan.factors(), z, z, {Triangle::lower, Diagonal::unit});
  sptrsv(exec, plan.factors(), z, z, {Triangle::upper});
  EXPECT_EQ(this->elements(z), this->solution);
}

TYPED_TEST(IluPlans, AFailedUpdateStopsThePlanUntilOneSucceeds) {
  const auto& exec = this->instance;
  const auto A = this->matrix();
  const auto singular = this->matrix({4, 2, 2, 2, 1, 2, 3});
  const auto reordered = this->matrix({2, 4, 2, 2, 5, 2, 3}, {1, 0, 2, 0, 1, 0, 2});
  const auto smaller = to_device<double>(exec, generate_matrix("grid2d5:1"));
  for (const IluOptions& options : this->configurations) {
    SCOPED_TRACE(name_of(options));
    IluPlan plan(exec, this->matrix({9, 1, 1, 1, 9, 1, 9}), options);
    const auto expect_stopped = [&] {
      EXPECT_TRUE(throws<StateError>([&] { this->applied(plan); }, {"update_values"}));
      EXPECT_THROW(plan.check(exec), StateError);
      EXPECT_THROW(plan.validate(exec, reordered), StructureError);
      plan.update_values(exec, A);
      EXPECT_EQ(this->applied(plan), this->solution);
    };
    EXPECT_TRUE(throws<SingularError>([&] { plan.update_values(exec, singular); }, {"row 1"}));
    expect_stopped();
    EXPECT_TRUE(throws<StructureError>([&] { plan.update_values(exec, reordered); }, {"pattern"}));
    expect_stopped();
    EXPECT_THROW(plan.update_values(exec, smaller), ShapeError);
    expect_stopped();
  }
}

TYPED_TEST(IluPlans, RefusesBadMatricesAndOptions) {
  const auto building = [&](const auto& A, const IluOptions& options) {
    return [this, A, options] { return IluPlan(this->instance, A, options); };
  };
  const auto A = this->matrix();
  const auto stray = this->matrix(Doubles(7, 1), {0, 1, 2, -1, 1, 0, 2});
  EXPECT_TRUE(throws<ShapeError>(building(this->small_matrix(), {}), {"2 x 3"}));
  EXPECT_TRUE(throws<StructureError>(building(stray, {}), {"row 1 has an entry in column -1"}));
  EXPECT_TRUE(throws<ArgumentError>(building(A, {.bands = -1}), {"bands is -1"}));
  EXPECT_TRUE(throws<ArgumentError>(building(A, {.expected_calls = 0}), {"expected_calls is 0"}));
  EXPECT_TRUE(throws<ArgumentError>(building(A, {.shift = not_a_number}), {"shift"}));
  EXPECT_TRUE(throws<ArgumentError>(building(A, {.storage = Storage{7}}), {"Storage"}));
  EXPECT_TRUE(
      throws<ArgumentError>(building(A, {.factorization = Factorization{7}}), {"Factorization"}));
}

TYPED_TEST(IluPlans, RefusesVectorsThatDoNotFitOrPartlyOverlap) {
  const auto& exec = this->instance;
  const IluPlan plan(exec, this->matrix());
  const auto four = this->vector({1, 1, 1, 1});
  const auto part = [&](int first) {
    return Kokkos::subview(four, Kokkos::make_pair(first, first + 3));
  };
  const Kokkos::View<double**, typename TypeParam::memory_space> two("two", 3, 2);
  EXPECT_THROW(plan.apply(exec, four, part(0)), ShapeError);
  EXPECT_THROW(plan.apply(exec, part(0), four), ShapeError);
  EXPECT_THROW(plan.apply(exec, two, part(0)), ShapeError);
  EXPECT_THROW(plan.apply(exec, part(0), part(1)), AliasError);
}

TYPED_TEST(IluPlans, AllWorkIsLabelledOnTheGivenInstanceAndFreed) {
  const OwnInstance<TypeParam> own;
  const TypeParam& exec = own.exec;
  const auto A = to_device<double>(this->instance, generate_matrix("grid3d27:5"));
  const CsrMatrix singular(A.cols(), A.row_offsets(), A.columns(), this->vector(Doubles(A.nnz())));
  const auto z = this->vector(Doubles(A.rows()));
  for (IluOptions options : this->configurations) {
    for (const Factorization factorization : both_factorizations) {
      options.factorization = factorization;
      const ToolEvents events;
      {
        IluPlan plan(exec, A, options);
        plan.apply(exec, z, z);
        plan.update_values(exec, A);
        EXPECT_EQ(events.live_bytes, static_cast<std::int64_t>(plan.report().bytes_held));
      }
      EXPECT_THROW(IluPlan(exec, singular, options), SingularError);
      exec.fence();
      events.expect_tidy("sptrsv", Kokkos::Tools::Experimental::device_id(exec));
    }
  }
}

TYPED_TEST(IluPlans, NeitherAnUpdateNorASolveAllocatesAndASolveDoesNotWait) {
  const auto& exec = this->instance;
  const auto A = to_device<double>(exec, generate_matrix("grid3d27:5"));
  const auto z = this->vector(Doubles(A.rows()));
  const Kokkos::View<double**, typename TypeParam::memory_space> block("block", A.rows(), 33);
  for (const IluOptions& options : this->configurations) {
    SCOPED_TRACE(name_of(options));
    IluPlan plan(exec, A, options);
    const ToolEvents events;
    plan.apply(exec, z, z);
    plan.apply(exec, block, block);
    EXPECT_EQ(events.fences, std::vector<std::string>{});
    plan.update_values(exec, A);
    EXPECT_EQ(events.allocations, std::vector<std::string>{});
    if (options.algorithm == SptrsvAlgorithm::automatic) continue;
    EXPECT_NE(plan.report().algorithm.find(to_string(options.algorithm)), std::string::npos);
  }
}

TYPED_TEST(IluPlans, ATimedChoiceIsRightAndIsSaved) {
  const auto& exec = this->instance;
  const HostMatrix host = generate_matrix("grid3d7:8");
  const HostArray r = reference::random_array(host.rows, 1, false, 1);
  const auto A = to_device<double>(exec, host);
  const IluOptions options = {.autotune = true, .tuning = Tuning()};
  std::size_t saved = 0;
  for (int round = 0; round < 2; ++round) {
    const IluPlan plan(exec, A, options);
    const auto z = to_device<double>(exec, r);
    plan.apply(exec, z, z);
    const HostMatrix LU = to_host(exec, plan.factors());
    EXPECT_EQ(reference::ilu(host).first_difference(LU), "");
    EXPECT_EQ(reference::ilu_apply(LU, r).first_difference(to_host(exec, z)), "");
    if (round == 0) saved = options.tuning->size();
  }
  EXPECT_GT(saved, 0U);
  EXPECT_EQ(options.tuning->size(), saved);
}

}  // namespace
}  // namespace quintet::test

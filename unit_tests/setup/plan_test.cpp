// What the set-up calls promise beside their results: errors, memory and waiting.
#include "reference/inputs.hpp"
#include "support/errors.hpp"
#include "support/spaces.hpp"
#include "support/tool_events.hpp"

namespace quintet::test {
namespace {

using Ints = std::vector<int>;

QUINTET_SPACE_SUITE(SetupPlans);

TYPED_TEST(SetupPlans, AssemblyRefusesBadTriplets) {
  const auto& exec = this->instance;
  const auto plan_of = [&](const Ints& i, const Ints& j) {
    return AssemblyPlan(exec, 2, 3, this->view_of(i), this->view_of(j));
  };
  EXPECT_TRUE(throws<ShapeError>([&] { plan_of({0, 1}, {0}); }, {"2 triplets", "j has 1"}));
  EXPECT_TRUE(throws<StructureError>(
      [&] {
        plan_of({1, 2}, {1, 3});
      },
      {"triplet 1 is at (2, 3)", "subtract 1"}));
  EXPECT_TRUE(throws<ShapeError>(
      [&] { AssemblyPlan(exec, -1, 3, this->view_of(Ints()), this->view_of(Ints())); },
      {"-1 x 3"}));

  const auto plan = plan_of({1, 0, 1}, {2, 0, 2});
  EXPECT_TRUE(throws<ShapeError>(
      [&] {
        plan.assemble(exec, this->vector({1, 2}));
      },
      {"values has 2"}));
  const auto values = this->vector({1, 2, 4});
  const auto A = plan.assemble(exec, values);
  EXPECT_TRUE(to_host(exec, A) == (HostMatrix{2, 3, {0, 1, 2}, {0, 2}, {false, {2, 5}}}));
  const CsrMatrix aliased(3, A.row_offsets(), A.columns(),
                          Kokkos::subview(values, Kokkos::make_pair(0, 2)));
  EXPECT_THROW(plan.assemble(exec, values, aliased), AliasError);
  const CsrMatrix other(3, A.row_offsets(), this->view_of(Ints{0, 1}), A.values());
  EXPECT_TRUE(throws<StructureError>([&] { plan.assemble(exec, values, other), plan.check(exec); },
                                     {"the result's pattern"}));
}

TYPED_TEST(SetupPlans, EachCallNamesTheMatrixThatIsMalformedOrChanged) {
  const auto& exec = this->instance;
  const auto matrix = [&](const Ints& columns) {
    return CsrMatrix(2, this->view_of(Ints{0, 2, 3}), this->view_of(columns),
                     this->vector({1, 2, 3}));
  };
  const auto good = matrix({0, 1, 1});
  const auto other = matrix({0, 1, 0});
  const auto bad = matrix({0, 1, 2});
  EXPECT_TRUE(throws<StructureError>([&] { add(exec, 1, good, 1, bad); }, {"in B, row 1"}));
  EXPECT_TRUE(throws<StructureError>([&] { AddPlan(exec, bad, good); }, {"in A, row 1"}));
  EXPECT_TRUE(throws<StructureError>([&] { GalerkinPlan(exec, good, bad); }, {"in P, row 1"}));
  EXPECT_THROW(diagonal(exec, bad), StructureError);
  EXPECT_THROW(filter(exec, bad), StructureError);
  EXPECT_THROW(scale(exec, std::nullopt, bad, this->vector({1, 2})), StructureError);

  const AddPlan sum(exec, good, good);
  EXPECT_TRUE(throws<StructureError>([&] { sum.add(exec, 1, good, 1, other), sum.check(exec); },
                                     {"B has another pattern"}));
  EXPECT_THROW(sum.validate(exec, other, good), StructureError);
  const GalerkinPlan adjoint(exec, good, good);
  EXPECT_TRUE(
      throws<StructureError>([&] { adjoint.multiply(exec, good, other), adjoint.check(exec); },
                             {"P has another pattern"}));
  const GalerkinPlan given(exec, good, good, good);
  EXPECT_TRUE(
      throws<StructureError>([&] { given.multiply(exec, other, good, good), given.check(exec); },
                             {"R has another pattern"}));
  EXPECT_TRUE(throws<StructureError>(
      [&] { given.multiply(exec, good, good, good, other), given.check(exec); },
      {"the result's pattern"}));
  EXPECT_EQ(this->elements(given.multiply(exec, good, good, good).values()), (Doubles{1, 26, 27}));
}

TYPED_TEST(SetupPlans, RefusesShapesAndOptionsThatDoNotFit) {
  const auto& exec = this->instance;
  const auto A = this->small_matrix();
  const auto T = transpose(exec, A);
  const auto three = this->vector({1, 2, 3});
  EXPECT_TRUE(throws<ShapeError>([&] { add(exec, 1, A, 1, T); }, {"A is 2 x 3 and B is 3 x 2"}));
  EXPECT_TRUE(throws<ShapeError>([&] { GalerkinPlan(exec, A, T); },
                                 {"a row and a column for each row of P"}));
  EXPECT_TRUE(
      throws<ShapeError>([&] { GalerkinPlan(exec, A, A, T); }, {"R is 2 x 3 and A is 2 x 3"}));
  EXPECT_TRUE(throws<ShapeError>([&] { diagonal(exec, A, three); }, {"has 3 elements"}));
  EXPECT_TRUE(throws<ShapeError>([&] { scale(exec, three, A, three); }, {"left has 3", "2 rows"}));
  EXPECT_THROW(scale(exec, std::nullopt, A, Kokkos::subview(A.values(), Kokkos::make_pair(0, 3))),
               AliasError);
  EXPECT_THROW(filter(exec, A, {.threshold = -1}), ArgumentError);
  EXPECT_THROW(filter(exec, A, {.relative = true}), ArgumentError);
  EXPECT_THROW(filter(exec, A, {.threshold = 1, .relative = true}), ShapeError);
  EXPECT_TRUE(throws<ShapeError>([&] { BsrMatrix(2, 3, A.row_offsets(), A.columns(), A.values()); },
                                 {"blocks of 2 x 2"}));
  EXPECT_THROW(BsrMatrix(0, 3, A.row_offsets(), A.columns(), A.values()), ShapeError);
}

TYPED_TEST(SetupPlans, ABlockMatrixGoesIntoAProductPlanWhichWatchesItsValues) {
  const auto& exec = this->instance;
  // [0 0 1 2]
  // [0 0 3 4]
  const auto blocks = [&](const Ints& columns, const Doubles& values) {
    return BsrMatrix(2, 2, this->view_of(Ints{0, 1}), this->view_of(columns), this->vector(values));
  };
  const auto A = blocks({1}, {1, 2, 3, 4});
  const auto x = this->vector({7, 7, 1, 10});
  const auto y = this->vector({0, 0});
  SpmvPlan plan(exec, A);
  plan.apply(exec, 1, x, 0, y);
  EXPECT_EQ(this->elements(y), (Doubles{21, 43}));

  Kokkos::deep_copy(exec, A.values(), 2.0);
  EXPECT_THROW(plan.check(exec), StateError);
  plan.update_values(exec, A);
  plan.apply(exec, 1, x, 0, y);
  EXPECT_EQ(this->elements(y), (Doubles{22, 22}));
  EXPECT_THROW((plan.update_values(exec, blocks({0}, {1, 2, 3, 4})), plan.check(exec)),
               StructureError);
  EXPECT_TRUE(throws<StructureError>(
      [&] {
        SpmvPlan(exec, blocks({2}, {1, 2, 3, 4}));
      },
      {"pattern of blocks", "column 2"}));
  EXPECT_TRUE(throws<ShapeError>([&] { SpmvPlan(exec, to_csr(exec, A)).update_values(exec, A); },
                                 {"blocks of 1 x 1", "blocks of 2 x 2"}));
  SpmvPlan(exec, A).validate(exec, A);
  EXPECT_THROW(SpmvPlan(exec, A).validate(exec, blocks({0}, {1, 2, 3, 4})), StructureError);
  // Past as many values as there are blocks.
  EXPECT_THROW(SpmvPlan(exec, A).apply(exec, 1, x, 0, Kokkos::subview(A.values(), std::pair(2, 4))),
               AliasError);
}

TYPED_TEST(SetupPlans, APlanOfABlockMatrixHoldsOnlyWhatItReports) {
  const auto& exec = this->instance;
  const HostMatrix host = generate_matrix("grid3d27:8");
  const auto pattern = to_device<double>(exec, host);
  const BsrMatrix A(3, host.cols, pattern.row_offsets(), pattern.columns(),
                    this->vector(reference::random_values(9 * host.nnz(), false, 1).parts));
  const auto value_bytes = A.values().size() * sizeof(double);
  double last = 1;
  const auto bytes_held = [&](const SpmvOptions& options) {
    const ToolEvents events;
    SpmvPlan plan(exec, A, options);
    const std::size_t allocations = events.allocations.size();
    plan.update_values(exec, A);
    EXPECT_EQ(events.allocations.size(), allocations);
    EXPECT_EQ(plan.report().bytes_held, events.live_bytes);
    // The last value lies far past the last column.
    Kokkos::deep_copy(exec, Kokkos::subview(A.values(), A.values().size() - 1), ++last);
    EXPECT_THROW(plan.check(exec), StateError);
    return events.live_bytes;
  };
  EXPECT_EQ(bytes_held({SpmvAlgorithm::csr_vector}), 0);
  EXPECT_LT(bytes_held({SpmvAlgorithm::sliced_ell}), value_bytes * 3 / 2);
  EXPECT_GT(bytes_held({SpmvAlgorithm::merge_path}), value_bytes * 3 / 2);
  EXPECT_EQ(bytes_held({.memory_limit = 0}), 0);
  EXPECT_THROW(
      SpmvPlan(exec, A, {.algorithm = SpmvAlgorithm::merge_path, .memory_limit = value_bytes}),
      OutOfMemoryError);
}

TYPED_TEST(SetupPlans, RefreshesNeitherAllocateNorWait) {
  const auto& exec = this->instance;
  const auto A = to_device<double>(exec, generate_matrix("grid2d5:30"));
  const AssemblyPlan assembly(exec, A.rows(), A.cols(), A.columns(), A.columns());
  const auto D = assembly.assemble(exec, A.values());
  const AddPlan sum(exec, A, D);
  const auto S = sum.add(exec, 1, A, 1, D);
  const GalerkinPlan galerkin(exec, S, A);
  const auto coarse = galerkin.multiply(exec, S, A);

  const ToolEvents events;
  assembly.assemble(exec, A.values(), D);
  sum.add(exec, 2, A, 1, D, S);
  galerkin.multiply(exec, S, A, coarse);
  galerkin.fill(exec, S, A, coarse);
  EXPECT_FALSE(events.kernels.empty());
  EXPECT_TRUE(events.allocations.empty());
  EXPECT_TRUE(detail::is_host<TypeParam> || events.fences.empty());
}

TYPED_TEST(SetupPlans, AProductIsRecordedWithinItsLimitInAsFewBytesAsItsRowsNeed) {
  const auto& exec = this->instance;
  const auto bytes_a_product = [&](const char* recipe, const SpgemmOptions& options) {
    const auto A = to_device<double>(exec, generate_matrix(recipe));
    for (const Feature& feature : SpgemmPlan(exec, A, A, options).report().features) {
      if (feature.name == "recorded_bytes_a_product") return feature.value;
    }
    return 0.0;
  };
  EXPECT_EQ(bytes_a_product("grid3d7:8", {}), 1);
  EXPECT_EQ(bytes_a_product("fem3dof:6", {}), 2);
  EXPECT_EQ(bytes_a_product("grid3d7:8", {.recording_limit = 10'000}), 0);
  EXPECT_EQ(bytes_a_product("grid3d7:8", {.algorithm = SpgemmAlgorithm::reg_hash}), 0);
}

}  // namespace
}  // namespace quintet::test

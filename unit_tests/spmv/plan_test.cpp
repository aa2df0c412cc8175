// The plan as its users meet it: operands of every kind, ownership, errors and reports.
#include <algorithm>
#include <cmath>
#include <limits>
#include <sstream>

#include "reference/inputs.hpp"
#include "reference/spmv.hpp"
#include "support/errors.hpp"
#include "support/matrices.hpp"
#include "support/profiles.hpp"
#include "support/spaces.hpp"

namespace quintet::test {
namespace {

QUINTET_SPACE_SUITE(SpmvPlans);

TYPED_TEST(SpmvPlans, MultipliesBothWays) {
  const auto& exec = this->instance;
  const auto x = this->vector({1, 10, 100});
  const auto y = this->vector({1, -1});
  SpmvPlan product(exec, this->small_matrix(), {.expected_calls = 500});
  product.apply(exec, 2, x, 3, y);
  EXPECT_EQ(this->elements(y), (Doubles{405, 857}));
  product.prepare(exec, Op::transpose);
  product.apply(exec, Op::transpose, 1, y, 0, x);
  EXPECT_EQ(this->elements(x), (Doubles{405, 2571, 4238}));
}

TYPED_TEST(SpmvPlans, TakesEveryLayoutAndInterleavedVectors) {
  const auto& exec = this->instance;
  using Memory = typename TypeParam::memory_space;
  const auto A = this->small_matrix();
  const auto left = to_device<double>(exec, HostArray{3, 2, {false, {1, 10, 100, 2, 20, 200}}});
  const Kokkos::View<double**, Kokkos::LayoutRight, Memory> right("right", 2, 2);
  spmv(exec, 1, A, left, 0, right);
  EXPECT_EQ(this->elements(right), (Doubles{201, 430, 402, 860}));

  const Kokkos::View<double* [2], Kokkos::LayoutRight, Memory> both("both", 3);
  Kokkos::deep_copy(exec, both, 1.0);
  spmv(exec, 1, A, Kokkos::subview(both, Kokkos::ALL, 0), 0,
       Kokkos::subview(both, std::pair(0, 2), 1));
  EXPECT_EQ(this->elements(both), (Doubles{1, 1, 1, 3, 7, 1}));
}

TYPED_TEST(SpmvPlans, TakesConstUnsignedAndUnmanagedArrays) {
  const auto& exec = this->instance;
  using Memory = typename TypeParam::memory_space;
  const auto A = this->small_matrix();
  const auto offsets = this->template view_of<unsigned>({0, 2, 4});
  const CsrMatrix<const double, Memory, const int, const unsigned> frozen(3, offsets, A.columns(),
                                                                          A.values());
  const auto owner = this->vector({1, 10, 100});
  const Kokkos::View<const double*, Memory, Kokkos::MemoryTraits<Kokkos::Unmanaged>> x = owner;
  const auto y = this->vector({0, 0});
  SpmvPlan(exec, frozen).apply(exec, 1, x, 0, y);
  EXPECT_EQ(this->elements(y), (Doubles{201, 430}));
}

TYPED_TEST(SpmvPlans, WritesYWhenEveryRowIsEmptyAndTheArraysAreNull) {
  const auto& exec = this->instance;
  const auto offsets = this->template view_of<int>({0, 0, 0});
  const auto A = wrap_csr(exec, 2, 3, 0, offsets.data(), static_cast<const int*>(nullptr),
                          static_cast<const double*>(nullptr));
  const auto x = this->vector({1, 2, 3});
  const auto y = this->vector({1, 2});
  SpmvPlan(exec, A).apply(exec, 1, x, 2, y);
  EXPECT_EQ(this->elements(y), (Doubles{2, 4}));
  spmv(exec, 1, A, x, 0, y);
  EXPECT_EQ(this->elements(y), (Doubles{0, 0}));
}

TYPED_TEST(SpmvPlans, KeepsTheMatrixAliveWhicheverFormatAndReleasesItOnUpdate) {
  const auto& exec = this->instance;
  for (const SpmvAlgorithm algorithm : spmv_algorithms) {
    const auto values = this->vector({1, 2, 3, 4});
    SpmvPlan plan(
        exec,
        CsrMatrix(3, this->small_matrix().row_offsets(), this->small_matrix().columns(), values),
        {algorithm});
    EXPECT_EQ(values.use_count(), 2);
    const auto x = this->vector({0, 0, 0});
    plan.apply(exec, Op::transpose, 1, this->vector({1, 10}), 0, x);
    EXPECT_EQ(this->elements(x), (Doubles{1, 30, 42}));
    plan.update_values(exec, this->small_matrix());
    EXPECT_EQ(values.use_count(), 1);
  }
}

TYPED_TEST(SpmvPlans, MovesAndRefusesToRunWhenEmpty) {
  const auto& exec = this->instance;
  const auto x = this->vector({1, 10, 100});
  const auto y = this->vector({0, 0});
  std::vector<SpmvPlan<TypeParam, double>> levels(1);
  EXPECT_TRUE(throws<StateError>([&] { levels[0].apply(exec, 1, x, 0, y); }, {"empty"}));
  levels[0] = SpmvPlan(exec, this->small_matrix(), {SpmvAlgorithm::hyb});
  levels.resize(20);
  levels[0].apply(exec, 1, x, 0, y);
  EXPECT_EQ(this->elements(y), (Doubles{201, 430}));
}

TYPED_TEST(SpmvPlans, RefusesToRunAfterAFailedUpdateUntilOneSucceeds) {
  const auto& exec = this->instance;
  const auto x = this->vector({1, 10, 100});
  const auto y = this->vector({0, 0});
  SpmvPlan plan(exec, this->small_matrix());
  const auto other = to_device<double>(exec, generate_matrix("grid2d5:2"));
  EXPECT_TRUE(throws<ShapeError>([&] { plan.update_values(exec, other); }, {"2 x 3", "4 x 4"}));
  EXPECT_TRUE(throws<StateError>([&] { plan.apply(exec, 1, x, 0, y); }, {"update_values"}));
  plan.update_values(exec, this->small_matrix());
  plan.apply(exec, 1, x, 0, y);
  EXPECT_EQ(this->elements(y), (Doubles{201, 430}));
}

TYPED_TEST(SpmvPlans, ChecksStructureWhenBuiltAndThePatternOnRequest) {
  const auto& exec = this->instance;
  const auto A = this->small_matrix();
  const auto with_columns = [&](const std::vector<int>& columns) {
    return CsrMatrix(3, A.row_offsets(), this->view_of(columns), A.values());
  };
  const auto plan_bad = [&] { return SpmvPlan(exec, with_columns({0, 2, 1, 3})); };
  EXPECT_TRUE(throws<StructureError>(plan_bad, {"row 1", "column 3"}));
  const SpmvPlan plan(exec, A);
  EXPECT_NO_THROW(plan.validate(exec, with_columns({0, 2, 1, 2})));
  EXPECT_TRUE(throws<StructureError>(
      [&] {
        plan.validate(exec, with_columns({2, 0, 1, 2}));
      },
      {"another pattern"}));
}

TYPED_TEST(SpmvPlans, ChecksShapesAndAliasingOnEveryCall) {
  const auto& exec = this->instance;
  const auto A = this->small_matrix();
  const SpmvPlan plan(exec, A);
  const auto x = this->vector({1, 2, 3});
  const auto y = this->vector({5, 6});
  const typename TestFixture::template View<double**> two_y("two_y", 2, 2);
  const auto inside = [](const auto& view) { return Kokkos::subview(view, std::pair(1, 3)); };
  EXPECT_TRUE(throws<ShapeError>([&] { plan.apply(exec, 1, y, 0, x); }, {"x of 3", "x has 2"}));
  EXPECT_TRUE(throws<ShapeError>([&] { spmv(exec, Op::transpose, 1, A, x, 0, y); }, {"x of 2"}));
  EXPECT_TRUE(throws<ShapeError>([&] { plan.apply(exec, 1, x, 0, two_y); }, {"y holds 2"}));
  EXPECT_TRUE(throws<AliasError>([&] { plan.apply(exec, 1, x, 0, inside(x)); }, {"share memory"}));
  EXPECT_TRUE(throws<AliasError>([&] { spmv(exec, 1, A, x, 0, inside(A.values())); }, {"matrix"}));
  EXPECT_EQ(this->elements(y), (Doubles{5, 6}));
}

TYPED_TEST(SpmvPlans, RefusesBadOptions) {
  const auto refuses = [&](const SpmvOptions& options, const char* phrase) {
    const auto build = [&] { return SpmvPlan(this->instance, this->small_matrix(), options); };
    return throws<ArgumentError>(build, {phrase});
  };
  EXPECT_TRUE(refuses({.expected_calls = 0}, "expected_calls is 0"));
  EXPECT_TRUE(refuses({.lanes_per_row = 3}, "lanes_per_row is 3"));
  EXPECT_TRUE(refuses({.lanes_per_row = 64}, "lanes_per_row is 64"));
  EXPECT_TRUE(refuses({.sort_window = -1}, "sort_window is -1"));
  EXPECT_TRUE(refuses({.block_threads = 64}, "block_threads is 64"));
  EXPECT_TRUE(refuses({.panels = 1}, "panels is 1"));
  EXPECT_TRUE(refuses({.storage = static_cast<Storage>(9)}, "Storage"));
  EXPECT_TRUE(refuses({.profile = DeviceProfile{}}, "bytes_per_second"));
  if (!detail::Device<TypeParam>::has_tuned_kernels(detail::Family::spmv)) {
    EXPECT_TRUE(refuses({.backend = Backend::tuned}, "no tuned kernels"));
  }
}

TYPED_TEST(SpmvPlans, ReportsWhatRuns) {
  const auto& exec = this->instance;
  const auto A = to_device<double>(exec, generate_matrix("grid2d5:20"));
  for (const SpmvAlgorithm algorithm : spmv_algorithms) {
    const Report report = SpmvPlan(exec, A, {algorithm, Backend::generic}).report();
    EXPECT_EQ(report.algorithm, to_string(algorithm));
    EXPECT_EQ(report.backend, Backend::generic);
    if (algorithm == SpmvAlgorithm::partitioned) continue;
    EXPECT_EQ(report.bytes_held == 0, algorithm == SpmvAlgorithm::csr_vector);
  }

  DeviceProfile profile = device_profile(exec);
  profile.source = "mine";
  SpmvPlan plan(exec, A, {.profile = profile});
  const Report report = plan.report();
  EXPECT_EQ(report.backend, backends_of<TypeParam>().front());
  ASSERT_GE(report.ranking.size(), 6U);
  EXPECT_TRUE(report.ranking.front().candidate.starts_with(report.algorithm));
  EXPECT_GT(report.predicted_seconds, 0);
  EXPECT_GT(report.plan_seconds, 0);
  const double saving = report.unplanned_seconds - report.predicted_seconds;
  EXPECT_EQ(report.calls_to_repay.value_or(0),
            saving > 0 ? std::ceil(report.plan_seconds / saving) : 0);
  std::ostringstream text;
  text << report;
  EXPECT_NE(text.str().find("mine"), std::string::npos);
  EXPECT_NE(text.str().find("entries 1920"), std::string::npos);

  EXPECT_TRUE(throws<StateError>([&] { plan.report(Op::transpose); }, {"not been prepared"}));
  plan.prepare(exec, Op::transpose);
  const std::size_t with_transpose = plan.report().bytes_held;
  EXPECT_GT(with_transpose, report.bytes_held);
  plan.prepare(exec, Op::conjugate_transpose);
  EXPECT_EQ(plan.report(Op::conjugate_transpose).bytes_held, with_transpose);
}

TYPED_TEST(SpmvPlans, GivesEachSliceTheSmallestColumnCodeThatFits) {
  const auto layout = [&](const HostMatrix& A, int window) {
    return SpmvPlan(this->instance, to_device<double>(this->instance, A),
                    {.algorithm = SpmvAlgorithm::sliced_ell, .sort_window = window})
        .report()
        .layout;
  };
  const auto has = [&](const HostMatrix& A, const char* phrase) {
    return layout(A, 1).find(phrase) != std::string::npos;
  };
  const auto five = [](std::int64_t /*row*/) { return 5; };
  EXPECT_TRUE(has(generate_matrix("grid2d5:32"), "32 shared, 0 blocks, 0 narrow, 0 wide"));
  EXPECT_TRUE(has(with_blocks(generate_matrix("grid2d5:32"), 3), "96 shared, 0 blocks, 0 narrow"));
  EXPECT_TRUE(has(with_blocks(scattered_matrix(64, 64, five), 3), "0 shared, 6 blocks, 0 narrow"));
  EXPECT_TRUE(has(scattered_matrix(64, 30'000, five), "0 shared, 0 blocks, 2 narrow, 0 wide"));
  EXPECT_TRUE(has(scattered_matrix(64, 900'000, five), "0 shared, 0 blocks, 0 narrow, 2 wide"));
  const auto drifting = [](std::int64_t row) { return Columns{row, row + 500 + row / 5}; };
  EXPECT_TRUE(has(matrix_by_rows(64, 600, drifting), "0 narrow, 0 wide, 2 near"));
  EXPECT_TRUE(layout(generate_matrix("fem3dof:3"), 100).starts_with("sorted in windows of 192"));
}

TYPED_TEST(SpmvPlans, GivesTheValuesTheSmallestCodeThatFits) {
  const HostMatrix symmetric = generate_matrix("grid2d5:50");
  const auto has = [&](const HostMatrix& A, const char* phrase, Storage storage = Storage::exact) {
    const SpmvOptions options = {
        .algorithm = SpmvAlgorithm::sliced_ell, .profile = h100(), .storage = storage};
    const SpmvPlan plan(this->instance, to_device<double>(this->instance, A), options);
    return plan.report().layout.find(phrase) != std::string::npos;
  };
  const auto with_distinct = [&](std::size_t count, double unit) {
    HostMatrix A = symmetric;
    for (std::size_t k = 0; k < A.values.parts.size(); ++k) {
      A.values.parts[k] = unit * static_cast<double>(1 + k % count);
    }
    return A;
  };
  EXPECT_TRUE(has(with_distinct(1, 0.1), "constant"));
  EXPECT_TRUE(has(with_distinct(256, 0.1), "dictionary"));
  EXPECT_TRUE(has(with_distinct(257, 0.5), "single, with mirrors in 0 slices"));
  EXPECT_TRUE(has(with_distinct(257, 0.1), "full, with mirrors in 0 slices"));
  EXPECT_TRUE(has(symmetric, "full, with mirrors in 79 slices"));
  EXPECT_TRUE(has(generate_matrix("fem3dof:8"), "full, with mirrors in 48 slices"));
  EXPECT_TRUE(has(symmetric, "single, with mirrors in 79 slices", Storage::float32));
}

TYPED_TEST(SpmvPlans, FollowsItsValuesFromAnyCodeToAnyOther) {
  const auto& exec = this->instance;
  const HostMatrix symmetric = generate_matrix("grid2d5:20");
  std::vector kinds = {symmetric, with_new_values(symmetric, false, 1), symmetric, symmetric};
  kinds.push_back(reference::rounded_to_float(symmetric));
  kinds[2].values.parts.assign(symmetric.nnz(), 0.1);
  for (double& value : kinds[3].values.parts) value = std::round(value * 9) / 9;
  const HostArray host_x = reference::random_array(symmetric.rows, 1, false, 1);
  const auto x = to_device<double>(exec, host_x);
  const auto y = to_device<double>(exec, host_x);
  for (const Backend backend : backends_of<TypeParam>()) {
    for (const HostMatrix& before : kinds) {
      for (const HostMatrix& after : kinds) {
        SpmvPlan plan(
            exec, to_device<double>(exec, before),
            {.algorithm = SpmvAlgorithm::sliced_ell, .backend = backend, .profile = h100()});
        plan.update_values(exec, to_device<double>(exec, after));
        plan.apply(exec, 1, x, 0, y);
        EXPECT_EQ(reference::spmv(Op::none, 1, after, host_x).first_difference(to_host(exec, y)),
                  "");
      }
    }
  }
}

TYPED_TEST(SpmvPlans, ChecksTheOperandsOfFusedSteps) {
  const auto& exec = this->instance;
  using Number = typename TestFixture::template View<double>;
  const SpmvPlan wide(exec, this->small_matrix());
  const SpmvPlan plan(exec, to_device<double>(exec, generate_matrix("grid2d5:2")));
  const auto ones = [&](std::size_t size = 4) { return this->vector(Doubles(size, 1)); };
  const auto x = ones();
  const auto y = ones();
  const typename TestFixture::template View<double**> two("two", 4, 2);
  const typename TestFixture::template View<double**> other_two("other_two", 4, 2);
  const Number dot("dot");
  EXPECT_TRUE(throws<ShapeError>([&] { wide.apply_dot(exec, ones(3), ones(2), dot); }, {"square"}));
  EXPECT_TRUE(throws<ShapeError>([&] { wide.relax(exec, ones(2), ones(2), ones(3), ones(2)); },
                                 {"square"}));
  EXPECT_TRUE(throws<ShapeError>([&] { plan.residual(exec, ones(3), x, y); }, {"b has 3"}));
  EXPECT_TRUE(throws<ShapeError>([&] { plan.residual(exec, two, x, y); }, {"b holds 2"}));
  EXPECT_TRUE(throws<ShapeError>([&] { plan.relax(exec, x, ones(5), x, y); }, {"scale", "5 x 1"}));
  EXPECT_TRUE(
      throws<ShapeError>([&] { plan.apply_dot(exec, two, other_two, dot); }, {"one vector"}));
  EXPECT_TRUE(throws<ArgumentError>([&] { plan.apply_dot(exec, x, y, Number()); }, {"dot"}));
  EXPECT_TRUE(throws<AliasError>([&] { plan.apply_dot(exec, x, y, Number(y.data())); }, {"dot"}));
  EXPECT_TRUE(throws<AliasError>([&] { plan.residual(exec, y, x, x); }, {"x at", "r at"}));
  EXPECT_TRUE(throws<AliasError>([&] { plan.relax(exec, x, x, y, y); }, {"x at", "next at"}));
  EXPECT_TRUE(throws<AliasError>([&] { plan.relax(exec, y, x, x, y); }, {"b at", "next at"}));
  EXPECT_TRUE(throws<AliasError>([&] { plan.relax(exec, x, y, x, y); }, {"scale at"}));
  EXPECT_EQ(this->elements(y), Doubles(4, 1));
}

TYPED_TEST(SpmvPlans, AOneShotBlockProductRefusesBadStructureWithinBounds) {
  const auto& exec = this->instance;
  using Memory = typename TypeParam::memory_space;
  const HostMatrix host = generate_matrix("mixed:6");
  const auto refuses = [&]<class Layout>(const Layout& /*tag*/, const auto& A, const char* phrase) {
    const Kokkos::View<double**, Layout, Memory> x("x", host.cols, 8);
    const Kokkos::View<double**, Layout, Memory> y("y", host.rows, 8);
    const bool has_thrown = throws<StructureError>([&] { spmv(exec, 1, A, x, 0, y); }, {phrase});
    const auto is_nan = [](double v) { return std::isnan(v); };
    return has_thrown &&
           (detail::is_host<TypeParam> || std::ranges::any_of(this->elements(y), is_nan));
  };
  for (const int bad : {-1, std::numeric_limits<int>::max()}) {
    for (const bool is_column : {false, true}) {
      std::vector<int> offsets(host.row_offsets.begin(), host.row_offsets.end());
      std::vector<int> columns(host.columns.begin(), host.columns.end());
      (is_column ? columns.back() : offsets[100]) = bad;
      const CsrMatrix A(host.cols, this->view_of(offsets), this->view_of(columns),
                        this->vector(host.values.parts));
      EXPECT_TRUE(refuses(Kokkos::LayoutLeft(), A, is_column ? "column" : "row offsets"));
      EXPECT_TRUE(refuses(Kokkos::LayoutRight(), A, is_column ? "column" : "row offsets"));
    }
  }
}

TYPED_TEST(SpmvPlans, BoundsPaddingBySortingSlicesAndBandingEll) {
  const auto bytes = [&](const HostMatrix& A, const SpmvOptions& options) {
    return SpmvPlan(this->instance, to_device<double>(this->instance, A), options)
        .report()
        .bytes_held;
  };
  const auto alternating =
      scattered_matrix(512, 512, [](std::int64_t row) { return row % 8 == 0 ? 40 : 1; });
  EXPECT_LT(4 * bytes(alternating, {.algorithm = SpmvAlgorithm::sliced_ell, .sort_window = 512}),
            bytes(alternating, {.algorithm = SpmvAlgorithm::sliced_ell, .sort_window = 1}));
  // One width for all of these rows would take 4.8 GB.
  const auto arrow =
      scattered_matrix(20'000, 20'000, [](std::int64_t row) { return row == 0 ? 20'000 : 1; });
  EXPECT_LT(bytes(arrow, {SpmvAlgorithm::ell}), 40'000'000U);
}

TYPED_TEST(SpmvPlans, FindsTheLargestDenseBlocks) {
  const auto block_of = [&](const HostMatrix& A) {
    const SpmvPlan plan(this->instance, to_device<double>(this->instance, A),
                        {SpmvAlgorithm::sliced_ell});
    const std::vector<Feature> features = plan.report().features;
    return std::find_if(features.begin(), features.end(),
                        [](const Feature& one) { return one.name == "dense_block"; })
        ->value;
  };
  const HostMatrix pattern = generate_matrix("rmat:6:3");
  for (int block = 1; block <= 8; ++block) EXPECT_EQ(block_of(with_blocks(pattern, block)), block);
  EXPECT_EQ(block_of(with_blocks(pattern, 9)), 3);
  HostMatrix spoilt = with_blocks(pattern, 4);
  spoilt.columns.back() = 0;
  EXPECT_EQ(block_of(spoilt), 1);
}

}  // namespace
}  // namespace quintet::test

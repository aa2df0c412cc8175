// A plan's life, its errors, and what a profiler sees of it.
#include <algorithm>

#include "reference/inputs.hpp"
#include "spmspv/targets.hpp"
#include "support/errors.hpp"
#include "support/own_instance.hpp"
#include "support/spaces.hpp"
#include "support/tool_events.hpp"

namespace quintet::test {
namespace {

HostSparseVector entries(std::int64_t length, const std::vector<std::int64_t>& indices,
                         const Doubles& values) {
  return {length, indices, {false, values}};
}

template <class Exec>
class SpmspvPlans : public OnSpace<Exec> {
 public:
  using Vector = SparseVector<double, typename Exec::memory_space>;

  Vector sparse(const HostSparseVector& x) const { return to_device<double>(this->instance, x); }

  Vector random(std::int64_t length, std::int64_t size) const {
    return sparse(reference::random_sparse_vector(length, size, false, 1));
  }

  std::vector<SpmspvOptions> configurations = sparse_configurations(backends_of<Exec>());
};
TYPED_TEST_SUITE(SpmspvPlans, Spaces, SpaceName);

TYPED_TEST(SpmspvPlans, AnOutputIsTheNextInput) {
  const auto& exec = this->instance;
  for (const SpmspvOptions& options : this->configurations) {
    const SpmspvPlan plan(exec, this->small_matrix(), options);
    typename TestFixture::Vector y(exec, 2);
    typename TestFixture::Vector z(exec, 3);
    plan.apply(exec, this->sparse(entries(3, {1}, {2})), y);
    plan.apply(exec, Op::transpose, y, z);
    EXPECT_EQ(to_host(exec, z), entries(3, {1, 2}, {18, 24}));
    plan.apply(exec, z, y, Mask(this->template view_of<char>({0, 1})).complement());
    EXPECT_EQ(to_host(exec, y), entries(2, {0}, {48}));
  }
}

TYPED_TEST(SpmspvPlans, TakesViewsOfConstAndAStridedMask) {
  const auto& exec = this->instance;
  using Space = typename TypeParam::memory_space;
  const Kokkos::View<const unsigned*, Space> indices = this->template view_of<unsigned>({2});
  const Kokkos::View<const double*, Space> values = this->vector({10});
  const auto flags = this->template view_of<std::int64_t>({0, 1, 1, 0});
  const Kokkos::View<std::int64_t*, Kokkos::LayoutStride, Space> even(flags.data(),
                                                                      Kokkos::LayoutStride(2, 2));
  typename TestFixture::Vector y(exec, 2);
  spmspv(exec, this->small_matrix(), SparseVector(3, indices, values), y, Mask(even));
  EXPECT_EQ(to_host(exec, y), entries(2, {1}, {40}));
}

TYPED_TEST(SpmspvPlans, ARefusedProductLeavesYAndThePlanAsTheyWere) {
  const auto& exec = this->instance;
  const SparseVector outside(3, this->template view_of<int>({0, 3}), this->vector({1, 1}));
  for (const SpmspvOptions& options : this->configurations) {
    const SpmspvPlan plan(exec, this->small_matrix(), options);
    auto y = this->sparse(entries(2, {1}, {9}));
    EXPECT_TRUE(throws<ShapeError>([&] { plan.apply(exec, this->sparse(entries(3, {2}, {1})), y); },
                                   {"2 entries", "capacity of 1"}));
    EXPECT_TRUE(
        throws<StructureError>([&] { plan.apply(exec, outside, y); }, {"entry 1", "index 3"}));
    EXPECT_EQ(to_host(exec, y), entries(2, {1}, {9}));
    plan.apply(exec, this->sparse(entries(3, {0}, {5})), y);
    EXPECT_EQ(to_host(exec, y), entries(2, {0}, {5}));
    // A pull of a full x could write a y with room for every row at once.
    y = this->sparse(entries(2, {0, 1}, {8, 9}));
    const SparseVector full(3, this->template view_of<int>({0, 1, 3}), this->vector({1, 1, 1}));
    EXPECT_THROW(plan.apply(exec, full, y), StructureError);
    EXPECT_EQ(to_host(exec, y), entries(2, {0, 1}, {8, 9}));
  }
}

TYPED_TEST(SpmspvPlans, BadOperandsAndOptionsNameTheirCause) {
  const auto& exec = this->instance;
  const auto A = this->small_matrix();
  const SpmspvPlan plan(exec, A);
  const auto x = this->sparse(entries(3, {0, 1}, {1, 1}));
  typename TestFixture::Vector y(exec, 2);
  EXPECT_TRUE(throws<ShapeError>([&] { plan.apply(exec, Op::transpose, x, y); },
                                 {"3 x 2", "x has a length of 3"}));
  const Mask long_mask(this->template view_of<int>({1, 1, 1}));
  EXPECT_TRUE(throws<ShapeError>([&] { plan.apply(exec, x, y, long_mask); }, {"mask has 3"}));
  EXPECT_TRUE(throws<AliasError>([&] { plan.apply(exec, x, y, Mask(y.indices())); }, {"the mask"}));
  SparseVector over_x(2, y.indices(), x.values());
  EXPECT_TRUE(throws<AliasError>([&] { spmspv(exec, A, x, over_x); }, {"x's values"}));
  SparseVector over_A(2, this->template view_of<int>({0, 0, 0, 0}), A.values());
  EXPECT_TRUE(throws<AliasError>([&] { plan.apply(exec, x, over_A); }, {"matrix"}));
  EXPECT_TRUE(throws<ArgumentError>([&] { spmspv(exec, A, x, y, {.tile_width = 8}); },
                                    {"tile_width is 8"}));
  EXPECT_TRUE(
      throws<StateError>([&] { SpmspvPlan<TypeParam, double>().apply(exec, x, y); }, {"empty"}));
  EXPECT_TRUE(throws<ShapeError>([&] { y.resize(3); }, {"capacity of 2"}));
  EXPECT_TRUE(
      throws<StructureError>([&] { this->sparse(entries(3, {1LL << 32}, {1})); }, {"4294967296"}));
  EXPECT_THROW(typename TestFixture::Vector(exec, 1LL << 31, 0), OverflowError);
#if QUINTET_ENABLE_COMPLEX_DOUBLE
  const auto Z = to_device<Kokkos::complex<double>>(exec, to_host(exec, A));
  EXPECT_TRUE(throws<ArgumentError>(
      [&] { return SpmspvPlan(exec, Z, {.semiring = Semiring::min_plus}); }, {"real scalars"}));
#endif
}

TYPED_TEST(SpmspvPlans, ChoosesAgainOnEachCall) {
  const auto& exec = this->instance;
  const auto A = to_device<double>(exec, generate_matrix("uniform:17:16"));
  const SpmspvPlan plan(exec, A, {.expected_calls = 1'000'000});
  typename TestFixture::Vector y(exec, A.rows());
  for (int round = 0; round < 2; ++round) {
    plan.apply(exec, this->random(A.cols(), 3), y);
    EXPECT_EQ(plan.report().algorithm, "push");
    plan.apply(exec, this->random(A.cols(), A.cols()), y);
    EXPECT_EQ(plan.report().algorithm, "pull");
  }
}

TYPED_TEST(SpmspvPlans, ATimedChoiceIsRightAndIsRecalledWithNoTiming) {
  const auto& exec = this->instance;
  const HostMatrix host = generate_matrix("grid3d27:7");
  const auto A = to_device<double>(exec, host);
  typename TestFixture::Vector y(exec, A.rows());
  const auto trials_in = [](const auto& action) {
    const ToolEvents events;
    action();
    return std::ranges::count_if(
        events.kernels, [](const auto& one) { return one.label == "quintet::spmspv::trial"; });
  };
  for (const Backend backend : backends_of<TypeParam>()) {
    const SpmspvOptions options = {.backend = backend, .autotune = true, .tuning = Tuning()};
    EXPECT_EQ(trials_in([&] { spmspv(exec, A, this->random(A.cols(), 3), y, options); }), 0);
    SpmspvPlan<TypeParam, double> timed;
    SpmspvPlan<TypeParam, double> recalled;
    EXPECT_GT(trials_in([&] { timed = SpmspvPlan(exec, A, options); }), 0);
    EXPECT_EQ(options.tuning->size(), 1U);
    EXPECT_EQ(trials_in([&] { recalled = SpmspvPlan(exec, A, options); }), 0);
    EXPECT_GT(timed.report().ranking.front().measured_seconds.value_or(0), 0);
    EXPECT_EQ(recalled.report().reason, "saved by an earlier tuning");
    for (const std::int64_t size : {std::int64_t{1}, host.cols / 10, host.cols / 2, host.cols}) {
      const HostSparseVector x = reference::random_sparse_vector(host.cols, size, false, 1);
      const auto expected = reference::spmspv(Op::none, Semiring::plus_times, host, x);
      for (const auto* plan : {&timed, &recalled}) {
        plan->apply(exec, this->sparse(x), y);
        EXPECT_EQ(expected.first_difference(to_host(exec, y)), "");
      }
      EXPECT_EQ(recalled.report().algorithm, timed.report().algorithm);
    }
  }
}

TYPED_TEST(SpmspvPlans, TimesAMatrixWithNoEntries) {
  const auto& exec = this->instance;
  for (const std::int64_t n : {0, 3}) {
    const HostMatrix empty = {n, n, std::vector<std::int64_t>(n + 1), {}, {}};
    const SpmspvPlan plan(exec, to_device<double>(exec, empty), {.autotune = true});
    typename TestFixture::Vector y(exec, n);
    plan.apply(exec, this->random(n, n), y);
    EXPECT_EQ(y.size(), 0);
  }
}

TYPED_TEST(SpmspvPlans, AProductThatIsCutShortLeavesNothingInTheNext) {
  namespace tools = Kokkos::Tools::Experimental;
  const auto& exec = this->instance;
  const auto x = this->sparse(entries(3, {0, 2}, {1, 10}));
  typename TestFixture::Vector y(exec, 2);
  const auto refuse_to_collect = [](const char* label, std::uint32_t /*instance*/,
                                    std::uint64_t* /*id*/) {
    if (std::string_view(label).ends_with("collect")) throw std::bad_alloc();
  };
  for (const Backend backend : backends_of<TypeParam>()) {
    const SpmspvPlan plan(exec, this->small_matrix(),
                          {.algorithm = SpmspvAlgorithm::pull, .backend = backend});
    tools::set_begin_parallel_for_callback(refuse_to_collect);
    tools::set_begin_parallel_scan_callback(refuse_to_collect);
    EXPECT_THROW(plan.apply(exec, x, y), std::bad_alloc);
    tools::set_callbacks({});
    plan.apply(exec, this->sparse(entries(3, {0}, {5})), y);
    EXPECT_TRUE(to_host(exec, y) == entries(2, {0}, {5}));
  }
}

TYPED_TEST(SpmspvPlans, SortsXWithoutTheWorkspaceThatOtherPlansMayShare) {
  const auto& exec = this->instance;
  Workspace shared;
  SpmspvPlan plan(exec, this->small_matrix(), {.workspace = shared});
  shared.release();
  const std::size_t held = plan.report().bytes_held;
  typename TestFixture::Vector y(exec, 2);
  plan.apply(exec, this->sparse(entries(3, {2, 0}, {10, 1})), y);
  EXPECT_EQ(to_host(exec, y).values.parts, (Doubles{21, 40}));
  EXPECT_EQ(shared.bytes(), 0U);
  EXPECT_GT(plan.report().bytes_held, held);
  plan.prepare(exec, Op::transpose);
  EXPECT_EQ(plan.report(Op::transpose).bytes_held, plan.report().bytes_held);
}

TYPED_TEST(SpmspvPlans, StaysOnItsInstanceAndWarmCallsAllocateNothing) {
  const OwnInstance<TypeParam> own;
  const TypeParam& exec = own.exec;
  const auto A = to_device<double>(exec, generate_matrix("grid3d27:7"));
  const auto x = this->random(A.cols(), 30);
  const auto unsorted = this->sparse(entries(A.cols(), {9, 2}, {1, 1}));
  typename TestFixture::Vector y(exec, A.rows());
  for (SpmspvOptions options : this->configurations) {
    const ToolEvents events;
    {
      options.workspace = Workspace();
      const SpmspvPlan plan(exec, A, options);
      std::size_t allocated = 0;
      for (int round = 0; round < 3; ++round) {
        allocated = events.allocations.size();
        spmspv(exec, A, unsorted, y, options);
        plan.apply(exec, Op::transpose, unsorted, y);
        plan.apply(exec, x, y);
      }
      EXPECT_EQ(events.allocations.size(), allocated) << name_of(options);
      if (options.algorithm != SpmspvAlgorithm::automatic) {
        EXPECT_EQ(plan.report().algorithm, to_string(options.algorithm));
      }
      if (options.tile_width > 0) {
        const auto is_tiled = [](const auto& one) { return one.label == "quintet::spmspv::tiles"; };
        EXPECT_TRUE(std::any_of(events.kernels.begin(), events.kernels.end(), is_tiled));
      }
      options.workspace.reset();
    }
    events.expect_tidy("spmspv", Kokkos::Tools::Experimental::device_id(exec));
  }
}

TYPED_TEST(SpmspvPlans, HoldsAtMostThreeTimesTheMatrixBeyondWhatItsRowsTake) {
  constexpr std::int64_t row_bytes = 64;
  for (const char* recipe : {"fem3dof:8", "rmat:12:16", "uniform:12:8"}) {
    const auto A = to_device<double>(this->instance, generate_matrix(recipe));
    const std::int64_t bytes = A.nnz() * std::int64_t{sizeof(double) + sizeof(int)};
    for (SpmspvOptions options : this->configurations) {
      options.deterministic = true;
      EXPECT_LE(SpmspvPlan(this->instance, A, options).report().bytes_held,
                static_cast<std::size_t>(3 * bytes + row_bytes * A.rows()))
          << recipe << ' ' << name_of(options);
    }
  }
}

}  // namespace
}  // namespace quintet::test

// Products that wait for nothing: loops of them, totals, graphs and deferred errors.
#include <numeric>

#include "model/profile.hpp"
#include "reference/inputs.hpp"
#include "reliability/failing_allocation.hpp"
#include "spmspv/choice.hpp"
#include "spmspv/targets.hpp"
#include "support/errors.hpp"
#include "support/matrices.hpp"
#include "support/spaces.hpp"

namespace quintet::test {
namespace {

/// Small whole numbers, some of them zero, whose sums are exact.
void make_whole(Doubles& values) {
  for (double& value : values) value = std::round(3 * value);
}

/// Adds y to the totals, and returns what counts as changed.
HostSparseVector accumulated(Semiring semiring, const HostSparseVector& y, Doubles& totals) {
  using enum Semiring;
  HostSparseVector changed = {y.length};
  for (std::int64_t i = 0; i < y.size(); ++i) {
    double& total = totals[y.indices[i]];
    const double term = y.values.parts[i];
    const bool adds = semiring == plus_times || semiring == plus_pair;
    const bool is_changed = adds || (semiring == or_and      ? total == 0 && term != 0
                                     : semiring == max_times ? term > total
                                                             : term < total);
    if (!is_changed) continue;
    total = adds ? total + term : term;
    changed.indices.push_back(y.indices[i]);
    changed.values.parts.push_back(total);
  }
  return changed;
}

QUINTET_SPACE_SUITE(SpmspvEnqueued);

/// Under it a pull wins from a density of 0.5, or of 0.3 if runs in x spare it branches.
DeviceProfile profile_with_costly_branches() {
  DeviceProfile profile = detail::model::derive_profile({"branchy", false, 1000});
  for (const char* backend : {"generic", "tuned"}) {
    const auto costs = [&](const char* kernel) -> KernelCosts& {
      return profile.kernels[detail::concat("spmspv/", backend, '/', kernel)];
    };
    costs("pull") = KernelCosts{.step_seconds = 1e-3, .branch_seconds = 2e-3};
    costs("push") = costs("small_product") = KernelCosts{.step_seconds = 4e-3};
  }
  return profile;
}

TYPED_TEST(SpmspvEnqueued, RunsInXMoveTheCrossover) {
  const auto& exec = this->instance;
  HostMatrix host_A = generate_matrix("grid2d5:100");
  make_whole(host_A.values.parts);
  const auto A = to_device<double>(exec, host_A);
  HostSparseVector spread = reference::random_sparse_vector(host_A.cols, 4200, false, 1);
  make_whole(spread.values.parts);
  HostSparseVector runs = spread;
  for (std::int64_t i = 0; i < runs.size(); ++i) runs.indices[i] = i / 100 * 200 + i % 100;
  SparseVector<double, typename TypeParam::memory_space> y(exec, host_A.rows);
  for (const Backend backend : backends_of<TypeParam>()) {
    for (const bool deterministic : {false, true}) {
      const SpmspvPlan plan(exec, A,
                            {.backend = backend,
                             .deterministic = deterministic,
                             .profile = profile_with_costly_branches()});
      for (const auto& [host_x, algorithm] : {std::pair(spread, "push"), {runs, "pull"}}) {
        const auto expected = reference::spmspv(Op::none, Semiring::plus_times, host_A, host_x);
        auto x = to_device<double>(exec, host_x);
        plan.apply(exec, x, y);
        EXPECT_EQ(plan.report().algorithm, algorithm);
        EXPECT_EQ(expected.first_difference(to_host(exec, y)), "");
        plan.enqueue(exec, x, y);
        EXPECT_EQ(expected.first_difference(to_host(exec, y)), "");
        x.device_size(exec);
        plan.enqueue(exec, x, y);
        EXPECT_EQ(expected.first_difference(to_host(exec, y)), "");
      }
    }
  }
}

TYPED_TEST(SpmspvEnqueued, ALoopAccumulatesInEverySemiring) {
  const auto& exec = this->instance;
  HostMatrix host_A = with_new_values(generate_matrix("rmat:10:8"), false, 1);
  make_whole(host_A.values.parts);
  const auto A = to_device<double>(exec, host_A);
  HostSparseVector first = reference::random_sparse_vector(host_A.cols, 5, false, 2);
  make_whole(first.values.parts);
  const std::vector<bool> allowed = random_mask(host_A.rows, 3);
  const Mask mask(this->view_of(std::vector<char>(allowed.begin(), allowed.end())));
  for (const Semiring semiring : semirings) {
    // No total is a zero, whose sign a minimum would tell apart.
    const Doubles start(host_A.rows, semiring == Semiring::or_and ? 0 : 0.5);
    Doubles expected_totals = start;
    HostSparseVector expected = first;
    for (int step = 0; step < 4; ++step) {
      const auto y = reference::spmspv(Op::none, semiring, host_A, expected, allowed).y;
      expected = accumulated(semiring, y, expected_totals);
    }
    for (SpmspvOptions options : sparse_configurations(backends_of<TypeParam>())) {
      options.semiring = semiring;
      options.deterministic = options.tile_width == 32;
      const SpmspvPlan plan(exec, A, options);
      const auto totals = this->vector(start);
      auto x = to_device<double>(exec, first);
      decltype(x) ys[2] = {{exec, A.rows()}, {exec, A.rows()}};
      for (int step = 0; step < 4; ++step) {
        plan.accumulate(exec, step == 0 ? x : ys[1 - step % 2], totals, ys[step % 2], mask);
      }
      EXPECT_EQ(to_host(exec, ys[1]), expected) << to_string(semiring) << ", " << name_of(options);
      EXPECT_EQ(this->elements(totals), expected_totals);
    }
  }
}

TYPED_TEST(SpmspvEnqueued, ARefusalWritesNothingAndPassesToLaterResults) {
  const auto& exec = this->instance;
  using Vector = SparseVector<double, typename TypeParam::memory_space>;
  const auto sparse = [&](const std::vector<int>& indices) {
    return Vector(3, this->view_of(indices), this->vector(Doubles(indices.size(), 1)));
  };
  for (const SpmspvOptions& options : sparse_configurations(backends_of<TypeParam>())) {
    const SpmspvPlan plan(exec, this->small_matrix(), options);
    const auto totals = this->vector({5, 6});
    Vector y(exec, 2);
    Vector z(exec, 3);
    for (Vector x : {sparse({2, 0}), sparse({0, 3}), sparse({1, 1}), sparse({0, 1, 2, 2})}) {
      for (int is_on_device = 0; is_on_device < 2; ++is_on_device, x.device_size(exec)) {
        plan.accumulate(exec, x, totals, y);
        plan.enqueue(exec, Op::transpose, y, z);
        EXPECT_TRUE(throws<StructureError>([&] { z.size(); }, {"do not rise strictly"}));
      }
    }
    Vector small(exec, 2, 1);
    plan.accumulate(exec, sparse({2}), totals, small);
    EXPECT_TRUE(throws<ShapeError>([&] { small.size(); }, {"2 entries", "capacity"}));
    EXPECT_TRUE(throws<ShapeError>([&] { plan.accumulate(exec, sparse({2}), z.values(), y); },
                                   {"3 totals", "2 rows"}));
    EXPECT_TRUE(throws<AliasError>([&] { plan.accumulate(exec, sparse({2}), y.values(), y); },
                                   {"the totals"}));
    plan.accumulate(exec, sparse({2}), totals, y);
    EXPECT_EQ(to_host(exec, y), (HostSparseVector{2, {0, 1}, {false, {7, 10}}}));
  }
}

TYPED_TEST(SpmspvEnqueued, AGraphsEntriesAreOnes) {
  const auto& exec = this->instance;
  const auto A = this->small_matrix();
  const CsrGraph graph(A.cols(), A.row_offsets(), A.columns());
  const auto x = to_device<double>(exec, HostSparseVector{3, {0, 1, 2}, {false, {1, 10, 100}}});
  for (const SpmspvOptions& options : sparse_configurations(backends_of<TypeParam>())) {
    SpmspvPlan plan(exec, graph, options);
    SparseVector<double, typename TypeParam::memory_space> y(exec, 2);
    plan.enqueue(exec, x, y);
    EXPECT_EQ(to_host(exec, y).values.parts, (Doubles{101, 110}));
    spmspv(exec, graph, x, y, options);
    EXPECT_EQ(to_host(exec, y).values.parts, (Doubles{101, 110}));
    EXPECT_NO_THROW(plan.check(exec));
    EXPECT_THROW(plan.update_values(exec, A), Error);
  }
}

TYPED_TEST(SpmspvEnqueued, ManyFullProductsGoToADensePlanThatFollowsTheValues) {
  const auto& exec = this->instance;
  const HostMatrix host_A = generate_matrix("fem3dof:34");
  ASSERT_GE(host_A.nnz(), detail::spmspv::least_full_entries);
  SpmspvPlan plan(exec, to_device<double>(exec, host_A));
  HostSparseVector host_x = reference::random_sparse_vector(host_A.cols, host_A.cols, false, 1);
  const auto x = to_device<double>(exec, host_x);
  SparseVector<double, typename TypeParam::memory_space> y(exec, host_A.rows);
  const std::size_t before = plan.report().bytes_held;
  for (int i = 0; i < detail::spmspv::full_calls_before_plan; ++i) plan.apply(exec, x, y);
  EXPECT_GE(plan.report().bytes_held, before);
  const HostMatrix next = with_new_values(host_A, false, 2);
  plan.update_values(exec, to_device<double>(exec, next));
  for (int is_jumbled = 0; is_jumbled < 2; ++is_jumbled) {
    plan.apply(exec, to_device<double>(exec, host_x), y);
    EXPECT_EQ(reference::spmspv(Op::none, Semiring::plus_times, next, host_x)
                  .first_difference(to_host(exec, y)),
              "");
    host_x.indices[7] = 0;
  }
}

TYPED_TEST(SpmspvEnqueued, FullProductsGoOnWithNoRoomForADensePlan) {
  const auto& exec = this->instance;
  const HostMatrix host_A = generate_matrix("fem3dof:34");
  ASSERT_GE(host_A.nnz(), detail::spmspv::least_full_entries);
  const SpmspvPlan plan(exec, to_device<double>(exec, host_A));
  const auto host_x = reference::random_sparse_vector(host_A.cols, host_A.cols, false, 1);
  const auto x = to_device<double>(exec, host_x);
  SparseVector<double, typename TypeParam::memory_space> y(exec, host_A.rows);
  {
    const FailingAllocation<TypeParam> failing(0);
    for (int i = 0; i <= detail::spmspv::full_calls_before_plan; ++i) plan.apply(exec, x, y);
    EXPECT_NE(failing.failed_label(), "");
  }
  EXPECT_EQ(reference::spmspv(Op::none, Semiring::plus_times, host_A, host_x)
                .first_difference(to_host(exec, y)),
            "");
}

TYPED_TEST(SpmspvEnqueued, ADensePushKeepsRowsWhoseSumIsZero) {
  const auto& exec = this->instance;
  HostMatrix host_A = generate_matrix("grid2d5:400");
  auto host_x = reference::random_sparse_vector(host_A.cols, host_A.cols / 2, false, 1);
  // Sums that cancel, zeros of both signs, and products that underflow to those.
  const std::array entries = {1.0, -1.0, 0.0, -0.0, -1e-200};
  for (std::size_t k = 0; k < host_A.values.size(); ++k)
    host_A.values.parts[k] = entries[k / 2 % 5];
  for (std::size_t i = 0; i < host_x.values.size(); ++i)
    host_x.values.parts[i] = i % 3 == 0 ? 1e-200 : 1;
  const SpmspvPlan plan(exec, to_device<double>(exec, host_A),
                        {.algorithm = SpmspvAlgorithm::push});
  const auto expected = reference::spmspv(Op::none, Semiring::plus_times, host_A, host_x);
  SparseVector<double, typename TypeParam::memory_space> y(exec, host_A.rows);
  auto x = to_device<double>(exec, host_x);
  for (int call = 0; call < 4; ++call) {
    if (call == 2) x.device_size(exec);
    call < 2 ? plan.apply(exec, x, y) : plan.enqueue(exec, x, y);
    EXPECT_EQ(to_host(exec, y).indices, expected.y.indices);
  }
}

}  // namespace
}  // namespace quintet::test

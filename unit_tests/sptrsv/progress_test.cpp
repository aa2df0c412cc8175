// Solves finish, with the same bits, however their threads are scheduled.
#include <array>

#include "primitives/parallel.hpp"
#include "reference/inputs.hpp"
#include "sptrsv/targets.hpp"
#include "sptrsv/triangles.hpp"
#include "support/own_instance.hpp"
#include "support/spaces.hpp"

namespace quintet::test {
namespace {

QUINTET_SPACE_SUITE(SptrsvProgress);

template <class View>
struct CountChanges {
  View first;
  View now;
  Kokkos::View<int, typename View::memory_space> changes;

  KOKKOS_FUNCTION void operator()(detail::Index i) const {
    // None of them is a zero or a NaN, so equal values have equal bits.
    if (first(i) != now(i)) Kokkos::atomic_add(&changes(), 1);
  }
};

/// Two right-hand sides take turns, so that a result left from the solve before would show.
template <class Exec>
int count_changes(const OnSpace<Exec>& test, const HostMatrix& host, const SptrsvOptions& options,
                  int solves) {
  using Vector = Kokkos::View<double*, typename Exec::memory_space>;
  const Exec& exec = test.instance;
  const SptrsvPlan plan(exec, to_device<double>(exec, host), options);
  const auto random = [&](int seed) {
    return test.vector(reference::random_values(host.rows, false, seed).parts);
  };
  const std::array b = {random(1), random(2)};
  const std::array firsts = {random(3), random(4)};
  const Vector x = random(5);
  const Kokkos::View<int, typename Exec::memory_space> changes("changes");
  for (int solve = 0; solve < solves; ++solve) {
    plan.solve(exec, b[solve % 2], solve < 2 ? firsts[solve] : x);
    if (solve < 2) continue;
    detail::for_each(exec, "compare", host.rows,
                     CountChanges<Vector>{firsts[solve % 2], x, changes});
  }
  const HostArray host_b = to_host(exec, b[0]);
  EXPECT_EQ(reference::sptrsv({host, host_b}).first_difference(to_host(exec, firsts[0])), "");
  return detail::fetch(exec, changes.data(), 1)[0];
}

TYPED_TEST(SptrsvProgress, TenThousandSolvesGiveTheSameBits) {
  // Threads that outnumber the cores take long to start each launch, so a CPU does fewer.
  constexpr bool is_host = detail::is_host<TypeParam>;
  const HostMatrix A = reference::with_dominant_diagonal(generate_matrix("rmat:11:4"), false);
  for (const SptrsvOptions& options : solve_configurations(backends_of<TypeParam>())) {
    const bool waits = options.algorithm != SptrsvAlgorithm::sequential &&
                       options.algorithm != SptrsvAlgorithm::level_schedule;
    const bool is_repeated = waits && options.bands == 0;
    EXPECT_EQ(count_changes(*this, A, options,
                            !is_repeated ? 10
                            : is_host    ? 200
                                         : 10'000),
              0)
        << name_of(options);
  }
}

// On a GPU each solve has more threads than can be resident, and the two compete for the device.
TYPED_TEST(SptrsvProgress, TwoSolvesOnTwoInstancesAtOnce) {
  const HostMatrix host = generate_matrix(detail::is_host<TypeParam> ? "grid3d7:24" : "grid3d7:72");
  const HostArray host_b = reference::random_array(host.rows, 1, false, 1);
  const std::array expected = {reference::sptrsv({host, host_b, Triangle::lower}),
                               reference::sptrsv({host, host_b, Triangle::upper})};
  const auto A = to_device<double>(this->instance, host);
  const auto b = to_device<double>(this->instance, host_b);
  const std::array<OwnInstance<TypeParam>, 2> own = {};
  for (SptrsvOptions options : solve_configurations(backends_of<TypeParam>())) {
    if (options.algorithm == SptrsvAlgorithm::sequential || options.bands == 1) continue;
    const std::array x = {to_device<double>(this->instance, host_b),
                          to_device<double>(this->instance, host_b)};
    std::array<SptrsvPlan<TypeParam, double>, 2> plans;
    for (const int i : {0, 1}) {
      options.triangle = both_triangles[i];
      plans[i] = SptrsvPlan(own[i].exec, A, options);
    }
    for (int solve = 0; solve < 8; ++solve)
      plans[solve % 2].solve(own[solve % 2].exec, b, x[solve % 2]);
    for (const int i : {0, 1}) {
      EXPECT_EQ(expected[i].first_difference(to_host(own[i].exec, x[i])), "") << name_of(options);
    }
  }
}

TYPED_TEST(SptrsvProgress, OneLongChainThatEveryThreadWaitsOn) {
  const HostMatrix A = chain(20'000);
  for (const SptrsvOptions& options : solve_configurations(backends_of<TypeParam>())) {
    if (options.algorithm == SptrsvAlgorithm::level_schedule) continue;
    EXPECT_EQ(count_changes(*this, A, options, 3), 0) << name_of(options);
  }
}

}  // namespace
}  // namespace quintet::test

// What all families promise alike: right results on any input, clean failures and thread safety.
#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <deque>
#include <filesystem>
#include <latch>

#include "reliability/built_plans.hpp"
#include "reliability/cases.hpp"
#include "reliability/failing_allocation.hpp"
#include "support/own_instance.hpp"
#include "support/spaces.hpp"

namespace quintet::test {
namespace {

/// Earlier versions of Kokkos let only one thread at a time use a host space.
template <class Exec>
constexpr bool is_thread_safe = !detail::is_host<Exec> || KOKKOS_VERSION >= 40400;

std::uint64_t setting(const char* variable, std::uint64_t otherwise) {
  const char* given = std::getenv(variable);
  return given != nullptr ? std::stoull(given) : otherwise;
}

QUINTET_SPACE_SUITE(ReliabilityCases);

TYPED_TEST(ReliabilityCases, RandomCasesAgreeWithTheReference) {
  const std::uint64_t first = setting("QUINTET_FIRST_CASE", 0);
  const std::uint64_t end = first + setting("QUINTET_CASES", 600);
  std::atomic<std::uint64_t> next = first;
  std::atomic<std::uint64_t> agreed = 0;
  const auto take_cases = [&](int /*thread*/) {
    // A case finds what earlier ones left in it.
    const Workspace workspace;
    for (std::uint64_t seed = next++; seed < end && !this->HasFailure(); seed = next++) {
      const Case drawn = random_case(TypeParam::name(), seed);
      SCOPED_TRACE(detail::concat("case ", seed, ": ", drawn.name));
      EXPECT_NO_THROW(ASSERT_TRUE(drawn.agrees(workspace)));
      ++agreed;
    }
  };
  // On a GPU, threads that each have a stream hide the time of the reference.
  const auto threads = static_cast<int>(setting("QUINTET_CASE_THREADS", 4));
  detail::is_host<TypeParam> ? take_cases(0) : on_threads(threads, take_cases);
  this->RecordProperty("cases", std::to_string(agreed));
  EXPECT_EQ(agreed, end - first);
}

/// Returns whether an allocation failed, and fails the test unless the error named it. An automatic
/// plan `may_do_without` instead.
template <class Exec, class Action>
bool fails_clearly(const FailingAllocation<Exec>& allocation, const Action& action,
                   bool may_do_without = false) {
  try {
    action();
  } catch (const OutOfMemoryError& error) {
    EXPECT_NE(allocation.failed_label(), "") << error.what();
    EXPECT_TRUE(std::string_view(error.what()).ends_with(allocation.failed_label()))
        << error.what();
    return true;
  }
  if (may_do_without) return !allocation.failed_label().empty();
  EXPECT_EQ(allocation.failed_label(), "") << "its failure was swallowed";
  return false;
}

QUINTET_SPACE_SUITE(ReliabilityMemory);

TYPED_TEST(ReliabilityMemory, EachAllocationFailsInTurnAndNothingLeaks) {
  int failures = 0;
  const std::vector<Case> cases = cases_of_every_algorithm(TypeParam::name());
  for (const Case& one : cases) {
    bool failed = true;
    for (int successes = 0; failed && !this->HasFailure(); ++successes) {
      SCOPED_TRACE(detail::concat(one.name, ", after ", successes, " allocations"));
      const FailingAllocation<TypeParam> allocation(successes);
      {
        const Workspace workspace;
        failed = fails_clearly(
            allocation, [&] { EXPECT_TRUE(one.agrees(workspace)); },
            one.name.find("automatic") != std::string::npos);
        if (failed) {
          EXPECT_TRUE(one.agrees(workspace)) << "with the workspace of the failed call";
          ++failures;
        }
      }
      EXPECT_EQ(allocation.still_allocated(), "");
    }
  }
  this->RecordProperty("failed_allocations", failures);
  EXPECT_GT(failures, std::ssize(cases));
}

TYPED_TEST(ReliabilityMemory, APlanWorksAfterOneOfItsCallsRanOutOfMemory) {
  int failures = 0;
  for (const Backend backend : backends_of<TypeParam>()) {
    for (int turn = 0; turn < BuiltPlans<TypeParam>::turns; ++turn) {
      const BuiltPlans plans(this->instance, backend, turn);
      bool failed = true;
      for (int successes = 0; failed; ++successes) {
        failed = false;
        for (const BuiltPlan& plan : plans.all()) {
          const FailingAllocation<TypeParam> allocation(successes);
          if (!fails_clearly(allocation, plan.run)) continue;
          SCOPED_TRACE(detail::concat(allocation.failed_label(), " in turn ", turn));
          failed = true;
          ++failures;
          plan.run();
          ASSERT_EQ(plan.difference(), "");
        }
      }
    }
  }
  EXPECT_GT(failures, BuiltPlans<TypeParam>::turns);
}

TYPED_TEST(ReliabilityMemory, AnAutomaticPlanDoesWithoutACopyThatItCannotAllocate) {
  const auto& exec = this->instance;
  const HostMatrix host = generate_matrix("rmat:13:16");
  const auto A = to_device<double>(exec, host);
  const HostSparseVector host_x = {host.cols, {0, 5}, {false, {1, 2}}};
  const auto x = to_device<double>(exec, host_x);
  SparseVector<double, typename TypeParam::memory_space> y(exec, host.rows);
  const auto levels = this->view_of(std::vector<int>(host.rows));
  constexpr std::int64_t many = 1'000'000;
  ASSERT_EQ(SpmspvPlan(exec, A, {.expected_calls = many}).report().layout, "a transposed copy");
  ASSERT_NE(BfsPlan(exec, A, {.expected_calls = many}).report().algorithm, "frontier");

  const auto short_of_memory = [&](const auto& build) {
    const FailingAllocation<TypeParam> allocation(0, host.nnz() * sizeof(int));
    auto plan = build();
    EXPECT_NE(allocation.failed_label(), "");
    EXPECT_EQ(plan.report().layout, "the caller's arrays");
    EXPECT_TRUE(plan.report().reason.ends_with("could not be allocated"));
    return plan;
  };
  short_of_memory([&] { return SpmspvPlan(exec, A, {.expected_calls = many}); }).apply(exec, x, y);
  EXPECT_EQ(reference::spmspv(Op::none, Semiring::plus_times, host, host_x)
                .first_difference(to_host(exec, y)),
            "");
  short_of_memory([&] { return BfsPlan(exec, A, {.expected_calls = many}); }).run(exec, 0, levels);
  const std::vector<int> found = detail::download(exec, levels);
  EXPECT_EQ(reference::bfs(host, {0}).first_difference({found.begin(), found.end()}), "");
}

QUINTET_SPACE_SUITE(ReliabilityThreads);

TYPED_TEST(ReliabilityThreads, PlansOfEveryFamilyAreBuiltAndRunAtOnce) {
  if (!is_thread_safe<TypeParam>) GTEST_SKIP() << "it needs Kokkos 4.4";
  constexpr int threads = BuiltPlans<TypeParam>::turns;
  for (const Backend backend : backends_of<TypeParam>()) {
    std::latch start(threads);
    on_threads(threads, [&](int thread) {
      start.arrive_and_wait();
      const BuiltPlans own(thread_instance<TypeParam>(), backend, thread);
      std::vector<BuiltPlan> plans = own.all();
      // So that different families meet.
      std::rotate(plans.begin(), plans.begin() + thread % std::ssize(plans), plans.end());
      for (int round = 0; round < 3; ++round) {
        for (const BuiltPlan& plan : plans) {
          for (int call = 0; call < 5; ++call) plan.run();
          EXPECT_EQ(plan.difference(), "") << "thread " << thread << ", " << to_string(backend);
        }
      }
    });
  }
}

#ifdef KOKKOS_ENABLE_OPENMP
// Kokkos Tools cannot tell a host's instances apart. But OpenMP starts a team for each thread that
// opens a parallel region, so work that strays from an instance of one thread starts threads.
TEST(ReliabilityOpenMP, WorkStaysOnTheGivenInstance) {
#if KOKKOS_VERSION >= 40400
  const std::filesystem::path tasks = "/proc/self/task";
  if (!exists(tasks) || Kokkos::OpenMP().concurrency() < 2) {
    GTEST_SKIP() << "it needs " << tasks << " and two threads";
  }
  const auto threads = [&] {
    return std::distance(std::filesystem::directory_iterator(tasks), {});
  };
  const Kokkos::OpenMP alone(1);
  // Made here, since the test's own Views are filled on the default instance.
  std::deque<BuiltPlans<Kokkos::OpenMP>> built;
  std::vector<BuiltPlan> plans;
  for (int turn = 0; turn < BuiltPlans<Kokkos::OpenMP>::turns; ++turn) {
    std::ranges::move(built.emplace_back(alone, Backend::generic, turn).all(),
                      std::back_inserter(plans));
  }
  const auto A = to_device<double>(alone, generate_matrix("grid2d5:60"));
  const auto x = to_device<double>(alone, reference::random_array(A.rows(), 1, false, 1));
  const auto y = to_device<double>(alone, reference::random_array(A.rows(), 1, false, 1));
  on_threads(1, [&](int /*thread*/) {
    const auto before = threads();
    for (const BuiltPlan& plan : plans) plan.run();
    SpmvPlan(alone, A).apply(alone, 1, x, 0, y);
    sptrsv(alone, A, x, y);
    spgemm(alone, A, transpose(alone, A));
    const BfsPlan search(alone, A);
    EXPECT_EQ(threads(), before);
    spmv(Kokkos::OpenMP(), 1, A, x, 0, y);
    EXPECT_GT(threads(), before) << "the default instance should have been noticed";
  });
#else
  GTEST_SKIP() << "it needs Kokkos 4.4";
#endif
}
#endif

}  // namespace
}  // namespace quintet::test

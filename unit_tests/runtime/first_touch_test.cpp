// Which host thread first writes each page of a plan, and so in which NUMA domain the page lies.
#include <omp.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <map>
#include <span>
#include <string_view>

#include "support/matrices.hpp"
#include "support/spaces.hpp"

namespace quintet::test {
namespace {

/// Protects each large array that is allocated under a label with `prefix`, and notes the thread
/// that faults on each page.
class PageWatch {
 public:
  /// For each array, the thread of each page, from 1, or 0 for a page that none has touched.
  using Touches = std::vector<std::vector<int>>;

  explicit PageWatch(std::string_view prefix) : prefix_(prefix) {
    current = this;
    struct sigaction action = {};
    action.sa_sigaction = on_fault;
    action.sa_flags = SA_SIGINFO;
    sigaction(SIGSEGV, &action, &previous_);
    Kokkos::Tools::Experimental::set_allocate_data_callback(on_allocation);
  }
  PageWatch(const PageWatch&) = delete;
  PageWatch& operator=(const PageWatch&) = delete;

  ~PageWatch() {
    Kokkos::Tools::Experimental::set_allocate_data_callback(nullptr);
    for (const auto& array : arrays_) mprotect(array.data(), array.size(), PROT_READ | PROT_WRITE);
    sigaction(SIGSEGV, &previous_, nullptr);
  }

  /// The first touches since the last call.
  Touches take() {
    Touches taken = touches_;
    for (auto& pages : touches_) std::ranges::fill(pages, 0);
    for (const auto& array : arrays_) mprotect(array.data(), array.size(), PROT_NONE);
    return taken;
  }

 private:
  static void on_allocation(Kokkos_Profiling_SpaceHandle /*space*/, const char* label,
                            const void* data, std::uint64_t bytes) {
    const std::size_t least = 32 * page * Kokkos::DefaultHostExecutionSpace().concurrency();
    if (!std::string_view(label).starts_with(current->prefix_) || bytes < least) return;
    // Kokkos writes a header at the start.
    auto* start = static_cast<std::byte*>(const_cast<void*>(data));
    start += 2 * page - reinterpret_cast<std::uintptr_t>(start) % page;
    const std::size_t pages = bytes / page - 2;
    current->arrays_.emplace_back(start, pages * page);
    current->touches_.emplace_back(pages);
    mprotect(start, pages * page, PROT_NONE);
  }

  static void on_fault(int /*signal*/, siginfo_t* info, void* /*context*/) {
    const auto* address = static_cast<std::byte*>(info->si_addr);
    for (std::size_t i = 0; i < current->arrays_.size(); ++i) {
      const std::span<std::byte> array = current->arrays_[i];
      if (address < array.data() || address >= array.data() + array.size()) continue;
      const auto number = static_cast<std::size_t>(address - array.data()) / page;
      current->touches_[i][number] = omp_get_thread_num() + 1;
      mprotect(&array[number * page], page, PROT_READ | PROT_WRITE);
      return;
    }
    sigaction(SIGSEGV, &current->previous_, nullptr);  // a real fault, which then recurs
  }

  static inline PageWatch* current = nullptr;
  static inline const std::size_t page = sysconf(_SC_PAGESIZE);
  std::string_view prefix_;
  struct sigaction previous_ = {};
  std::vector<std::span<std::byte>> arrays_;
  Touches touches_;
};

/// Of the pages that were read, the share that would be local if each half of the threads had a
/// NUMA domain.
double local_share(const PageWatch::Touches& written, const PageWatch::Touches& read,
                   std::int64_t threads) {
  const auto domain_of = [&](int thread) { return thread == 0 ? -1 : 2 * (thread - 1) / threads; };
  double local = 0;
  double all = 0;
  for (std::size_t array = 0; array < read.size(); ++array) {
    for (std::size_t i = 0; i < read[array].size(); ++i) {
      all += read[array][i] != 0 ? 1 : 0;
      local +=
          read[array][i] != 0 && domain_of(read[array][i]) == domain_of(written[array][i]) ? 1 : 0;
    }
  }
  return local / all;
}

class CoreFirstTouch : public OnSpace<Kokkos::DefaultHostExecutionSpace> {
 protected:
  void SetUp() override {
    if (threads == 1) GTEST_SKIP() << "the host's execution space has one thread";
  }

  const std::int64_t threads = instance.concurrency();
};

// The products are too short for a thread to take work from another, so their shares repeat.
TEST_F(CoreFirstTouch, AProductsThreadsReadThePagesThatTheyPlaced) {
  // Equal numbers of rows are far from equal work.
  const std::int64_t rows = 3200 * threads;
  HostMatrix host = scattered_matrix(
      rows, rows, [&](std::int64_t row) { return row < rows / 4 ? 80 : 8 + row % 2; });
  const Kokkos::View<double*, Kokkos::HostSpace> x("x", rows);
  const Kokkos::View<double*, Kokkos::HostSpace> y("y", rows);
  int cases = 0;
  const auto expect_local = [&](const SpmvOptions& options, Op op = Op::none) {
    const auto A = to_device<double>(instance, host);
    SpmvPlan<Kokkos::DefaultHostExecutionSpace, double> plan;
    PageWatch watch("quintet::spmv");
    plan = SpmvPlan(instance, A, options);
    plan.prepare(instance, op);
    const auto written = watch.take();
    plan.apply(instance, op, 1, x, 0, y);
    const double share = local_share(written, watch.take(), threads);
    RecordProperty(detail::concat("local_share_", ++cases), detail::concat(share));
    EXPECT_GT(share, 0.85) << to_string(options.algorithm);
  };
  using enum SpmvAlgorithm;
  for (const SpmvAlgorithm algorithm : {sliced_ell, ell, coo, hyb}) expect_local({algorithm});
  expect_local({.algorithm = csr_vector, .storage = Storage::float32});
  expect_local({merge_path}, Op::transpose);
  // Values in a shorter code fill only the start of their array.
  for (double& value : host.values.parts) value = static_cast<float>(value);
  expect_local({sliced_ell});
}

TEST_F(CoreFirstTouch, EveryPartOfASolvesArraysIsSpreadOverTheThreads) {
  const auto A = to_device<double>(
      instance,
      generate_matrix(detail::concat("grid2d5:", std::llround(300 * std::sqrt(threads)))));
  SptrsvPlan<Kokkos::DefaultHostExecutionSpace, double> plan;
  PageWatch watch("quintet::sptrsv");
  plan = SptrsvPlan(instance, A, {.algorithm = SptrsvAlgorithm::level_slices});
  const auto written = watch.take();
  ASSERT_FALSE(written.empty());
  for (const std::vector<int>& pages : written) {
    for (const auto half :
         {std::span(pages).first(pages.size() / 2), std::span(pages).last(pages.size() / 2)}) {
      std::map<int, std::int64_t> pages_of;
      for (const int thread : half) ++pages_of[thread];
      for (const auto& [thread, count] : pages_of)
        EXPECT_LT(count * threads, 1.6 * std::ssize(half));
    }
  }
}

}  // namespace
}  // namespace quintet::test

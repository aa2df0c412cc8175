// What a profiler sees: instances, labels and allocations.
#include "spmv/targets.hpp"
#include "support/own_instance.hpp"
#include "support/spaces.hpp"
#include "support/tool_events.hpp"

namespace quintet::test {
namespace {

template <class Exec>
class SpmvTools : public OnSpace<Exec> {
 public:
  std::vector<SpmvOptions> configurations = configurations_for(backends_of<Exec>());
  CsrMatrix<double, typename Exec::memory_space> A =
      to_device<double>(this->instance, generate_matrix("rmat:9:8"));
  Kokkos::View<double*, typename Exec::memory_space> x = this->vector(Doubles(512, 1));
  Kokkos::View<double*, typename Exec::memory_space> y = this->vector(Doubles(512));
};
TYPED_TEST_SUITE(SpmvTools, Spaces, SpaceName);

TYPED_TEST(SpmvTools, AllWorkIsLabelledOnTheGivenInstanceAndFreed) {
  const OwnInstance<TypeParam> own;
  const TypeParam& exec = own.exec;
  for (const SpmvOptions& options : this->configurations) {
    const ToolEvents events;
    {
      SpmvPlan plan(exec, this->A, options);
      for (const Op op : {Op::none, Op::transpose}) {
        plan.apply(exec, op, 1, this->x, 0, this->y);
        spmv(exec, op, 1, this->A, this->x, 0, this->y, options);
      }
      plan.update_values(exec, this->A);
      EXPECT_EQ(events.live_bytes, static_cast<std::int64_t>(plan.report().bytes_held));
    }
    exec.fence();
    events.expect_tidy("spmv", Kokkos::Tools::Experimental::device_id(exec));
  }
}

TYPED_TEST(SpmvTools, AForcedAlgorithmRunsItsOwnKernel) {
  for (const SpmvOptions& options : this->configurations) {
    if (options.algorithm == SpmvAlgorithm::automatic) continue;
    const SpmvPlan plan(this->instance, this->A, options);
    const ToolEvents events;
    plan.apply(this->instance, 1, this->x, 1, this->y);
    ASSERT_FALSE(events.kernels.empty());
    const Report report = plan.report();
    std::string first = report.algorithm == "hyb" ? "ell" : report.partitions.front().algorithm;
    if (report.layout.ends_with("in one launch")) first = "partitioned";
    EXPECT_EQ(events.kernels.front().label, "quintet::spmv::" + first);
  }
}

TYPED_TEST(SpmvTools, OneLaunchIsOneLaunch) {
  const auto mixed = to_device<double>(this->instance, generate_matrix("mixed:12"));
  const auto in = this->vector(Doubles(mixed.rows(), 1));
  const auto out = this->vector(Doubles(mixed.rows()));
  for (const Backend backend : backends_of<TypeParam>()) {
    for (const SpmvAlgorithm algorithm : {SpmvAlgorithm::merge_path, SpmvAlgorithm::partitioned}) {
      for (const bool one_launch : {false, true}) {
        const SpmvPlan plan(this->instance, mixed,
                            {.algorithm = algorithm, .backend = backend, .one_launch = one_launch});
        const ToolEvents events;
        plan.apply(this->instance, 1, in, 0, out);
        const bool can_share =
            algorithm == SpmvAlgorithm::merge_path || !detail::is_host<TypeParam>;
        EXPECT_EQ(events.kernels.size() == 1, one_launch && can_share) << to_string(algorithm);
      }
    }
  }
}

TYPED_TEST(SpmvTools, WarmCallsAllocateNothing) {
  for (SpmvOptions options : this->configurations) {
    options.workspace = Workspace();
    SpmvPlan plan(this->instance, this->A, options);
    const Kokkos::View<double, typename TypeParam::memory_space> dot("dot");
    const auto every_call = [&] {
      plan.apply_dot(this->instance, this->x, this->y, dot);
      plan.relax(this->instance, this->x, this->x, this->x, this->y);
      for (const Op op : {Op::none, Op::transpose}) {
        plan.apply(this->instance, op, 1, this->x, 0, this->y);
        spmv(this->instance, op, 1, this->A, this->x, 0, this->y, options);
      }
      plan.update_values(this->instance, this->A);
    };
    every_call();
    const ToolEvents events;
    every_call();
    EXPECT_EQ(events.allocations, std::vector<std::string>{}) << to_string(options.algorithm);
  }
}

TYPED_TEST(SpmvTools, AnErrorLeavesNoMemoryOrRegionBehind) {
  const CsrMatrix too_narrow(100, this->A.row_offsets(), this->A.columns(), this->A.values());
  const ToolEvents events;
  EXPECT_THROW(SpmvPlan(this->instance, too_narrow), StructureError);
  EXPECT_THROW(spmv(this->instance, 1, this->A, this->x, 0, this->x), AliasError);
  EXPECT_EQ(events.open_regions, 0);
  EXPECT_EQ(events.live_bytes, 0);
}

}  // namespace
}  // namespace quintet::test

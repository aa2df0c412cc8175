#include "gauss_seidel/targets.hpp"
#include "instances.hpp"
#include "reference/inputs.hpp"
#include "support/guarded.hpp"
#include "support/own_instance.hpp"

namespace quintet::test {
namespace {

template <class Exec, class Scalar, class Ordinal, class Offset>
HostArray sweep_once(const SweepProblem& p, const GaussSeidelOptions& options, Route route) {
  using OnDevice = GuardedMatrix<Exec, Scalar, Ordinal, Offset>;
  const Exec exec = thread_instance<Exec>();
  const OnDevice A(exec, p.A);
  GaussSeidelPlan<Exec, Scalar, Ordinal, Offset> plan;
  if (route == Route::plan) {
    plan = GaussSeidelPlan(exec, A.matrix(exec), options);
  } else {
    const OnDevice stale(exec, p.A, true);
    plan = GaussSeidelPlan(exec, stale.matrix(exec), options);
    plan.update_values(exec, A.matrix(exec));
  }
  const GuardedVectors<Exec, Scalar> b(exec, p.b, p.placement);
  const GuardedVectors<Exec, Scalar> x(exec, p.x, p.placement);
  HostArray unset = reference::random_array(p.A.cols, p.x.cols, p.x.values.is_complex, 1);
  unset.values.parts.assign(unset.values.parts.size(), not_a_number);
  const GuardedVectors<Exec, Scalar> spoiled(exec, unset, p.placement);
  // Whatever this leaves in the plan must not show in the next.
  plan.sweep(exec, Sweep::symmetric, 0.5, b.view(), spoiled.view());
  if (p.is_from_zero) {
    plan.apply(exec, p.sweep, p.omega, b.view(), x.view());
  } else {
    plan.sweep(exec, p.sweep, p.omega, b.view(), x.view());
  }
  EXPECT_TRUE(A.is_unchanged(exec) && b.is_unchanged(exec));
  return x.result(exec);
}

}  // namespace

std::vector<SweepTarget> sweep_targets() {
#define QUINTET_INSTANTIATE(...) SweepTarget{traits_of<__VA_ARGS__>(), sweep_once<__VA_ARGS__>},
  return {QUINTET_FOR_SPACE_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)};
}

}  // namespace quintet::test

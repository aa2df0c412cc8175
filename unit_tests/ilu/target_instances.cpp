#include "ilu/targets.hpp"
#include "instances.hpp"
#include "sptrsv/triangles.hpp"
#include "support/guarded.hpp"
#include "support/own_instance.hpp"

namespace quintet::test {
namespace {

template <class Exec, class Scalar, class Ordinal, class Offset>
IluResult factor_and_apply(const IluProblem& p, IluOptions options, Route route) {
  using OnDevice = GuardedMatrix<Exec, Scalar, Ordinal, Offset>;
  const Exec exec = thread_instance<Exec>();
  options.factorization = p.factorization;
  options.shift = p.shift;
  options.storage = p.storage;
  IluPlan<Exec, Scalar, Ordinal, Offset> plan;
  {
    const OnDevice A(exec, p.A);
    if (route == Route::plan) {
      plan = IluPlan(exec, A.matrix(exec), options);
    } else {
      const OnDevice stale(exec, with_identity_values(p.A));
      plan = IluPlan(exec, stale.matrix(exec), options);
      plan.update_values(exec, A.matrix(exec));
    }
    EXPECT_TRUE(A.is_unchanged(exec));
  }
  const GuardedVectors<Exec, Scalar> r(exec, p.r, p.placement);
  HostArray unset = p.r;
  unset.values.parts.assign(unset.values.parts.size(), not_a_number);
  const GuardedVectors<Exec, Scalar> z(exec, p.is_in_place ? p.r : unset, p.placement);
  // Whatever this leaves in the plan must not show in the next.
  if (!p.is_in_place) plan.apply(exec, z.view(), z.view());
  plan.apply(exec, p.is_in_place ? z.view() : r.view(), z.view());
  plan.check(exec);
  EXPECT_TRUE(r.is_unchanged(exec));
  return {to_host(exec, plan.factors()), z.result(exec)};
}

}  // namespace

std::vector<IluTarget> ilu_targets() {
#define QUINTET_INSTANTIATE(...) IluTarget{traits_of<__VA_ARGS__>(), factor_and_apply<__VA_ARGS__>},
  return {QUINTET_FOR_SPACE_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)};
}

}  // namespace quintet::test
